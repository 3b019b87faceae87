import numpy as np
import pandas as pd
import pytest
from project import CLEAN, CLEAN_AUROC, FRAME, binormal, codes, value

TWO = "models: {a: a.csv, b: b.csv}"


@pytest.mark.parametrize(
    "ids",
    [
        list("abcde"),
        [5, 3, 1, 2, 4],
        ["007", "7", "07", "0", "-0"],
        [2**53 + n for n in range(5)],
        [10**25 + n for n in range(5)],
    ],
    ids=["text", "integers", "zeros", "beyond doubles", "beyond 64 bits"],
)
def test_rows_are_joined_by_id(project, ids):
    frame = FRAME.assign(id=ids)
    files = {"t.csv": frame[["id", "y_true"]].to_csv(index=False) + ",\n", "a.csv": frame[["id", "y_score"]][::-1]}
    assert value(project.results("truth: t.csv\nmodels: {a: a.csv}", files)) == pytest.approx(CLEAN_AUROC)


def test_an_id_is_the_same_in_every_format(project):
    frame = FRAME.assign(id=np.arange(5) * 10)
    frame[::-1].to_parquet("b.parquet")
    results = project.results("models: [a.csv, b.parquet]", {"a.csv": frame.astype({"id": float})})
    assert value(results, model="b") == pytest.approx(CLEAN_AUROC)


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (FRAME.drop(3), ["b.csv", "'k4'", "line 5", "rows: common"]),
        (CLEAN + "k9,1,0.2\n", ["b.csv, line 7", "'k9'"]),
        (CLEAN.replace("k5", "k2"), ["b.csv, line 6", "'k2'", "line 3"]),
        (FRAME.assign(y_true=[0, 1, 1, 1, 0])[::-1], ["b.csv, line 4", "'k3'", "labels: first"]),
        (FRAME.drop(columns="id"), ["b.csv", "no id column"]),
        (CLEAN.replace("k3", " "), ["b.csv, line 4", "empty"]),
    ],
    ids=["missing", "extra", "repeated", "labels disagree", "no id", "blank id"],
)
def test_files_of_different_rows_are_refused(project, second, said):
    error = project.refusal(TWO, {"a.csv": CLEAN, "b.csv": second})
    assert [text for text in said if text not in error] == []


def test_position_is_not_trusted_against_a_shared_key(project):
    keyed = FRAME.rename(columns={"id": "user_id"})
    scores = keyed[["user_id", "y_score"]]
    assert "id: user_id" in project.refusal(TWO, {"a.csv": keyed, "b.csv": scores[::-1]})
    assert "id: user_id" in project.refusal(TWO, {"b.csv": scores[::-1].replace("k1", "k9")})
    assert "unnamed index" in project.refusal(
        TWO, {"a.csv": FRAME.iloc[:, 1:].to_csv(), "b.csv": FRAME[["y_score"]][::-1].to_csv()}
    )
    assert "4 rows" in project.refusal(TWO, {"a.csv": keyed, "b.csv": scores[1:]})
    results = project.results(TWO + "\nrows: position", {"b.csv": scores.assign(user_id=list(keyed.user_id[::-1]))})
    assert value(results, model="b") == pytest.approx(CLEAN_AUROC)


def test_common_rows_say_what_each_model_lost(project):
    files = {"a.csv": CLEAN + "k6,1,0.01\nk7,1,0.02\n", "b.csv": CLEAN + "k8,0,0.9\n"}
    results = project.results(TWO + "\nrows: common", files, formats="json,html")
    assert (value(results), value(results, model="b")) == pytest.approx((CLEAN_AUROC, CLEAN_AUROC))
    first_page = (project.folder / "out/report.html").read_text().partition('<div class="details')[0]
    assert "2 from a; 1 from b" in first_page


def test_a_clipped_truth_cannot_flatter_its_own_model(project):
    files = {
        "a.csv": {"target": [5.0, 7.5], "prediction": [6.0, 7.0]},
        "b.csv": {"target": [6.3, 7.5], "prediction": [6.3, 7.5]},
    }
    assert "'6.3', but '5.0'" in project.refusal(TWO + "\ntask: regression", files)
    results = project.results(TWO + "\ntask: regression\nlabels: first")
    assert value(results, "mae", "b") == pytest.approx(0.65)
    assert codes(results)[0] == "labels_disagree"


@pytest.mark.parametrize(
    ("truth", "model", "said"),
    [
        ('y_true\n""\n2.5\n3.5\n', 'y_pred\n1.5\n2.5\n""\n', "rows would slip"),
        ("y_true\n1.5\n2.5\n3.5\n", ",y_pred\n2,3.5\n0,1.5\n1,2.5\n", "shuffled"),
        ("shop,week,y_true\na,1,1.5\na,2,2.5\nb,1,3.5\n", "shop,week,y_pred\nb,1,3.5\na,1,1.5\na,2,2.5\n", "'shop'"),
        ("UserId,y_true\n1,1.5\n2,2.5\n3,3.5\n", "user_id,y_pred\n3,3.5\n1,1.5\n2,2.5\n", "'user_id'"),
        ("user_id,y_true\n1,1.5\n2,2.5\n3,3.5\n", "user_id,y_pred\n7,3.5\n8,1.5\n9,2.5\n", "'user_id'"),
    ],
    ids=["empty values", "a lone shuffled index", "a key of two columns", "a key spelt two ways", "other cases"],
)
def test_other_signs_that_positions_do_not_match(project, truth, model, said):
    assert said in project.refusal("truth: t.csv\nmodels: [a.csv]\ntask: regression", {"t.csv": truth, "a.csv": model})


def test_dates_and_a_range_index_are_ids_in_any_format(project):
    for ids in (pd.date_range("2024-01-01", periods=5, name="id"), pd.RangeIndex(10, 15, name="id")):
        frame = FRAME.drop(columns="id").set_axis(ids)
        frame[["y_true"]].to_parquet("t.parquet")
        results = project.results("truth: t.parquet\nmodels: [a.csv]", {"a.csv": frame[["y_score"]][::-1].to_csv()})
        assert value(results) == pytest.approx(CLEAN_AUROC)


def test_ids_that_count_up_keep_every_digit(project):
    y, scores = binormal(1, rows=100)
    frame = pd.DataFrame({"id": 2**53 + 3 * np.arange(100), "y_true": y, "y_score": scores})
    results = project.results(TWO, {"a.csv": frame, "b.csv": frame[::-1]})
    assert value(results, model="b") == value(results)


@pytest.mark.parametrize("name", ["b.xlsx", "b.parquet"])
def test_fractional_ids_match_their_text(project, name):
    frame = FRAME.assign(id=[20240101000.5, 20240101001.5, 1e-05, 0.25, 7.0])
    getattr(frame[::-1], "to_excel" if name.endswith("xlsx") else "to_parquet")(project.folder / name, index=False)
    results = project.results(f"models: {{a: a.csv, b: {name}}}", {"a.csv": frame})
    assert value(results, model="b") == pytest.approx(CLEAN_AUROC)
