"""What the reader of the example of several test sets sees, against its data files."""

import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from project import ROOT, binormal
from reading import Outputs, Page, numbers, text_of
from scipy.stats import studentized_range
from sklearn.metrics import roc_auc_score

import reportgen

DATA = ROOT / "configs/data/several-sets"
TRUTH = {path.stem: pd.read_csv(path).y_true for path in sorted(DATA.glob("truth/*.csv"))}
AUROC = pd.DataFrame(
    {
        model.name: {name: roc_auc_score(y, pd.read_csv(model / f"{name}.csv").y_score) for name, y in TRUTH.items()}
        for model in DATA.iterdir()
        if model.name != "truth"
    }
)
ORDER = list(AUROC.mean().sort_values(ascending=False).index)
RANKS = AUROC.rank(axis=1, ascending=False).mean()


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("several")
    return Outputs(reportgen.run(ROOT / "configs/several-sets.yaml", output=folder), folder)


def test_page_one_has_both_verdicts_under_their_own_labels(example):
    verdict = example.results["verdict"]
    assert [text_of(each) for each in example.page.soup.select(".verdict")] == [
        f"On these 6 test sets {verdict['text']}",
        f"On new test sets like these {verdict['beyond']['text']}",
    ]
    assert verdict["contenders"] != verdict["beyond"]["contenders"]
    assert all(text in example.pdf[0] for text in ("On new test sets", "odd-digits", "Mean rank"))
    assert f"On new test sets like these: **{verdict['beyond']['headline']}**" in example.read("summary.md")


def test_the_table_marks_each_sets_contenders_and_has_the_mean_below(example):
    table = example.page.table("Results")
    assert (table.header[1:], table.names) == (ORDER, [*TRUTH, "Mean", "Mean rank"])
    for name, values in [*AUROC.iterrows(), ("Mean", AUROC.mean()), ("Mean rank", RANKS)]:
        assert [cell.numbers[0] for cell in table[name].values()] == list(values[ORDER])
    for name, own in (example.results["datasets"] | {"Mean": example.results}).items():
        assert {model for model, cell in table[name].items() if cell.bold} == set(own["verdict"]["contenders"])


def test_the_forest_shows_each_model_minus_the_leader_on_each_set(example):
    (forest,) = example.page.bars("Across test sets")
    gaps = AUROC.sub(AUROC[ORDER[0]], axis=0)
    for model in ORDER[1:]:
        for name, gap in [*gaps[model].items(), ("Mean, on these", gaps[model].mean())]:
            assert forest.figures(name, model)[0].numbers == [gap]
    assert "Right of the line is better" in forest.caption
    figure = example.report.figures["across-test-sets-naive-bayes"]
    dots = [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert dots == pytest.approx([*gaps["naive-bayes"], *[gaps["naive-bayes"].mean()] * 2])


def test_wins_are_those_of_the_rows_model(example):
    table = example.page.table("Wins, ties and losses")
    for a, b in permutations(ORDER, 2):
        assert table[a][b].text == f"{sum(AUROC[a] > AUROC[b])}–0–{sum(AUROC[a] < AUROC[b])}"


def test_the_diagram_puts_each_model_at_its_mean_rank(example):
    diagram = example.page.sections["Mean ranks"]

    def place(element):
        side, share = re.search(r"(left|right): ([\d.]+)%", element["style"]).groups()
        return float(share) if side == "left" else 100 - float(share)

    ticks = diagram.select("small.rank")
    scale = [*map(place, ticks)], [float(tick.text) for tick in ticks]
    for elbow in diagram.select(".elbow"):
        label = elbow.find_next_sibling("p")
        assert np.interp(place(elbow), *scale) == pytest.approx(RANKS[label.bdi.text], abs=0.01)
        assert numbers(label.b.text) == [RANKS[label.bdi.text]]
    assert len(diagram.select(".elbow")) == len(ORDER)
    assert studentized_range.ppf(0.95, 5, np.inf) * np.sqrt(5 * 6 / 12 / 6) in numbers(
        text_of(diagram.select_one(".caption"))
    )


def test_each_set_has_its_leaderboard_and_the_curve_that_ranks(example):
    for place, (name, values) in enumerate(AUROC.iterrows(), 1):
        table = example.page.tables("Each test set")[place - 1]
        assert table.header[0] == name
        assert table.names == list(values.sort_values(ascending=False).index)
        assert [row[1].numbers[0] for row in table.rows] == list(values[table.names])
        plot = example.plot(f"test-set-{place}-{name}")
        assert {model: plot.area(model) for model in ORDER} == pytest.approx(dict(values), abs=0.005)


def test_the_csv_has_the_mean_and_each_set_and_is_replaced_next_time(example):
    rows = pd.read_csv(example.folder / "metrics.csv").query("metric == 'auroc'").fillna({"dataset": "mean"})
    found = rows.pivot(index="dataset", columns="model", values="value")
    assert found.loc[list(TRUTH), ORDER].to_numpy() == pytest.approx(AUROC[ORDER].to_numpy())
    assert list(found.loc["mean", ORDER]) == pytest.approx(list(AUROC.mean()[ORDER]))
    assert len(example.report.to_frame(intervals=True)) == len(pd.read_csv(example.folder / "metrics.csv"))
    folder = example.folder / "again"
    assert example.report.save(folder, "csv") == example.report.save(folder, "csv")


def test_a_test_sets_name_stays_text(tmp_path):
    y, a, b = binormal(1, 2, rows=60)
    names = ["<b>x</b> | *y*", "=1+1", "../é"]
    report = reportgen.compare(dict.fromkeys(names, y), {"a": dict.fromkeys(names, a), "b": dict.fromkeys(names, b)})
    files = report.save(tmp_path, ["html", "csv", "md", "figures"])
    assert Page(report.to_html()).table("Results").names[:3] == names
    assert "'=1+1" in set(pd.read_csv(tmp_path / "metrics.csv").dataset)
    assert "<b>" not in (tmp_path / "summary.md").read_text("utf-8").replace("\\<", "")
    assert {path.parent for path in files} == {tmp_path, tmp_path / "figures"}


def test_check_says_how_each_set_is_read(project):
    assert project.command("check", str(ROOT / "configs/several-sets.yaml")) == 0
    assert re.findall(r"^Test set (\S+)$", project.out, re.MULTILINE) == list(TRUTH)


@pytest.mark.parametrize("models", [2, 8])
def test_page_one_shows_every_metric_that_is_asked_for(models):
    y, *outputs = binormal(*np.linspace(1, 2, models))
    asked = ["aupr", "f1", "brier", "mcc", "ks", "gini", "npv", "recall@fpr=0.1", "calibration_slope"]
    report = reportgen.compare(
        y, {f"a model with a long name, {at}": own for at, own in enumerate(outputs)}, metrics=asked
    )
    first, *others = Page(report.to_html()).tables("Results")
    shown = [
        *(cell.numbers[0] for cell in first.rows[0][3:]),
        *(cell.numbers[0] for own in others for cell in own.rows[0][1:]),
    ]
    assert shown == list(report.to_frame().iloc[0][asked])


def test_the_paper_gets_the_table_of_sets_and_the_diagram(example):
    example.report.save(folder := example.folder / "paper", "tex")
    (row,) = [line for line in (folder / "tables.tex").read_text("utf-8").splitlines() if line.startswith("diabetes &")]
    cells = dict(zip(ORDER, row.split("&")[1:], strict=True))
    best, contenders = AUROC.loc["diabetes"].idxmax(), example.results["datasets"]["diabetes"]["verdict"]["contenders"]
    assert [model for model in ORDER if "textbf" in cells[model]] == [best]
    assert {model for model in ORDER if "dagger" in cells[model]} == set(contenders) - {best}
    axes = example.report.figures["critical-difference"].axes[0]
    ends = {line.get_ydata()[0]: line.get_xdata()[-1] for line in axes.lines if len(line.get_xdata()) == 3}
    assert {label.get_text(): ends[label.get_position()[1]] for label in axes.get_yticklabels()} == pytest.approx(
        dict(RANKS)
    )


def test_the_choice_and_the_methods_are_those_of_the_mean():
    y, a, b = binormal(2, 1.9, rows=300)
    truth, first, second, groups = (dict.fromkeys("xyz", own) for own in (y, a, b, np.arange(300) // 3))
    about = {"a": {"size": 9}, "b": {"size": 1}}
    report = reportgen.compare(truth, {"a": first, "b": second}, group=groups, margin=0.2, about=about, prefer="size")
    assert (report.verdict.choice, report.datasets["x"].verdict.choice) == ("b", None)
    assert all(text in report.methods for text in ("900 test rows in 3 test sets", "100 groups", "new test sets"))


def test_differences_on_new_sets_have_their_own_intervals():
    rng = np.random.default_rng(0)
    behind = {at: rng.normal(-lead, size=200 + at) for at, lead in enumerate([0.3, 0.35, 0.6, 0.4])}
    report = reportgen.compare(None, {"a": behind, "b": {at: 0 * own for at, own in behind.items()}}, baseline="a")
    (pair,), tables = report.results.comparisons, Page(report.to_html()).tables("Paired differences")
    for table, span in zip(tables, (pair, pair.beyond), strict=True):
        assert table["b"]["Difference"].numbers == [-pair.difference, -span.high, -span.low]


def test_errors_in_the_forest_are_shares_of_each_sets_own_and_clear_ones_are_filled():
    rng = np.random.default_rng(0)
    noise = {name: unit * rng.normal(size=rows) for name, unit, rows in (("big", 100, 300), ("small", 0.1, 310))}
    models = {"a": noise, "b": {"big": 1.5 * noise["big"], "small": 1.01 * noise["small"][::-1]}}
    report = reportgen.compare({name: 0 * own for name, own in noise.items()}, models, task="regression")
    (forest,) = Page(report.to_html()).bars("Across test sets")
    assert [forest.figures(name, "b")[0].text for name in noise] == ["+50.0%", "+1.0%"]
    assert ["hollow" in forest.rows[name].circle["class"] for name in noise] == [False, True]
