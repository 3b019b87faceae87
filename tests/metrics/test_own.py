"""The user's own metric."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sk

import reportgen
from reportgen import Metric, ReportgenError, compare

RNG = np.random.default_rng(0)
Y = (RNG.random(600) < 0.3).astype(int)
MODELS = {name: expit(RNG.normal(size=600) + skill * (Y - 0.5)) for name, skill in (("a", 2.5), ("b", 1))}


def profit(y_true, y_score):
    return (5 * y_true - 1) @ (y_score >= 0.5)


def brier(y_true, y_score, sample_weight=None):
    return np.average((y_true - y_score) ** 2, weights=sample_weight)


PROFIT, BRIER = Metric("Profit", profit, better="higher"), Metric("my brier", brier, better="lower", range=(0, 1))


def test_it_ranks_is_sliced_and_is_gated_under_its_own_name():
    half = np.arange(600) < 300
    report = compare(Y, MODELS, metric=PROFIT, slices={"half": half}, gate=[{"metric": "Profit", "min": 400}])
    assert (report.verdict.metric, report.verdict.winner) == ("Profit", "a")
    assert report.to_frame()["Profit"]["b"] == profit(Y, MODELS["b"])
    by_slice = [each.models["a"].metrics["Profit"].value for each in report.results.slices["half"].values()]
    assert sorted(by_slice) == sorted(profit(Y[rows], MODELS["a"][rows]) for rows in (half, ~half))
    assert [check.status for check in report.gate.checks] == ["pass", "fail"]
    assert "Profit" in report.to_html()


@pytest.mark.parametrize(
    "settings",
    [{}, {"weight": RNG.lognormal(0, 0.7, 600)}, {"group": np.argsort(np.argsort(Y)) // 10}, {"prevalence": 0.05}],
    ids=lambda settings: "".join(settings),
)
def test_its_errors_are_those_of_the_same_metric_built_in(settings):
    results = compare(Y, MODELS, metrics=[BRIER, "brier"], **settings).results
    own, built_in = (results.models["b"].metrics[key] for key in ("my brier", "brier"))
    assert own.value == pytest.approx(built_in.value)
    assert own.se == pytest.approx(built_in.se, rel=0.15)
    pairs = {pair.metric: pair for pair in results.comparisons}
    assert pairs["my brier"].se == pytest.approx(pairs["brier"].se, rel=0.15)


def test_a_total_over_many_rows_gets_the_error_of_a_total():
    rng, calls = np.random.default_rng(1), []
    y, scores = rng.integers(2, size=400_000), rng.random(400_000)
    counted = Metric("total", lambda *arguments: calls.append(1) or profit(*arguments), better="higher")
    found = compare(y, {"a": scores}, metric=counted).results.models["a"].metrics["total"]
    assert found.se == pytest.approx(np.std((5 * y - 1) * (scores >= 0.5)) * 400_000**0.5, rel=0.3)
    assert len(calls) < 40


def test_weights_are_never_dropped():
    with pytest.raises(ReportgenError, match="sample_weight"):
        compare(Y, MODELS, metric=PROFIT, weight=1 + Y)


def test_a_function_that_raises_is_an_error_that_keeps_its_cause():
    with pytest.raises(ReportgenError, match=r"'broken' cannot be computed.*ZeroDivisionError") as error:
        compare(Y, MODELS, metric=Metric("broken", lambda y_true, y_score: 1 / 0, better="higher"))
    assert isinstance(error.value.__cause__, ZeroDivisionError)


def test_a_function_that_fails_on_a_slice_or_gives_nan_is_undefined_there_and_quotes_no_data():
    def strict(y_true, y_score):
        if not y_true.any():
            raise ValueError("secret")
        return np.nan if y_true.all() else sk.roc_auc_score(y_true, y_score)

    report = compare(Y, {"a": MODELS["a"]}, metric=Metric("strict", strict, better="higher"), slices={"y": Y})
    reasons = [each.models["a"].metrics["strict"].undefined for each in report.results.slices["y"].values()]
    assert reasons == ["its function raised ValueError", "its function gave nan"]
    assert "secret" not in report.results.to_json()


def test_a_function_that_writes_over_its_arguments_changes_nothing_else():
    def vandal(y_true, y_score):
        y_score[:], y_true[:] = 0, 0
        return 1

    found = compare(Y, MODELS, metrics=[Metric("vandal", vandal, better="higher")]).to_frame()
    assert found.drop(columns="vandal").equals(compare(Y, MODELS).to_frame())


def test_each_task_passes_the_truth_and_the_output_as_documented():
    def given(truth, output, **settings):
        seen = []
        spy = Metric("spy", lambda *arguments: seen.append(arguments) or 0, better="higher")
        compare(truth, {"a": output}, metrics=spy, **settings)
        return [each.tolist() for each in seen[0]]

    assert given(["no", "yes", "no"], [9, 3, 7], direction="lower") == [[0, 1, 0], [9, 3, 7]]
    assert given([0, 1, 1], {"prediction": [0, 1, 0]}) == [[0, 1, 1], [0, 1, 0]]
    assert given([1.5, 2.5], [1.0, 3.5], task="regression") == [[1.5, 2.5], [1, 3.5]]
    assert given([3, 5, 9], {"prediction": [5, 5, 9]}, task="multiclass") == [[3, 5, 9], [5, 5, 9]]
    scores = softmax(np.eye(3), axis=1)
    assert given(["c", "a", "b"], scores, classes=["c", "a", "b"]) == [["c", "a", "b"], scores.tolist()]
    assert given(np.eye(3, dtype=int), scores, task="multilabel") == [np.eye(3).tolist(), scores.tolist()]


def test_a_scores_task_gives_it_no_truth():
    median = Metric("median", lambda y_true, y_score: np.median(y_score) if y_true is None else 0, better="higher")
    found = compare(None, MODELS, task="scores", metric=median).results.models["a"].metrics["median"]
    assert found.low < found.value == np.median(MODELS["a"]) < found.high


def test_run_takes_it_too(project):
    project.write("a.csv", "y_true,y_score\n1,0.9\n0,0.6\n0,0.1\n")
    assert reportgen.run("a.csv", metrics=[PROFIT], formats=["csv"], output="out").to_frame()["Profit"]["a"] == 3


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: profit, "reportgen.Metric"),
        (lambda: Metric("auroc", profit, better="higher"), "built-in"),
        (lambda: Metric("KS", profit, better="higher"), "built-in"),
        (lambda: Metric("=cmd", profit, better="higher"), "Start with a letter"),
        (lambda: Metric("gain", profit, better="up"), "better='higher'"),
        (lambda: Metric("gain", 3, better="higher"), "needs a function"),
        (lambda: Metric("gain", profit, better="higher", range=(0, 1)), "outside its range"),
        (lambda: Metric("gain", lambda y_true, y_score: y_score, better="higher"), "ndarray, and not one number"),
    ],
)
def test_what_cannot_be_used_is_refused(make, said):
    with pytest.raises(ReportgenError, match=said):
        compare(Y, MODELS, metric=make())
