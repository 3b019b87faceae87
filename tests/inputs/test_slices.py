"""How a column is cut into slices."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from project import binormal

from reportgen import ReportgenError, compare, run

Y, A = binormal(2, rows=120)
DAYS = pd.Series(pd.date_range("2025-12-20 23:30", periods=120, freq="D")).sample(frac=1, random_state=0)
DAYS = DAYS.reset_index(drop=True)
FRAME = pd.DataFrame({"y_true": Y, "y_score": A, "sex": ["F", "M"] * 60, "day": DAYS, "age": np.arange(120)})


def sizes(given, rows=120):
    slices = compare(Y[:rows], {"a": A[:rows]}, slices={"by": given}).results.slices["by"]
    return [(name, each.rows) for name, each in slices.items()]


def counted(names):
    return sorted(names.value_counts().items())


MONTHS = counted(DAYS.dt.strftime("%Y-%m"))


@pytest.mark.parametrize(("period", "form"), [("day", "%F"), ("week", "%G-W%V"), ("month", "%Y-%m"), ("year", "%Y")])
def test_dates_go_by_the_period_in_order(period, form):
    assert sizes((DAYS, period)) == counted(DAYS.dt.strftime(form))


@pytest.mark.parametrize("form", ["%F", "%FT%T-08:00", "%F %T.%fZ", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y %R", "%d.%m.%Y"])
def test_text_keeps_the_date_that_it_is_written_with(form):
    assert sizes(DAYS.dt.strftime(form)) == MONTHS


def test_typed_dates_keep_the_date_of_their_own_zone():
    zoned = DAYS.dt.tz_localize("America/Los_Angeles")
    for dates in (zoned, DAYS.dt.date, DAYS.to_numpy(), pa.array(DAYS.dt.date).cast(pa.date64())):
        assert sizes(dates) == MONTHS
    assert sizes(zoned.dt.tz_convert("UTC")) == counted((DAYS + pd.Timedelta(days=1)).dt.strftime("%Y-%m"))
    assert sizes((DAYS.dt.strftime("%Y%m%d").astype(int), "month")) == MONTHS
    assert sizes([pd.Timestamp("1969-12-31 23:00")] * 120) == [("1969-12-31", 120)]


@pytest.mark.parametrize(
    ("step", "first"), [("h", "2026-01-05"), ("8h", "2026-W02"), ("3D", "2026-01"), ("30D", "2026")]
)
def test_the_period_follows_the_span(step, first):
    assert sizes(pd.date_range("2026-01-05", periods=120, freq=step))[0][0] == first


def test_missing_dates_come_last():
    for dates in (DAYS.where(DAYS.index > 4), DAYS.dt.strftime("%F").where(DAYS.index > 4, "NA")):
        assert sizes(dates) == [*counted(DAYS[5:].dt.strftime("%Y-%m")), ("(missing)", 5)]
    assert sizes((DAYS.where(DAYS.index < 0), "month")) == [("(missing)", 120)]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (["01/02/2026", "03/04/2026"] * 60, "ambiguous which part is the day"),
        (["13/02/2026", "03/14/2026"] * 60, "ambiguous which part is the day"),
        (["13/02/26", "14/02/26"] * 60, "ambiguous which part is the day"),
        (["2026-02-28", "2026-02-30"] * 60, "position 1.*no day of the calendar"),
        ([*DAYS[1:].dt.strftime("%F"), "soon"], "position 119.*'soon', which is not a date"),
        ((np.arange(120), "month"), "not a date"),
        ((FRAME.sex, [1]), "more than numbers"),
        ((FRAME.age, [65, 18]), "rise"),
        ((FRAME.age, [1, "2026-01-01"]), "all numbers or all dates"),
        ((FRAME.age, [np.inf]), "not a finite number"),
        ((FRAME.age, []), "0 edges"),
        ((DAYS, "monthly"), "Did you mean 'month'"),
    ],
)
def test_what_cannot_be_cut_is_refused(given, said):
    with pytest.raises(ReportgenError, match=said):
        sizes(given)


def test_a_few_names_that_are_not_all_dates_stay_names():
    assert sizes(["2026-01-05", "pilot"] * 60) == [("2026-01-05", 60), ("pilot", 60)]
    assert sizes((["01/02/2026", "03/04/2026"] * 60, "each")) == [("01/02/2026", 60), ("03/04/2026", 60)]


def test_each_edge_starts_a_slice():
    ages = np.append(np.arange(119), np.nan)
    expected = [("under 18", 18), ("18 to under 65.5", 48), ("65.5 and over", 53), ("(missing)", 1)]
    assert sizes((ages, [18, 65.5])) == expected
    assert sizes((np.float32([0.6, 0.7] * 60), [0.7])) == [("under 0.7", 60), ("0.7 and over", 60)]
    expected = [("before 2026-01-01", 12), ("2026-01-01 to 2026-01-31", 31), ("from 2026-02-01", 77)]
    assert sizes((DAYS, ["2026-01-01", pd.Timestamp("2026-02-01")])) == expected


def test_each_gives_every_value_its_slice_up_to_a_limit():
    assert sizes((np.arange(120) % 40, "each")) == [(str(value), 3) for value in range(40)]
    y, a = binormal(2, rows=1001)
    for given in ((np.arange(1001), "each"), (pd.date_range("2020", periods=1001), "day")):
        with pytest.raises(ReportgenError, match="1,001 slices, and the limit is 1,000"):
            compare(y, {"a": a}, slices={"by": given})


def test_numbers_are_in_numeric_order_beside_gaps():
    names = [name for name, _ in sizes([0.25, -1, None, -10, 0, -5] * 20)]
    assert names == ["-10", "-5", "-1", "0", "0.25", "(missing)"]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("[sex, day]", ["sex", "day"]),
        ("sex, day", ["sex", "day"]),
        ("[sex, {day: month}]", {"sex": "auto", "day": "month"}),
        ("{sex, day: month}", {"sex": "auto", "day": "month"}),
        ("{sex: auto, day: month, age: [18]}", {"sex": "auto", "day": "month", "age": [18]}),
    ],
)
def test_every_form_of_the_key(project, written, stored):
    results = project.results(f"models: [a.csv]\nslices: {written}", {"a.csv": FRAME})
    assert (results["provenance"]["config"]["slices"], list(results["slices"])) == (stored, list(stored))
    assert [(name, each["rows"]) for name, each in results["slices"]["day"].items()] == MONTHS


def test_a_column_is_cut_in_one_way(project):
    assert "cut in two ways" in project.refusal("models: [a.csv]\nslices: [day, {day: week}]", {"a.csv": FRAME})


def test_python_takes_the_key_as_a_config_does(project):
    slices = {"sex": None, "day": ["2026-01-01"], "age": (18, 65)}
    project.write("a.csv", FRAME)
    truth = FRAME.drop(columns="y_score")
    for report in (run("a.csv", slices=slices, formats="json"), compare(truth, {"a": A}, slices=slices)):
        results = json.loads(report.results.to_json())
        assert [len(each) for each in results["slices"].values()] == [2, 2, 3]
        assert results["provenance"]["config"]["slices"] == {"sex": "auto", "day": ["2026-01-01"], "age": [18, 65]}
