"""Log axes, bands, named points and AUPR by prevalence, as the reader sees them."""

from dataclasses import replace

import numpy as np
import pytest
from figures import Setting
from project import binormal
from reading import Page, Plot, numbers, off_curve, text_of
from scipy.special import expit
from sklearn import metrics as sk

from reportgen import compare
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.results import Data, ModelResult, OperatingPoint
from reportgen.stats.intervals import Value
from reportgen.tasks.binary.curve_sections import binary_overview
from reportgen.tasks.binary.metrics import binary_metrics
from reportgen.tasks.binary.prevalence_section import aupr_by_prevalence
from reportgen.tasks.binary.summary import summarise_scores
from reportgen.tasks.binary.threshold_sections import operating_points

LOG = ["roc", "roc-points", "reliability", "decision-curve", "gain", "recall-by-threshold", "scores-1"]


def drawn(prevalence, rows=20_000):
    case = Setting(rows, prevalence, 2).case(np.random.default_rng(0))
    return case.positive, case.scores


@pytest.fixture(scope="module")
def rare():
    y, scores = drawn(0.005)
    report = compare(y, {"a": scores})
    return y, scores, report


def test_rare_positives_get_log_axes_and_captions_that_say_so(rare):
    y, scores, report = rare
    assert [name for name in LOG if report.figures[name].axes[0].get_xscale() != "log"] == []
    page, roc = Page(report.to_html()), Plot(report.figures["roc"])
    for section in ("Curves", "Operating points", "Thresholds", "Calibration and gain", "Score distributions"):
        assert " log" in text_of(page.sections[section])
    fpr, tpr, _ = sk.roc_curve(y, scores, drop_intermediate=False)
    assert off_curve(roc.points("a"), fpr.clip(min=roc.points("a")[0, 0]), tpr) < 1e-12
    chance = roc.axes.lines[-1].get_xydata()
    assert len(chance) > 20
    assert chance[:, 1] == pytest.approx(chance[:, 0], abs=2e-4)
    edges, shares = Plot(report.figures["scores-1"]).points("Negatives").T
    assert shares[:-1] == pytest.approx(np.histogram(scores[~y].clip(min=edges[0]), edges)[0] / (~y).sum())


def test_common_positives_keep_plain_axes():
    y, scores = drawn(0.05, 2000)
    figures = compare(y, {"a": scores}).figures
    assert {figures[name].axes[0].get_xscale() for name in LOG} == {"linear"}


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_rare_negatives_are_drawn_as_rare_positives_would_be(rare, direction):
    y, scores, report = rare
    mirror = compare(~y, {"a": 1 - scores if direction == "higher" else scores}, direction=direction).figures
    assert Plot(mirror["roc"]).labels == ("False negative rate", "True negative rate (specificity)")
    for name in ("roc", "reliability", "decision-curve", "gain", "fbeta-by-threshold", "aupr-by-prevalence"):
        assert Plot(mirror[name]).points("a") == pytest.approx(Plot(report.figures[name]).points("a"), abs=1e-6)
    bars = Plot(report.figures["scores-1"]).points("Positives")
    assert Plot(mirror["scores-1"]).points("Negatives")[-2::-1, 1] == pytest.approx(bars[:-1, 1])


@pytest.mark.parametrize("models", [3, 4])
def test_up_to_three_models_have_bands_around_their_curves(models):
    y, *scores = binormal(*np.linspace(1, 2, models))
    report = compare(y, dict(zip("abcd", scores, strict=False)))
    assert ("95% bands" in text_of(Page(report.to_html()).sections["Curves"])) == (models == 3)
    for name in ("roc", "precision-recall"):
        plot = Plot(report.figures[name])
        assert len(plot.bands("a")) == (models == 3)
        for band in plot.bands("a"):
            assert band.get_path().contains_points([each for each in plot.points("a") if 0.1 < each[0] < 0.7]).all()


def test_the_caption_says_where_the_lead_changes():
    rng, y = np.random.default_rng(0), np.arange(20_000) % 5 == 0
    models = {"even": expit(rng.normal(2.0 * y)), "sharp": expit(rng.normal(1.6 * y, 1 + y))}
    report = compare(y, models)
    caption = Page(report.to_html()).sections["At another prevalence"].select_one(".caption").text
    assert "sharp leads below" in caption
    assert "even above" in caption
    for factor, leader in ((0.9, "sharp"), (1.1, "even")):
        share = factor * numbers(caption)[0].value
        weights = np.where(y, share / 0.2, (1 - share) / 0.8)
        assert (
            max(models, key=lambda name: sk.average_precision_score(y, models[name], sample_weight=weights)) == leader
        )
    x, areas = Plot(report.figures["aupr-by-prevalence"]).points("even").T
    assert np.interp(0.2, x, areas) == pytest.approx(sk.average_precision_score(y, models["even"]), abs=1e-5)


def with_points(ranked_by, points):
    """A leaderboard of one model with 100 positives and 1,000 negatives, and its summary."""
    known = binary_metrics()
    metrics = known | {key: replace(known["recall"], key=key, term=key) for key in points}
    own = {
        key: OperatingPoint(threshold=0.5, tp=tp, fp=fp, fn=100 - tp, tn=1000 - fp) for key, (tp, fp) in points.items()
    }
    result = ModelResult(
        metrics=dict.fromkeys(metrics, Value(0.5)), points=own, operating_points={"youden": next(iter(own.values()))}
    )
    case = Setting(1100, 0.1).case(np.random.default_rng(0))
    board = Leaderboard(metrics, ranked_by, {"a": result}, {}, 0.95, 100)
    return board, {"a": replace(summarise_scores(case, 0.95, negatives_too=False), shown={0.5: 0.5})}


@pytest.mark.parametrize(("ranked_by", "log"), [("recall@fpr=0.01", True), ("fpr@recall=0.95", False), ("aupr", False)])
def test_named_points_are_marked_on_their_curves(ranked_by, log):
    points = {"recall@fpr=0.01": (30, 10), "fpr@recall=0.95": (95, 400), "precision@top=50": (37.5, 12.5)}
    board, summaries = with_points(ranked_by, points | {"recall@precision=0.99": (0, 0)})
    expected = [{"Recall@fpr=0.01": (0.01, 0.3), "Fpr@recall=0.95": (0.4, 0.95)}, {"Precision@top=50": (0.375, 0.75)}]
    later = operating_points(board, summaries, 0.1, 1).blocks[0].items
    for charts in (binary_overview(board, summaries, 0.1, "auroc").blocks[0].items, later):
        assert [chart.log_x for chart in charts] == [log, False]
        for chart, places in zip(charts, expected, strict=True):
            labels = {key.shape: key.text for key in chart.legend}
            assert {labels[mark.shape]: (mark.x, mark.y) for mark in chart.marks if "@" in labels[mark.shape]} == places


def test_the_observed_and_the_assumed_prevalence_are_marked():
    board, summaries = with_points("aupr", {"recall@fpr=0.01": (30, 10)})
    data = Data(rows=1100, prevalence=0.1, assumed_prevalence=0.0002)
    (chart,) = aupr_by_prevalence(board, summaries, data, "aupr").blocks[0].items
    assert {guide.label: guide.start[0] for guide in chart.guides} == {"observed 10%": 0.1, "assumed 0.02%": 0.0002}
    assert chart.x_limits[0] < 0.0002
