"""`where`, `ignore` and ids of several columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from project import binormal, codes, value
from sklearn import metrics as sk

from reportgen import ReportgenError, compare, run
from reportgen.config.job import load_job
from reportgen.inputs.roles.opening import Files
from reportgen.parallel import unwatched
from reportgen.tasks.start import start_task

Y, S, T = binormal(1.5, 0.5, rows=90)
ID = np.arange(90)
KEPT, ORDER = ID % 3 > 0, np.random.default_rng(0).permutation(90)
ALL = pd.DataFrame({"id": ID, "split": np.where(KEPT, "test", "train"), "y_true": Y, "y_score": S})
LATE = ALL.drop(columns="split").assign(y_true=np.where(KEPT, Y, np.nan))
RIGHT = pytest.approx(sk.roc_auc_score(Y[KEPT], S[KEPT]))
BESIDE, WHERE, IGNORE = "truth: t.csv\nmodels: {a: a.csv}\n", "where: {split: test}\n", "ignore: ['']\n"


def dataset_of(project, config, files):
    for name, content in (files | {"config.yaml": config}).items():
        project.write(name, content)
    return start_task(Files(load_job(["config.yaml"]), unwatched))[1].dataset


@pytest.mark.parametrize(("key", "truth"), [(WHERE, ALL), (IGNORE, LATE)], ids=["where", "ignore"])
@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("rows", [ID, ID[KEPT]], ids=["all scored", "the rest not scored"])
def test_other_files_lose_the_same_rows(project, key, truth, with_ids, rows):
    scores = ALL[["id"]].assign(risk=np.where(KEPT, S, np.nan), note="x").iloc[rows]
    truth = truth.drop(columns="y_score").assign(site="x")
    files = {"t.csv": truth, "a.csv": scores[::-1]}
    files = files if with_ids else {"t.csv": truth.drop(columns="id"), "a.csv": scores.drop(columns="id")}
    results = project.results(BESIDE + key + "columns: {score: risk}", files)
    assert (value(results), results["data"]["rows"]) == (RIGHT, 60)
    assert ("labels_ignored" in codes(results), "rows_dropped" in codes(results)) == (key == IGNORE, False)


def test_a_models_file_can_pick_the_truths_rows_and_ids_may_start_again(project):
    restarting = ALL.assign(id=ALL.groupby("split").cumcount())
    files = {"t.csv": restarting[KEPT][["id", "y_true"]], "a.csv": restarting.drop(columns="y_true")}
    assert value(project.results(BESIDE + WHERE, files)) == RIGHT
    files = {"t.csv": ALL[["id", "y_true"]], "a.csv": ALL[["id", "split"]].assign(risk=S)}
    assert value(project.results(BESIDE + WHERE, files)) == RIGHT


def test_a_model_cannot_shed_rows_by_calling_them_training_rows(project):
    files = {"t.csv": ALL, "a.csv": ALL.assign(split=np.where(ID < 9, "train", ALL.split))}
    assert "lacks 6 ids" in project.refusal(BESIDE + WHERE, files)


def test_conditions_add_up_across_files_and_take_lists(project):
    files = {"t.csv": ALL[["id", "split", "y_true"]], "a.csv": {"id": ID, "site": ID % 4 * 1.0, "y_score": S}}
    rows = KEPT & (ID % 4 < 2)
    results = project.results(BESIDE + "where: {split: TEST, site: [0, 1]}", files)
    assert value(results) == pytest.approx(sk.roc_auc_score(Y[rows], S[rows]))
    assert "site is '0' or '1'" in results["provenance"]["matching"]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("where: {splt: test}", "Did you mean 'split'"),
        ("where: {split: tset}", "Did you mean 'test'"),
        ("where: {split: test, id: 0}", "leaves none"),
        ("ignore: [0, 1]", "leaves none"),
        ("ignore:", "has no value"),
        ("where: {split: []}", "has no value"),
        ("columns: {id: []}", "`columns.id` has no value"),
    ],
)
def test_settings_that_pick_nothing_are_refused(project, config, said):
    assert said in project.refusal(f"models: [a.csv]\n{config}", {"a.csv": ALL})


def test_lines_and_places_stay_the_files_own(project):
    frame = ALL.assign(y_true=np.where(ID < 10, None, Y)).drop(columns="id")
    config = "models: [a.csv]\n" + WHERE + IGNORE
    assert "a.csv, line 52:" in project.refusal(config, {"a.csv": frame.assign(y_score=np.where(ID == 50, "x", S))})
    dataset = dataset_of(project, config, {"a.csv": frame})
    assert (dataset.positions.tolist(), dataset.inputs[0].rows) == (ID[KEPT & (ID >= 10)].tolist(), 90)


@pytest.mark.parametrize(("key", "truth"), [(WHERE, ALL), (IGNORE, LATE)], ids=["where", "ignore"])
def test_rows_left_out_are_not_missed_in_the_coverage(project, key, truth):
    config = BESIDE + key + "rows: common\ngate: [{min: 0}]"
    scores = ALL[["id", "y_score"]][KEPT]
    assert dataset_of(project, config, {"t.csv": truth, "a.csv": scores}).omissions.coverage == {"a": 1}
    assert dataset_of(project, config, {"a.csv": scores[6:]}).omissions.coverage == {"a": 0.9}


def test_leaving_rows_out_hides_no_shuffle(project):
    keyed = LATE.assign(shop=ID // 9, week=ID % 9).drop(columns="id")
    files = {"t.csv": keyed.drop(columns="y_score"), "a.csv": keyed.drop(columns="y_true").iloc[ORDER]}
    assert "id: [shop, week]" in project.refusal(BESIDE + IGNORE, files)
    bare = LATE.drop(columns="id")
    config = "models: [t.csv, a.csv]\nlabels: first\n" + IGNORE
    assert "another order" in project.refusal(config, {"t.csv": bare, "a.csv": bare.iloc[ORDER]})


@pytest.mark.parametrize(
    ("written", "ignored"), [("-100.0", -100), (" NA", "NA"), ("Unknown", "unknown"), ("-9.5", -9.5), (" ", "''")]
)
def test_a_value_is_ignored_however_it_is_written(project, written, ignored):
    files = {"a.csv": LATE.assign(y_true=np.where(KEPT, Y.astype(str), written))}
    assert value(project.results("models: [a.csv]", files, "--set", f"ignore=[{ignored}]")) == RIGHT


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA])
@pytest.mark.parametrize("names", [(0, 1), ("no", "yes"), (False, True)])
@pytest.mark.parametrize("kind", [list, lambda each: np.array(each, object), pd.Series])
def test_pythons_missing_values_are_blanks(blank, names, kind):
    labels = kind([names[label] if kept else blank for label, kept in zip(Y, KEPT, strict=True)])
    with pytest.raises(ReportgenError, match=r'position 0.*`ignore: \[""\]`'):
        compare(labels, {"a": S})
    for ignore in ([""], [blank]):
        assert compare(labels, {"a": S}, ignore=ignore).to_frame().auroc.item() == RIGHT


def test_python_takes_the_same_keys(project):
    def auroc(*arguments, **settings):
        return compare(*arguments, **settings).to_frame().auroc.item()

    assert auroc(ALL[["split", "y_true"]], {"a": S}, where={"split": "test"}) == RIGHT
    assert auroc(Y, {"a": S}, slices={"held": KEPT}, where={"held": True}) == RIGHT
    assert auroc(pl.Series(LATE.y_true.to_numpy()), {"a": S}, ignore=np.nan) == RIGHT
    assert auroc(np.where(KEPT, Y, -9.9).astype(np.float32), {"a": S}, ignore=-9.9) == RIGHT
    assert auroc(LATE.y_true, {"a": LATE.y_score.iloc[ORDER]}, ignore=[""]) == RIGHT
    assert auroc(LATE[["y_true"]].assign(sample_weight=T), {"a": S}, ignore=[""], weight="none") == RIGHT
    keyed = ALL[KEPT].assign(shop=ID[KEPT] // 9, week=ID[KEPT] % 9)
    scores = keyed[["shop", "week"]].assign(risk=keyed.y_score)[::-1].reset_index(drop=True)
    assert auroc(keyed[["shop", "week", "y_true"]], {"a": scores}, columns={"id": ("shop", "week")}) == RIGHT
    assert run(project.write("a.csv", ALL), where={"split": "test"}, formats="json").to_frame().auroc.item() == RIGHT


def test_validation_rows_follow_ignore_and_the_conditions_that_they_can_meet(project):
    y, scores = binormal(1.5, rows=90, seed=1)
    held_out = pd.DataFrame({"y_true": np.where(ID % 5, y, None), "y_score": scores, "split": "val", "site": ID % 2})
    config = "models: {a: {path: a.csv, validation: v.csv}}\nthreshold: youden\nwhere: {split: test, site: 1}\n"
    results = project.results(config + IGNORE, {"a.csv": ALL.assign(site=1), "v.csv": held_out})
    rows = (ID % 5 > 0) & (ID % 2 == 1)
    fpr, tpr, thresholds = sk.roc_curve(y[rows], scores[rows])
    assert results["models"]["a"]["threshold"] == pytest.approx(thresholds[np.argmax(tpr - fpr)])


def test_an_id_of_several_columns_is_the_same_in_every_format_and_its_parts_never_run_together(project):
    frame = pd.DataFrame({"x": ["a, b", "a", "c", "c"], "y": ["c", "b, c", "1", "2"], "n": 7, "y_true": [0, 1, 0, 1]})
    frame.drop(columns="y_true").assign(n=7.0, score=[0.1, 0.9, 0.5, 0.4])[::-1].to_parquet("a.parquet", index=False)
    config = "truth: t.csv\nmodels: {a: a.parquet}\ncolumns: {id: [x, y, n], group: x}"
    assert value(project.results(config, {"t.csv": frame})) == 0.75
    assert project.command("init", "config.yaml") == 0
    assert value(project.results(project.out)) == 0.75
