"""Weights, groups, folds, runs and slices."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from project import binormal
from sklearn.metrics import roc_auc_score

from reportgen import compare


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
    found = project.results("models: [a.csv, b.csv]\nbaseline: a\nshow_ids: true", files, formats="json,html,md,csv")[
        "disagreements"
    ]["b"]
    assert (found["against"], found["fixes"], found["breaks"]) == ("a", 1, 2)
    assert [(each["id"], each["score"]) for each in found["mistakes"]] == [("r", 0.95), ("p", 0.4)]
    assert not any(b"hush" in content for content in project.snapshot("out").values())


def test_memory_does_not_grow_with_the_runs_beyond_their_scores():
    def peak(runs):
        y, *scores = binormal(*[1] * runs, rows=20_000)
        tracemalloc.start()
        compare(y, {"a": {"runs": scores}})
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(2)  # Imports are made.
    assert peak(12) - peak(3) < 9 * 20_000 * 24


@pytest.mark.parametrize("seed", range(8))
def test_rounding_in_the_weights_does_not_hide_a_perfect_score(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(2000) < 0.1
    models = {"leaky": y + rng.random(2000), "nearly": np.where(np.arange(2000) == y.argmax(), 0.5, y + 0.5 * ~y)}
    report = compare(y, models, weight=rng.lognormal(0, 0.5, 2000), gate=[{"min": 1, "model": "leaky"}])
    (note,) = (note for note in report.results.notes if note.code == "perfect_score")
    assert "is perfect for leaky." in note.text
    assert report.results.gate.status == "pass"
