"""Weights, groups, folds, runs and slices."""

import numpy as np
import pandas as pd
import pytest
from project import binormal, value
from scipy import stats
from sklearn.metrics import roc_auc_score

from reportgen import ReportgenError, compare


def auroc(report, model="a"):
    return report.results.models[model].metrics["auroc"]


def test_whole_weights_equal_repeated_rows():
    y, a = binormal(1)
    weights = np.arange(400) % 4
    weighted, repeated = compare(y, {"a": a}, weight=weights), compare(y.repeat(weights), {"a": a.repeat(weights)})
    pd.testing.assert_frame_equal(weighted.to_frame().drop(columns="ece"), repeated.to_frame().drop(columns="ece"))
    assert auroc(weighted).se > auroc(repeated).se
    assert auroc(compare(y, {"a": a}, weight=weights * 1e-6)).low == pytest.approx(auroc(weighted).low)


def test_copies_within_groups_do_not_make_a_winner():
    y, a, b = (each.repeat(10) for each in binormal(1, 1.35, rows=200))
    assert compare(y, {"a": a, "b": b}).verdict.winner is not None
    assert compare(y, {"a": a, "b": b}, group=np.arange(200).repeat(10)).verdict.winner is None


def test_folds_take_nadeau_and_bengios_variance():
    y, a, b = binormal(1.5, 1)
    folds = np.arange(400) % 5
    of_a, of_b = (np.array([roc_auc_score(y[folds == k], s[folds == k]) for k in range(5)]) for s in (a, b))
    report = compare(y, {"a": a, "b": b}, fold=folds)
    assert (auroc(report).value, auroc(report).pooled) == pytest.approx((of_a.mean(), roc_auc_score(y, a)))
    se = np.sqrt((1 / 5 + 1 / 4) * (of_a - of_b).var(ddof=1))
    pair = report.results.comparisons[0]
    assert (pair.se, pair.p) == pytest.approx((se, 2 * stats.t.sf((of_a - of_b).mean() / se, 4)))


def test_repeated_cross_validation_joins_by_id_and_fold(project):
    y, first, second = binormal(1, 1, rows=100)
    folds = np.r_[np.arange(100) % 2, 2 + np.arange(100) // 50]
    frame = pd.DataFrame(
        {"id": np.tile(np.arange(100), 2), "f": folds, "y_true": np.tile(y, 2), "score": np.r_[first, second]}
    )
    config, files = "models: [a.csv, b.csv]\ncolumns: {fold: f}", {"a.csv": frame, "b.csv": frame[::-1]}
    assert "`repeats`" in project.refusal(config, files)
    results = project.results(config + "\nrepeats: 2")
    by_fold = [roc_auc_score(part.y_true, part.score) for _, part in frame.groupby("f")]
    assert value(results, model="b") == pytest.approx(np.mean(by_fold))
    assert results["models"]["b"]["metrics"]["auroc"]["se"] == pytest.approx(
        np.sqrt((1 / 4 + 1) * np.var(by_fold, ddof=1))
    )


def test_groups_that_straddle_folds_are_refused():
    y, a = binormal(1)
    with pytest.raises(ReportgenError, match="several folds"):
        compare(y, {"a": a}, fold=np.arange(400) % 5, group=np.arange(400) // 4)


def test_the_spread_of_runs_widens_the_interval():
    y, *runs = binormal(0.6, 1.2, 1.8)
    values = [roc_auc_score(y, run) for run in runs]
    report = compare(y, {"a": {"runs": runs}, "same": {"runs": [runs[0], runs[0]]}, "one": runs[0]})
    assert auroc(report).value == pytest.approx(np.mean(values))
    assert auroc(report).se ** 2 > np.var(values, ddof=1) / 3
    assert auroc(report, "same").se == pytest.approx(auroc(report, "one").se)


def test_slices_show_where_the_leader_is_behind():
    y, strong, weak = binormal(2.5, 0.5, rows=2000)
    site, age = np.where(np.arange(2000) < 400, "north", "south"), np.r_[np.arange(1990) / 10, [np.nan] * 10]
    a, b = np.where(site == "north", weak, strong), np.where(site == "north", strong, weak)
    slices = {"site": site, "age": age, "customer": [f"c{n}" for n in range(2000)]}
    results = compare(y, {"a": a, "b": b}, slices=slices).results
    north = results.slices["site"]["north"]
    assert (north.rows, north.ahead_of_leader, results.slices["site"]["south"].ahead_of_leader) == (400, ["b"], [])
    assert north.models["a"].metrics["auroc"].value == pytest.approx(roc_auc_score(y[:400], a[:400]))
    assert [each.rows for each in results.slices["age"].values()] == [398] * 5 + [10]
    assert (len(results.slices["customer"]), results.slices["customer"]["(all others)"].rows) == (21, 1980)
    assert results.notes[0].code == "leader_behind"


def test_disagreements_carry_ids_labels_and_scores_and_nothing_else(project):
    rows = {"id": list("pqrst"), "y_true": [1, 1, 0, 0, 1], "secret": "hush-hush"}
    files = {
        "a.csv": rows | {"score": [0.9, 0.8, 0.1, 0.2, 0.3]},
        "b.csv": rows | {"score": [0.4, 0.9, 0.95, 0.1, 0.7]},
    }
    found = project.results("models: [a.csv, b.csv]\nbaseline: a", files, formats="json,html,md,csv")["disagreements"][
        "b"
    ]
    assert (found["against"], found["fixes"], found["breaks"]) == ("a", 1, 2)
    assert [(each["id"], each["score"]) for each in found["mistakes"]] == [("r", 0.95), ("p", 0.4)]
    assert not any(b"hush" in content for content in project.snapshot("out").values())


@pytest.mark.parametrize("models", [2, 7])
def test_weighted_pairs_take_satterthwaites_degrees_of_freedom(models):
    rng = np.random.default_rng(0)
    y, w = rng.normal(size=80), rng.lognormal(0, 0.6, 80)
    predicted = {f"m{number}": y + rng.normal(size=80) for number in range(models)}
    pair = compare(y, predicted, weight=w, metric="mae").results.comparisons[0]
    gaps = np.abs(predicted["m0"] - y) - np.abs(predicted["m1"] - y)
    squares = (w * (gaps - np.average(gaps, weights=w)) / w.sum()) ** 2 * 80 / 79
    df = 2 * squares.sum() ** 2 / (80 * squares.var())
    assert 10 < df < w.sum() ** 2 / (w**2).sum() - 1
    assert pair.p == pytest.approx(2 * stats.t.sf(abs(pair.difference) / np.sqrt(squares.sum()), df))
