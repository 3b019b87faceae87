"""Folds and repeats, in each of the ways that people save them."""

import numpy as np
import pandas as pd
import pytest
from project import binormal, codes, value
from reading import Page
from scipy import stats
from sklearn.metrics import mean_squared_error, roc_auc_score

from reportgen import ReportgenError, compare

Y, *SCORES = binormal(2, 2, 2, 1, 1, 1, rows=120)
FOLDS = [np.random.default_rng(seed).permutation(120) % 4 for seed in range(3)]
RUNS = {
    name: [
        pd.DataFrame(
            {"id": range(120), "y_true": Y, "score": own, "k": fold, "rep": number, "site": np.arange(120) % 2}
        )
        for number, (own, fold) in enumerate(zip(scores, FOLDS, strict=True))
    ]
    for name, scores in (("a", SCORES[:3]), ("b", SCORES[3:]))
}
LONG = {f"{name}.csv": pd.concat(runs) for name, runs in RUNS.items()}
BY_FOLD = {
    name: np.array([roc_auc_score(part.y_true, part.score) for _, part in frame.groupby(["rep", "k"])])
    for name, frame in LONG.items()
}
TWO = "models: [a.csv, b.csv]\n"
WITH_REPEAT = TWO + "columns: {fold: k, repeat: rep}"
AS_RUNS = "models: {a: {runs: [a0.csv, a1.csv, a2.csv]}, b: {runs: [b0.csv, b1.csv, b2.csv]}}\ncolumns: {fold: k}"
RUN_FILES = {f"{name}{number}.csv": run for name, runs in RUNS.items() for number, run in enumerate(runs)}


def changed(change):
    return {name: change(frame) for name, frame in LONG.items()}


def named_apart(frame):
    return frame.assign(k=[f"Fold{k}.Rep{rep}" for k, rep in zip(frame.k, frame.rep, strict=True)])


SAVED = {
    "a repeat column": (WITH_REPEAT, LONG),
    "shuffled": (WITH_REPEAT, changed(lambda frame: frame.sample(frac=1, random_state=int(frame.score.sum())))),
    "no ids": (WITH_REPEAT, changed(lambda frame: frame.drop(columns="id"))),
    "names of their own": (TWO + "columns: {fold: k}\nrepeats: 3", changed(named_apart)),
    "names and no ids": (
        TWO + "columns: {fold: k}\nrepeats: 3",
        changed(lambda frame: named_apart(frame).drop(columns="id")),
    ),
    "names, sorted by id": (
        TWO + "columns: {fold: k}\nrepeats: 3",
        changed(lambda frame: named_apart(frame).sort_values("id", kind="stable")),
    ),
    "runs that name their repeat": (AS_RUNS.replace("fold: k", "fold: k, repeat: rep"), RUN_FILES),
    "runs and their number": (AS_RUNS + "\nrepeats: 3", RUN_FILES),
    "a truth file": (
        WITH_REPEAT + "\ntruth: truth.csv",
        changed(lambda frame: frame.drop(columns="y_true")) | {"truth.csv": RUNS["a"][0][["id", "y_true"]][::-1]},
    ),
    "runs": (AS_RUNS, RUN_FILES),
}


@pytest.mark.parametrize("way", SAVED)
def test_repeats_give_the_mean_over_all_folds_and_count_each_row_once(project, way):
    config, files = SAVED[way]
    results = project.results(config + "\nslices: [site]", files, formats="json,html")
    gaps = BY_FOLD["a.csv"] - BY_FOLD["b.csv"]
    se, pair = np.sqrt((1 / 12 + 1 / 3) * gaps.var(ddof=1)), results["comparisons"][0]
    assert value(results) == pytest.approx(BY_FOLD["a.csv"].mean())
    assert (pair["se"], pair["p"]) == pytest.approx((se, 2 * stats.t.sf(gaps.mean() / se, 11)))
    assert (results["data"]["rows"], results["data"]["positives"], results["data"]["repeats"]) == (120, 36, 3)
    confusion = results["models"]["a"]["confusion"]
    assert (sum(confusion.values()), confusion["tp"]) == (120, np.sum(SCORES[0][Y == 1] >= 0.5))
    assert [each["rows"] for each in results["slices"]["site"].values()] == [60, 60]
    assert results["disagreements"]["b"]["breaks"] == np.sum(((SCORES[0] >= 0.5) == Y) & ((SCORES[3] >= 0.5) != Y))
    page = Page(project.snapshot("out")["report.html"].decode())
    assert "120 test rows · means over 12 folds · 3 repeats" in page.text(".facts")
    assert "36 positive (30%) · 84 negative" in page.text("section.first")
    assert page.table("Results")["a"]["Pooled"].numbers == [roc_auc_score(np.tile(Y, 3), np.concatenate(SCORES[:3]))]


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_the_order_of_the_rows_changes_no_fold_and_no_count(project, dropped):
    files = changed(lambda frame: named_apart(frame).sort_values(["k", "id"]).drop(columns=dropped))
    results = project.results(TWO + "columns: {fold: k}\nrepeats: 3", files)
    assert [results["data"][key] for key in ("folds", "rows", "positives")] == [12, 120, 36]
    assert value(results) == pytest.approx(BY_FOLD["a.csv"].mean())


def test_the_api_matches_repeats_by_id_or_by_index():
    a, b = (frame.reset_index(drop=True) for frame in LONG.values())
    by_id = compare(a, {"a": a, "b": b[::-1].reset_index(drop=True)}, fold="k", repeat="rep")
    by_index = compare(a.y_true, {"a": a.score, "b": b.score[::-1]}, fold=a.k, repeat=a.rep)
    for report in (by_id, by_index):
        assert report.to_frame().auroc["b"] == pytest.approx(BY_FOLD["b.csv"].mean())


def test_the_api_takes_the_repeat_of_each_row():
    frame = LONG["a.csv"].reset_index(drop=True)
    results = compare(frame.y_true, {"a": frame.score}, fold=frame.k, repeat=frame.rep).results
    assert (results.data.rows, results.models["a"].metrics["auroc"].value) == pytest.approx(
        (120, BY_FOLD["a.csv"].mean())
    )


@pytest.mark.parametrize(("config", "files"), [(WITH_REPEAT, LONG), (AS_RUNS, RUN_FILES)])
def test_a_model_that_needs_no_training_serves_for_every_repeat(project, config, files):
    config = config.replace("b.csv]", "b.csv, rule.csv]").replace("b2.csv]}", "b2.csv]}, rule: rule.csv")
    results = project.results(config, files | {"rule.csv": RUNS["b"][0][["id", "score"]]})
    by_fold = [roc_auc_score(Y[fold == k], SCORES[3][fold == k]) for fold in FOLDS for k in range(4)]
    assert value(results, model="rule") == pytest.approx(np.mean(by_fold))


@pytest.mark.parametrize(
    ("config", "files", "said"),
    [
        (TWO + "columns: {fold: k}", LONG, "columns: {repeat"),
        (WITH_REPEAT + "\nrepeats: 2", LONG, "Remove `repeats`"),
        (WITH_REPEAT, changed(lambda frame: frame[1:]), "the id '0' is on 2 rows"),
        (WITH_REPEAT, changed(lambda frame: frame[1:].drop(columns="id")), "differ in length"),
        (WITH_REPEAT + "\ntruth: t.csv", LONG | {"t.csv": RUNS["a"][0][["id", "y_true"]][1:]}, "t.csv: it lacks"),
        (AS_RUNS.replace(", b2.csv", ""), RUN_FILES, "one run for each repeat"),
        (AS_RUNS.replace("b1.csv, b2.csv", "b2.csv, b1.csv"), RUN_FILES, "the fold of id"),
    ],
)
def test_repeats_that_do_not_line_up_are_refused(project, config, files, said):
    assert said in project.refusal(config, files)


@pytest.mark.parametrize("folds", [np.arange(1500), np.arange(1500) // 100])
def test_folds_that_lack_a_class_are_pooled(folds):
    y, a, b = (each[np.argsort(binormal(rows=1500)[0])] for each in binormal(2, 1, rows=1500))
    pooled, plain = (compare(y, {"a": a, "b": b}, **settings).results for settings in ({"fold": folds}, {}))
    assert (pooled.models, pooled.comparisons, pooled.verdict.winner) == (plain.models, plain.comparisons, "a")
    assert pooled.notes[0].code == "folds_pooled"


def test_leave_one_out_does_not_turn_rmse_into_mae():
    y, a = np.random.default_rng(0).normal(size=(2, 50))
    assert compare(y, {"a": a}, fold=np.arange(50)).to_frame().rmse.item() == pytest.approx(
        mean_squared_error(y, a) ** 0.5
    )


def test_pooled_repeats_use_every_value_and_are_no_surer_than_one(project):
    config = TWO + "columns: {id: id, fold: id, repeat: rep}\nhistory: history"
    results, one = project.results(config, LONG), compare(Y, {"a": SCORES[0], "b": SCORES[3]}).results
    assert "folds_pooled" in codes(results)
    assert value(results) == pytest.approx(roc_auc_score(np.tile(Y, 3), np.concatenate(SCORES[:3])))
    assert results["comparisons"][0]["se"] == pytest.approx(one.comparisons[0].se)
    swapped = project.results(config, {"a.csv": LONG["b.csv"][::-1], "b.csv": LONG["a.csv"]})
    assert swapped["history"]["models"]["b"]["last"]["low"] == pytest.approx(results["comparisons"][0]["low"])


def test_a_slice_that_some_fold_lacks_is_pooled():
    y, a = binormal(1)
    folds = np.arange(400) % 5
    part = compare(y, {"a": a}, fold=folds, slices={"early": folds < 2}).results.slices["early"]
    assert [each.models["a"].metrics["auroc"].value for each in part.values() if each.rows == 160] == [
        pytest.approx(roc_auc_score(y[folds < 2], a[folds < 2]))
    ]


def test_too_many_folds_are_refused():
    with pytest.raises(ReportgenError, match="limit is 1,000"):
        compare(np.arange(2002) % 2, {"a": np.arange(2002.0)}, fold=np.arange(2002) // 2)


def test_folds_take_nadeau_and_bengios_variance():
    y, a, b = binormal(1.5, 1)
    folds = np.arange(400) % 5
    of_a, of_b = (np.array([roc_auc_score(y[folds == k], s[folds == k]) for k in range(5)]) for s in (a, b))
    results = compare(y, {"a": a, "b": b}, fold=folds).results
    own, pair = results.models["a"].metrics["auroc"], results.comparisons[0]
    assert (own.value, own.pooled) == pytest.approx((of_a.mean(), roc_auc_score(y, a)))
    se = np.sqrt((1 / 5 + 1 / 4) * (of_a - of_b).var(ddof=1))
    assert (pair.se, pair.p) == pytest.approx((se, 2 * stats.t.sf((of_a - of_b).mean() / se, 4)))


def test_groups_that_straddle_folds_are_refused():
    y, a = binormal(1)
    with pytest.raises(ReportgenError, match="several folds"):
        compare(y, {"a": a}, fold=np.arange(400) % 5, group=np.arange(400) // 4)
