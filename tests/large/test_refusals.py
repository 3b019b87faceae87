"""What a cluster refuses: bad rows as in memory, and what it cannot do exactly."""

import numpy as np
import pandas as pd
import pytest
from partitioned import MODELS, apart, clicks, save, shuffled

from reportgen import Metric, compare, run
from reportgen.errors import InputError

CLUSTER = "\ncluster: local"


def with_cell(column, row, cell):
    frame = clicks().astype({column: type(cell)})
    frame.loc[row, column] = cell
    return frame


@pytest.mark.parametrize(
    ("frame", "config", "place"),
    [
        (with_cell("b", 2501, np.nan), "", "row 258 of part-4.parquet"),
        (with_cell("y_true", 1001, 2), "task: binary", "row 91 of part-2.parquet"),
        (with_cell("a", 1001, 1.5), "scale: probability", "row 91 of part-2.parquet"),
        (with_cell("id", 2501, 7), "", "row 258 of part-4.parquet: the id '7' is already on row 8 of part-0.parquet"),
        (with_cell("id", 2501, 2500), "", "row 258 of part-4.parquet: the id '2500' is already on row 257"),
        (with_cell("id", 2501, ""), "", "row 258 of part-4.parquet"),
        (clicks().eval("w = 1 - 2 * (id == 1001)"), "columns: {weight: w}", "row 91 of part-2.parquet"),
    ],
)
def test_a_bad_row_is_named_by_file_and_row(project, frame, config, place):
    save(project.folder / "t", frame)
    assert f"t, {place}" in project.refusal(MODELS + config)
    assert f"t, {place}" in project.refusal(MODELS + config + CLUSTER)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda own: own[own.id != 1001],
            "a: it lacks at least 1 id of truth: '1001' (the first is on row 508 of part-1",
        ),
        (lambda own: shuffled(own).replace({"id": {5: 9999}}), "the id '9999' is not in truth"),
        (lambda own: own.iloc[:6], "it lacks at least"),
        (lambda own: shuffled(own.assign(y_true=clicks().y_true ^ (own.id == 77))), "the label of id '77' is"),
    ],
)
def test_tables_must_agree(project, change, said):
    assert said in project.refusal(apart(project, clicks(), change) + CLUSTER)


@pytest.mark.parametrize(
    ("column", "values", "advice"),
    [("split", ("train", "test"), "where: {split: test}"), ("model", "xy", "model: model")],
)
def test_a_column_that_differs_only_between_partitions_is_noticed(project, column, values, advice):
    for seed, each in enumerate(values):
        save(project.folder / f"t/{column}={each}", clicks(seed=seed).drop(columns="id"))
    refusal = project.refusal(MODELS + CLUSTER)
    assert advice in refusal
    assert refusal == project.refusal(MODELS)


def test_a_condition_that_no_partition_meets(project):
    save(project.folder / "t", clicks().assign(site="a"))
    assert "no row has 'b' in column 'site'" in project.refusal(MODELS + "where: {site: b}" + CLUSTER)


@pytest.mark.parametrize(
    ("config", "name"),
    [
        (MODELS + "columns: {group: id}", "`columns.group`"),
        (MODELS + "columns: {fold: id}", "`columns.fold`"),
        ("models: t\ncolumns: {model: id}", "`columns.model`"),
        (MODELS + "prevalence: 0.01", "`prevalence`"),
        (MODELS + "task: multilabel", "a multilabel task"),
        (MODELS + "metrics: [calibration_slope]", "the metric calibration_slope"),
        (MODELS + "gate: [{metric: ece, max: 0.1}]", "the metric ece"),
        (MODELS + "datasets: {x: {where: {id: 1}}, y: {where: {id: 2}}}", "several test sets"),
        ("models: {a: {runs: [t, u]}}", "`runs`"),
        ("models: {a: {path: t, validation: u}}", "`validation`"),
    ],
)
def test_a_setting_is_refused_by_name_before_any_file_is_opened(project, config, name):
    refusal = project.refusal(config + CLUSTER)
    assert name in refusal
    assert "cannot be used with `cluster`" in refusal


def test_test_sets_that_a_pattern_finds(project):
    for name in "xy":
        save(project.folder / f"t/{name}", clicks().rename(columns={"a": "score"}))
    assert "several test sets cannot be used" in project.refusal("models: {a: 't/{dataset}'}" + CLUSTER)


@pytest.mark.parametrize(
    ("change", "config", "said"),
    [
        (lambda own: own.assign(site="US"), "where: {site: us}", "holds both 'us' and 'US'"),
        (lambda own: own.assign(a=own.a + "%"), "", "column 'a' holds formatted text"),
        (lambda own: own.astype({"y_true": bool}), "", "cannot be read as Parquet"),
    ],
)
def test_one_part_that_is_written_another_way(project, change, config, said):
    save(project.folder / "t", clicks().astype({"a": str}).assign(site="us"), parts=40)
    change(pd.read_parquet(odd := project.folder / "t/part-13.parquet")).to_parquet(odd)
    assert said in project.refusal(MODELS + config + CLUSTER)
    project.refusal(MODELS + config)


def test_the_api_refuses_arrays_and_functions(project):
    with pytest.raises(InputError, match="already in memory"):
        compare([0, 1], {"a": [0.1, 0.9]}, cluster="local")
    config = project.write("config.yaml", MODELS + CLUSTER)
    with pytest.raises(InputError, match="the metric profit cannot be used"):
        run(config, metrics=[Metric("profit", np.dot, better="higher")])


def test_tables_need_ids_or_a_promise_of_order(project):
    for name in "ab":
        save(project.folder / name, clicks()[["y_true", name]].rename(columns={name: "score"}))
    assert "set `rows: position`" in project.refusal("models: [a, b]" + CLUSTER)
    assert project.results("models: [a, b]\nrows: position" + CLUSTER)["data"]["rows"] == 3000


def test_a_table_must_be_parquet(project):
    assert "a.csv: `cluster` reads only Parquet" in project.refusal("models: [a.csv]" + CLUSTER, {"a.csv": clicks()})


def test_the_limit_is_on_distinct_scores(project, monkeypatch):
    monkeypatch.setattr("reportgen.large.lumps.MAX_SCORES", 150)
    save(project.folder / "t", clicks())
    assert "different scores from 'a', which is the limit" in project.refusal(MODELS + CLUSTER)
    save(project.folder / "t", clicks(digits=2))
    assert project.results(MODELS + CLUSTER)["data"]["positives"] > 150


def test_without_dask_the_install_line_is_given(project, monkeypatch):
    monkeypatch.setattr("reportgen.large.cluster.find_spec", lambda name: None)
    save(project.folder / "t", clicks())
    assert "pip install '.[dask]'" in project.refusal(MODELS + CLUSTER)


def test_scores_that_cannot_fit_are_refused_once_they_are_counted(project, monkeypatch):
    monkeypatch.setattr("reportgen.large.counting.available_memory", lambda swap: 10_000)
    monkeypatch.setattr("reportgen.large.counting._ALWAYS_FITS", 0)
    save(project.folder / "t", frame := clicks())
    assert f"one class {frame.y_true.sum()} different scores" in project.refusal(MODELS + CLUSTER)
