import json
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient
from project import CLEAN, binormal
from sklearn import metrics as sk

import reportgen
from reportgen import ReportgenError, compare, metrics

Y, A = binormal(1.5)
AUROC = sk.roc_auc_score(Y, A)


@pytest.mark.parametrize(
    "kind", [list, tuple, np.array, pd.Series, pl.Series, lambda values: pd.Series(values).convert_dtypes()]
)
def test_every_kind_of_sequence(kind):
    assert compare(kind(Y.tolist()), {"a": kind(A.tolist())}).to_frame().auroc.item() == pytest.approx(AUROC)


@pytest.mark.parametrize(
    "output",
    [np.c_[1 - A, A], A[:, None], pd.DataFrame({"1": A, "0": 1 - A}), pl.DataFrame({"y_score": A}), {"score": A}],
)
def test_every_shape_of_output(output):
    assert compare(Y == 1, {"a": output}).to_frame().auroc.item() == pytest.approx(AUROC)


def test_series_are_aligned_by_index():
    truth, scores = pd.Series(Y), pd.Series(A).sample(frac=1, random_state=0)
    assert compare(truth, {"a": scores}).to_frame().auroc.item() == pytest.approx(AUROC)
    with pytest.raises(ReportgenError, match="no index"):
        compare(truth, {"a": scores, "b": A})
    with pytest.raises(ReportgenError, match="lacks 400 ids"):
        compare(truth.set_axis(range(400, 800)), {"a": pd.Series(A)})
    with pytest.raises(ReportgenError, match="indexes differ"):
        metrics.auroc(truth, scores)


@pytest.mark.parametrize(
    ("models", "settings", "said"),
    [
        ({"a": A[1:]}, {}, "399 rows"),
        ({"a": np.where(Y, np.nan, A)}, {}, "position"),
        ({"a": np.ma.masked_greater(A, 0.9)}, {}, "is empty"),
        ({"a": "a.csv"}, {}, "Pass a list"),
        ({"a": None}, {}, "Pass a list"),
        ({"a": []}, {}, "no rows"),
        ([A], {}, "dict"),
        ({}, {}, "no value"),
        ({"a": A}, {"treshold": 0.3}, "Did you mean 'threshold'"),
        ({"a": {"runs": 5}}, {}, "not of a kind"),
        ({"a": A}, {"weight": [1, 2]}, "differ in length"),
    ],
)
def test_errors_are_of_one_type(models, settings, said):
    with pytest.raises(ReportgenError, match=said):
        compare(Y, models, **settings)


def test_run_does_as_the_command_does(project, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    expected = project.results("models: [a.csv]", {"a.csv": CLEAN}, "--set", "beta=2")
    report = reportgen.run(project.folder / "config.yaml", formats=["json"], beta=2)
    assert [str(path) for path in report.files] == ["output/config/results.json"]
    assert json.loads(report.files[0].read_text()) == expected


def test_a_report_gives_frames_and_figures_and_writes_nothing_unasked(project):
    report = compare(Y, {"weak": A**2 + np.cos(np.arange(400)), "a": A})
    assert list(report.to_frame().index) == ["a", "weak"]
    long = report.to_frame(intervals=True).set_index(["model", "metric"])
    assert long.low["a", "auroc"] < AUROC < long.high["a", "auroc"]
    legend = report.figures["roc"].axes[0].get_legend()
    assert [text.get_text().split()[0] for text in legend.get_texts()] == ["a", "weak"]
    assert list(project.folder.iterdir()) == []


def test_array_functions_agree_with_scikit_learn():
    scores, weights = A.round(2), np.arange(400) % 3
    assert metrics.aupr(Y, scores, weights=weights).value == pytest.approx(
        sk.average_precision_score(Y, scores, sample_weight=weights)
    )
    for own, theirs in zip(metrics.roc_curve(Y, scores), sk.roc_curve(Y, scores, drop_intermediate=False), strict=True):
        assert own == pytest.approx(theirs[1:])
    in_a_report = compare(Y, {"a": A}).results.models["a"].metrics
    assert [each.low for each in metrics.score_binary(Y, A).values()] == pytest.approx(
        [each.low for each in in_a_report.values()]
    )


def test_importing_is_light_and_no_global_setting_changes():
    script = """
import csv, gc, logging, sys, warnings
import reportgen, reportgen.metrics
reportgen.compare([0, 1], {"a": [0.1, 0.9]})
assert not {"matplotlib", "weasyprint"} & set(sys.modules)
import matplotlib, numpy
def settings():
    drawing = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    return drawing, numpy.geterr(), gc.get_threshold(), csv.field_size_limit(), logging.root.handlers[:]
before = settings()
report = reportgen.compare([0, 1], {"a": [0.1, 0.9]})
report.to_html(), report.figures
assert settings() == before and "matplotlib.pyplot" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.filterwarnings("ignore")  # The kernel's client leaves sockets for the collector.
def test_a_report_and_its_figures_show_themselves_in_a_notebook():
    cells = [
        "import reportgen\nreport = reportgen.compare([0, 1, 0, 1], {'a': [0.1, 0.9, 0.6, 0.4]})\nreport",
        "report.figures['roc']",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    report, figure = (cell.outputs[-1]["data"] for cell in NotebookClient(notebook, timeout=120).execute().cells)
    assert report["text/html"].startswith("<iframe")
    assert "a scores 0.750 on AUROC" in report["text/html"]
    assert "image/png" in figure


def test_frames_that_were_reordered_and_reindexed_are_caught():
    keys = np.arange(400) * 7
    shuffled = pd.DataFrame({"key": keys, "score": A}).sample(frac=1, random_state=0).reset_index(drop=True)
    with pytest.raises(ReportgenError, match="'key'"):
        compare(pd.DataFrame({"key": keys, "y_true": Y}), {"a": shuffled})


def test_slices_of_any_kind_and_name():
    slices = {"group": pl.Series(["u", "v"] * 200, dtype=pl.Categorical), "class": pd.cut(A, 3), "none": [None] * 400}
    results = compare(Y, {"a": A}, group=np.arange(400) // 2, slices=slices).results
    assert (results.data.groups, [len(each) for each in results.slices.values()]) == (200, [2, 3, 1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scores": np.ma.masked_array([0.1, 0.9, 0.5], [0, 0, 1])}, "masked"),
        ({"groups": ["a", None, "b"]}, "none missing"),
        ({"groups": [1, np.nan, 2]}, "none missing"),
        ({"threshold": np.nan}, "threshold"),
    ],
)
def test_the_metric_functions_refuse_gaps(arguments, cause):
    with pytest.raises(reportgen.ReportgenError, match=cause):
        reportgen.metrics.score_binary(**{"y_true": [0, 1, 1], "scores": [0.1, 0.9, 0.5]} | arguments)


def test_a_metric_may_be_typed_in_capitals():
    y, a = binormal(1)
    assert "precision-recall-negatives" in reportgen.compare(y, {"a": a}, metric="AUPR_NEGATIVE").figures


def test_validation_rows_that_no_rule_uses_get_a_note():
    (y, a), held_out = binormal(1), binormal(1, seed=1)
    for rule, noted in ((None, True), ("youden", False), (0.3, False)):
        notes = reportgen.compare(y, {"a": {"score": a, "validation": held_out}}, threshold=rule).results.notes
        assert ("unused_validation" in [note.code for note in notes]) == noted


def test_class_probabilities_cannot_point_downwards():
    y = np.arange(60) % 3
    distances = 0.45 - 0.35 * np.eye(3)[y]
    results = reportgen.compare(y, {"a": distances}, direction="lower").results
    assert results.models["a"].metrics["accuracy"].value == 1
    assert "raw_scores" not in [note.code for note in results.notes]
    with pytest.raises(reportgen.ReportgenError, match="Remove `direction`"):
        reportgen.compare(y, {"a": distances}, direction="lower", scale="probability")
