"""One part that would be read differently on its own does not change the results."""

import numpy as np
import pandas as pd
import pytest
from partitioned import MODELS, apart, assert_alike, clicks, on_both, save, shuffled
from scipy.special import logit

BASE = clicks()
ODD = BASE.id // 75 == 13
DAYS = (pd.Timestamp("2027-03-01") + pd.to_timedelta(BASE.id // 100, "D")).dt.strftime("%d/%m/%Y")


def save_with_an_odd_part(folder, frame, change=lambda own: own):
    folder.mkdir()
    for number, part in frame.groupby(BASE.id // 75):
        (change(part) if number == 13 else part).to_parquet(folder / f"part-{number}.parquet", index=False)


@pytest.mark.parametrize(
    ("frame", "config"),
    [
        (BASE.assign(y_true=np.where(ODD & (BASE.id % 20 == 0), -1, 1)), ""),
        (BASE.assign(y_true=ODD * BASE.id * 1.5), ""),
        (BASE.assign(w=1 - ODD, age=BASE.id / 30), "columns: {weight: w}\nslices: [age]"),
        (BASE.assign(age=BASE.id.where(~ODD)), "slices: {age: [500, 2000]}"),
        (BASE.assign(day=DAYS), "slices: {day: [2027-03-10]}"),
        (
            BASE.assign(id=BASE.id.where(~ODD), split=np.where(ODD, "train", "test")),
            "where: {split: test}\nshow_ids: true",
        ),
        (BASE.assign(id=BASE.id.where(BASE.id % 9 > 0), y_true=BASE.y_true.where(BASE.id % 9 > 0)), "ignore: ['']"),
    ],
)
def test_values(project, frame, config):
    save_with_an_odd_part(project.folder / "t", frame)
    assert_alike(*on_both(project, MODELS + config))


@pytest.mark.parametrize(
    "change",
    [lambda own: own.drop(columns="size"), lambda own: own.assign(size=None), lambda own: own.astype("float64")],
)
def test_types(project, change):
    frame = BASE.assign(size=BASE.id % 10 / 10).astype({"size": "float32", "a": "float32"})
    save_with_an_odd_part(project.folder / "t", frame, change)
    for cut in ("auto", "[0.7]"):
        assert_alike(*on_both(project, f"{MODELS}slices: {{size: {cut}}}"))


@pytest.mark.parametrize("listed", [False, True])
def test_logits_that_look_like_probabilities(project, listed):
    logits = np.where(ODD.to_numpy()[:, None], [0.9, 0.1], np.c_[-logit(BASE.b), logit(BASE.a)])
    columns = {"logits": list(logits)} if listed else {"logit_0": logits[:, 0], "logit_1": logits[:, 1]}
    save_with_an_odd_part(project.folder / "t", BASE[["y_true"]].assign(**columns))
    assert_alike(*on_both(project, "models: [t]"))


def test_scores_that_look_like_predictions(project):
    save(project.folder / "truth", BASE[["id", "y_true"]], parts=50)
    save_with_an_odd_part(project.folder / "a", BASE[["id"]].assign(out=BASE.a.where(~ODD, 1.0)))
    assert_alike(*on_both(project, "truth: truth\nmodels: [a]"))


def test_a_feature_that_looks_like_a_confidence(project):
    frame = BASE[["y_true"]].assign(prediction=BASE.a > 0.5, feature=np.where(ODD, 0.5 + BASE.b / 2, 9 * BASE.b))
    save_with_an_odd_part(project.folder / "t", frame)
    assert_alike(*on_both(project, "models: [t]"))


def test_ids_of_two_kinds_are_joined(project):
    frame = BASE.assign(id=np.where(BASE.id % 200, BASE.id.astype(float).astype(str), "k" + BASE.id.astype(str)))
    large, small = on_both(project, apart(project, frame, shuffled) + "rows: common")
    assert large["data"]["rows"] == 3000
    assert_alike(large, small)


def test_an_unused_column_of_two_types_does_not_stop_a_join(project):
    save(project.folder / "truth", shuffled(BASE[["id", "y_true", "b"]]).drop(columns="b"))
    frame = BASE[["id"]].assign(score=BASE.a, note=1)
    save_with_an_odd_part(project.folder / "a", frame, lambda own: own.assign(note="x"))
    assert_alike(*on_both(project, "truth: truth\nmodels: [a]"))
