"""Slices as the reader sees them."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from project import binormal
from pypdf import PdfReader
from reading import Page, Plot
from sklearn import metrics as sk

from reportgen import compare
from reportgen.report.html import Html

Y, *SCORES = binormal(*np.linspace(2.5, 1, 8), rows=3650)
MODELS = {f"m{place}": scores for place, scores in enumerate(SCORES)}
TWO = {"a": SCORES[0], "b": SCORES[4]}
SITE = np.array(["<b>north</b>", "south"])[np.arange(len(Y)) % 2]
DAYS = np.datetime64("2026-01-01") + np.arange(len(Y)) % 365
REFERENCE = {
    "AUROC ↑": ("auroc", sk.roc_auc_score),
    "Recall ↑": ("recall", lambda y, scores: sk.recall_score(y, scores >= 0.5)),
    "Brier ↓": ("brier", sk.brier_score_loss),
}


def test_each_slice_shows_its_positives_and_every_metric_of_page_one():
    report = compare(Y, TWO, slices={"site": SITE}, metrics=["recall", "brier"])
    (chart,) = Page(report.to_html()).bars("Slices")
    assert (list(chart.axes), list(chart.rows)) == (list(REFERENCE), ["All rows", *np.unique(SITE)])
    for name, each in report.results.slices["site"].items():
        rows = name == SITE
        assert each.positives == Y[rows].sum()
        assert f"1,825 rows · {each.positives}\u00a0positive" in chart.rows[name].get_text()
        for label, (key, reference) in REFERENCE.items():
            width = chart.axes[label][-1].value - chart.axes[label][0].value
            for (model, scores), figure in zip(TWO.items(), chart.figures(name, label), strict=True):
                own = each.models[model].metrics[key]
                assert own.value == pytest.approx(reference(Y[rows], scores[rows]))
                assert figure.numbers == [own.value, own.low, own.high]
                drawn = chart.drawn(name, label)[model][:3]
                assert drawn == pytest.approx((own.value, own.low, own.high), abs=width / 200)


def test_a_figure_stands_alone_for_each_metric_under_a_safe_name():
    report = compare(Y, TWO, slices={"../Site": SITE, "site?": SITE}, metrics=["recall"])
    names = [name for name in report.figures if name.startswith("slices")]
    assert names == ["slices-site-auroc", "slices-site-recall", "slices-site-auroc-2", "slices-site-recall-2"]
    plot = Plot(report.figures["slices-site-recall"])
    assert [label.get_text() for label in plot.axes.get_yticklabels()] == ["All rows", *np.unique(SITE)]
    recalls = [each.models["b"].metrics["recall"].value for each in report.results.slices["site?"].values()]
    assert [(x, round(y)) for x, y in plot.marks("b", "b")[1:]] == list(zip(recalls, [-1, -2], strict=True))


def test_many_metrics_take_several_charts_and_many_models_one_figure_a_cell():
    keys = ["aupr", "recall", "fpr", "precision", "f1", "mcc", "brier"]
    report = compare(Y, MODELS, slices={"site": SITE}, metrics=keys)
    first, second = Page(report.to_html()).bars("Slices")
    assert (len(first.axes), len(second.axes), list(first.drawn("south", "AUROC ↑"))) == (4, 4, list(MODELS))
    (figure,) = first.figures("south", "AUROC ↑")
    assert figure.numbers == [sk.roc_auc_score(Y[1::2], SCORES[0][1::2])]
    assert "those of m0" in second.caption


def test_a_year_of_days_is_a_line_and_a_list_of_the_worst():
    spoilt = np.where(np.datetime64("2026-03-03") == DAYS, 1 - Y, SCORES[0])
    report = compare(Y, {"a": spoilt}, slices={"day": (DAYS, "day")}, metrics=[], metric="brier")
    page = Page(report.to_html())
    (chart,) = page.bars("Slices")
    assert (len(chart.rows), "2026-03-03" in chart.rows, len(page.table("Slices", "By day").rows)) == (11, True, 365)
    losses = ((spoilt - Y) ** 2).reshape(10, 365).mean(axis=0)
    assert Plot(report.figures["slices-1-over-time-1"]).points("a")[:, 1] == pytest.approx(losses)


def test_the_largest_gaps_are_shown_with_their_slices():
    scores = np.where((SITE == "south") & (Y == 1), SCORES[0] / 2 + 0.1, SCORES[0])
    report = compare(Y, {"a": scores}, slices={"site": SITE})
    row, gaps = Page(report.to_html()).table("Slices", "Largest gaps by site")["a"], report.results.slice_gaps
    for label, rate, clear in (("Recall", "recall", True), ("FPR", "fpr", False), ("Share flagged", "flagged", True)):
        gap = gaps["site"]["a"][rate]
        assert (row[label].numbers, row[label].bold) == ([gap.difference, gap.low, gap.high], clear)
    assert row["Recall"].text.endswith("highest “<b>north</b>”, lowest “south”")


@pytest.mark.parametrize("scale", [0, 1e-9, 1, 1e12])
def test_bars_stay_within_their_drawing_at_any_scale(scale):
    truth = np.arange(40.0) * scale
    report = compare(truth, {"a": truth * 1.1, "b": truth}, task="regression", slices={"part": [0] + [1, 2, 3] * 13})
    drawings = Page(report.to_html()).soup.select(".bars svg")
    assert drawings
    for svg in drawings:
        places = [float(x) for x in re.findall(r'(?:cx="|M|H)(-?[\d.]+|nan|inf)', str(svg))]
        assert all(0 <= x <= float(svg["viewbox"].split()[2]) - 8 for x in places)


def test_paper_puts_each_dot_where_the_screen_does_within_its_column():
    report = compare(Y, TWO, slices={"site": SITE}, metrics=["recall", "brier"])
    screen = Page(report.to_html()).soup.select_one(".intervals")
    paper = BeautifulSoup(Html(report._evaluation).for_print(), "html.parser").select_one(".intervals")
    widths = [10 * float(re.search(r"[\d.]+", head["style"])[0]) for head in paper.select("th[style]")]
    lefts = np.cumsum([0, *widths[:-1]])
    for printed, shown in zip(paper.select("tbody tr"), screen.select("tbody tr"), strict=True):
        dots = [re.findall(r"M([\d.]+) ([\d.]+)", path["d"]) for path in printed.select("path[stroke-linecap]")]
        expected = [
            [(left + float(dot["cx"]), float(dot["cy"])) for dot in cell.select("circle")]
            for left, cell in zip(lefts, shown.select("td.bars"), strict=True)
        ]
        assert np.array(dots, float) == pytest.approx(np.swapaxes(expected, 0, 1), abs=0.11)
        assert [each.text for each in printed.select("p")] == [each.text for each in shown.select("p")]


@pytest.mark.parametrize("scale", [1, 1e9, 1e11])
def test_long_figures_leave_the_names_room_on_paper(scale, tmp_path):
    truth, noise = scale * np.random.default_rng(0).lognormal(size=(2, len(SITE)))
    settings = {"metrics": ["mae", "bias"], "slices": {"site": SITE}, "sections": ["slices"]}
    (path,) = compare(truth, {"a": truth + noise}, task="regression", **settings).save(tmp_path, "pdf")
    text = PdfReader(path).pages[1].extract_text()
    assert "south" in text
    assert ("–" in text) == (scale == 1)
