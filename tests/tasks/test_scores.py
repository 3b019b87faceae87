"""Scores that are already computed for each example."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from project import codes, value
from scipy import stats

from reportgen import ReportgenError, compare
from reportgen.stats.estimate import estimate_metric
from reportgen.stats.intervals import interval
from reportgen.stats.sample import Sample
from reportgen.tasks.scores.metrics import ScoresCase, scores_metrics

CONFIG = "task: scores\nmodels: [a.csv, b.csv]\n"
A, B = np.random.default_rng(0).integers(1, 6, (2, 80)) + np.array([[0], [2]])
FILES = {"a.csv": {"mark": A}, "b.csv": {"mark": B}}


def table_under(report, title):
    heading = BeautifulSoup(report.to_html(), "html.parser").find("h2", string=title)
    rows = heading.find_next("tbody").find_all("tr")
    return [[next(cell.stripped_strings) for cell in row.find_all(["th", "td"])] for row in rows]


@pytest.mark.parametrize("written", [(0, 1), (0.0, 1.0), (False, True), ("FALSE", " true")])
def test_right_and_wrong_get_wilson_s_interval(project, written):
    files = {"a.csv": {"correct": [written[row < 37] for row in range(40)]}}
    mean = project.results("task: scores\nmodels: [a.csv]", files)["models"]["a"]["metrics"]["mean"]
    expected = stats.binomtest(37, 40).proportion_ci(method="wilson")
    assert [mean[end] for end in ("value", "low", "high")] == pytest.approx([37 / 40, *expected])


def test_right_and_wrong_are_compared_as_accuracy_is():
    right = dict(zip("ab", np.random.default_rng(1).random((2, 200)) < [[0.9], [0.8]], strict=True))
    truth = np.arange(200) % 2
    labels = {name: np.where(own, truth, 1 - truth) for name, own in right.items()}
    ours, theirs = compare(None, right).results, compare(truth, labels, metric="accuracy").results
    assert ours.comparisons[0].p == pytest.approx(theirs.comparisons[0].p, rel=0.1)
    assert ours.comparisons[0].low == pytest.approx(theirs.comparisons[0].low, abs=0.002)


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_wins_and_the_winner_follow_the_direction(direction):
    report = compare(None, {"a": A, "b": B}, direction=direction, baseline="b")
    (pair,), turn = report.results.comparisons, 1 if direction == "higher" else -1
    counts = [int(each.sum()) for each in (A > B, A == B, A < B)][::turn]
    assert [pair.wins, pair.ties, pair.losses] == counts
    assert (pair.difference, pair.se) == pytest.approx((np.mean(A - B), stats.sem(A - B)))
    assert report.verdict.winner == "ab"[direction == "higher"]
    assert table_under(report, "Row by row") == [["a", *map(str, counts)]]
    listed = table_under(report, "The examples that differ most")
    row = int(np.argmax(turn * (B - A)))
    assert listed[0] == [str(row), "ahead", *[str(B[row]), str(A[row])][::turn]]
    assert listed[5][:2] == [str(np.argmin(turn * (B - A))), "behind"]


@pytest.mark.parametrize("show_ids", [False, True])
def test_ids_are_shown_only_when_asked_for(project, show_ids):
    files = {name: own | {"id": [f"patient{row}" for row in range(80)]} for name, own in FILES.items()}
    assert project.run(f"{CONFIG}show_ids: {show_ids}", files, formats="html") == 0
    assert ("patient" in (project.folder / "out/report.html").read_text("utf-8")) == show_ids


def test_weights_groups_runs_folds_and_slices_apply():
    rows = np.arange(80)
    settings = {"weight": rows % 3 + 1, "group": rows // 4, "slices": {"late": rows >= 40}}
    report = compare(None, {"a": {"runs": [A, A + 1]}, "b": B}, **settings)
    results = report.results
    assert results.models["a"].metrics["mean"].value == pytest.approx(np.average(A, weights=rows % 3 + 1) + 0.5)
    late = results.slices["late"]["True"].models["b"].metrics["mean"].value
    assert (results.data.groups, late) == (20, pytest.approx(np.average(B[40:], weights=rows[40:] % 3 + 1)))
    assert set(report.figures) >= {"score-distribution", "score-differences"}
    folded = compare(None, {"b": B}, fold=rows // 30).results.models["b"].metrics["mean"]
    assert folded.value == pytest.approx(np.mean([B[:30].mean(), B[30:60].mean(), B[60:].mean()]))


@pytest.mark.parametrize("scores", [[3.0], [0, 0, 0], [1e40, -1e40, 2], np.full(50, 0.5), np.arange(99) ** 4 * 1e-30])
def test_odd_scores_still_make_a_report(scores):
    report = compare(None, {"a": scores, "b": scores})
    assert report.results.models["a"].metrics["mean"].value == pytest.approx(np.mean(scores))
    assert "score alike on every row" in report.to_html()


@pytest.mark.parametrize("sign", [1, -1])
def test_intervals_hold_for_skewed_scores(sign):
    metric, draws = scores_metrics(lower=False)["mean"], sign * np.random.default_rng(2).lognormal(size=(400, 60))
    found = [interval(estimate_metric(metric, ScoresCase(each, Sample(60))), metric, 0.95) for each in draws]
    assert np.mean([each.low <= sign * np.exp(0.5) <= each.high for each in found]) >= 0.93


def test_the_gate_sees_a_drop_but_does_not_compare_across_directions(project):
    config = f"{CONFIG}history: history\ngate: [{{max_drop: 0.1, model: b}}]\n"
    project.results(config, FILES)
    assert project.results(config, {"b.csv": {"mark": B - 1}}, status=1)["gate"]["checks"][0][
        "change"
    ] == pytest.approx(-1)
    (check,) = project.results(f"{config}direction: lower", FILES, status=1)["gate"]["checks"]
    assert (check["change"], "direction has changed" in check["text"]) == (None, True)


def samples(right):
    """As lm-evaluation-harness logs them: every question once for each filter."""
    rows = (
        {"doc_id": row, "doc": {"question": "?"}, "target": f"#### {row}", "resps": [["4"]], "filter": name}
        | {"metrics": ["exact_match"], "exact_match": float(row < right + extra)}
        for name, extra in (("strict-match", 0), ("flexible-extract", 5))
        for row in range(40)
    )
    return "\n".join(map(json.dumps, rows))


def test_lm_evaluation_harness_s_samples_are_read_by_the_general_rules(project):
    files = {
        f"{name}/samples_gsm8k_cot_2025-01-31T09-00.jsonl": samples(right) for name, right in (("a", 10), ("b", 30))
    }
    config = 'task: scores\nmodels: "{model}/samples_{dataset}_20*.jsonl"\ncolumns: {score: exact_match%s}\n'
    assert "column 'doc_id' has the same value on line 1" in project.refusal(config % "", files)
    assert "each id in column 'doc_id'" in project.refusal(config % ", id: doc_id")
    results = project.results(config % ", id: doc_id" + "where: {filter: strict-match}")
    assert [value(results, "mean", name) for name in "ab"] == [0.25, 0.75]
    assert (results["provenance"]["inputs"][0]["columns"], codes(results)) == (
        {"id": "doc_id", "score": "exact_match"},
        [],
    )


@pytest.mark.parametrize(
    ("config", "files", "said"),
    [
        ("models: [a.csv]", {}, "set `task: scores`"),
        (f"{CONFIG}truth: a.csv", {}, "line 3: `truth` does not apply to a scores task"),
        (f"{CONFIG}columns: {{label: mark}}", {}, "line 3: a scores task has no label"),
        ("task: scores\nmodels: {a: {path: a.csv, direction: lower}}", {}, "all scores need one `direction`"),
        (f"{CONFIG}datasets: {{x: {{direction: lower}}}}", {}, "`direction` is of the whole comparison"),
        (CONFIG, {"a.csv": {"acc": A, "f1": A}}, "no column holds the scores"),
        (CONFIG, {"a.csv": "score\ntrue\nmaybe\n"}, "line 3: column 'score' holds 'maybe'"),
        (CONFIG, {"a.csv": "score\n1e60\n"}, "is beyond ±1e+50"),
    ],
)
def test_mistakes_are_explained(project, config, files, said):
    assert said in project.refusal(config, FILES | files)


def test_labels_are_refused_from_python():
    with pytest.raises(ReportgenError, match="has no truth"):
        compare(A, {"b": B}, task="scores")
