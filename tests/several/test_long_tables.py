"""Long tables that could be misread."""

import pandas as pd
import pytest
from project import FRAME, codes

from reportgen import ReportgenError, compare

ROWS = FRAME.drop(columns="id")


def stacked(column, *values):
    return pd.concat([ROWS.assign(**{column: value}) for value in values])


def test_stacked_models_are_not_taken_for_one(project):
    assert "columns: {model: method}" in project.refusal("models: [all.csv]", {"all.csv": stacked("method", "a", "b")})
    assert list(project.results("models: [all.csv]\ncolumns: {model: method}")["models"]) == ["a", "b"]
    assert project.results("models: [all.csv]\ncolumns: {model: none}")["data"]["rows"] == 10
    assert project.results("models: [all.csv]", {"all.csv": stacked("model", "a", "b", "b")})["data"]["rows"] == 15


@pytest.mark.parametrize(
    ("setting", "noted"), [("", True), ("slices: [dataset]", False), ("columns: {dataset: none}", False)]
)
def test_pooling_a_column_of_test_sets_is_pointed_out(project, setting, noted):
    results = project.results(f"models: [all.csv]\n{setting}", {"all.csv": stacked("dataset", "x", "y")})
    assert (results["data"]["rows"], "test_sets_pooled" in codes(results)) == (10, noted)


def test_a_model_that_only_a_later_run_has_is_not_dropped(project):
    files = {"s1.csv": stacked("method", "a", "b"), "s2.csv": stacked("method", "a", "b", "c")}
    assert "s1.csv: there is no row where method is 'c'" in project.refusal(
        'models: "s{run}.csv"\ncolumns: {model: method}', files
    )


def test_two_spellings_of_a_test_set_are_refused(project):
    files = {"all.csv": stacked("site", "int", "Int ", "ext")}
    assert "both 'int' and 'Int'" in project.refusal("models: [all.csv]\ncolumns: {dataset: site}", files)


def test_an_array_of_groups_cannot_follow_rows_that_are_matched_by_id():
    frame = FRAME[["id", "y_score"]]
    with pytest.raises(ReportgenError, match="the order of 'group' cannot be known"):
        compare(None, {"a": frame}, task="scores", columns={"id": "id"}, group=[1, 1, 2, 2, 3])
