"""The multiclass and multilabel tasks."""

import numpy as np
import pandas as pd
import pytest
from project import codes, value
from scipy.special import expit, softmax
from sklearn import metrics as sk

from reportgen import ReportgenError, compare
from reportgen.kernels.scale import Scale
from reportgen.stats.sample import Sample
from reportgen.tasks.binary.metrics import binary_metrics
from reportgen.tasks.multiclass.metrics import MulticlassCase, multiclass_metrics


def draw(seed, rows=150, classes=4):
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    logits = np.round(rng.normal(size=(rows, classes)) + 1.5 * np.eye(classes)[y], seed % 3)
    return y, logits, rng.lognormal(size=rows)


def means(truth, marks, scores, **weights):
    return {
        "auroc": sk.roc_auc_score(truth, scores, **weights),
        "aupr": sk.average_precision_score(truth, scores, **weights),
        "precision": sk.precision_score(truth, marks, average="macro", **weights),
        "recall": sk.recall_score(truth, marks, average="macro", **weights),
        "f1": sk.f1_score(truth, marks, average="macro", **weights),
        "fbeta": sk.fbeta_score(truth, marks, beta=2, average="macro", **weights),
        "accuracy": sk.accuracy_score(truth, marks, **weights),
    }


@pytest.mark.parametrize("seed", range(4))
def test_multiclass_values_agree_with_scikit_learn(seed):
    y, logits, w = draw(seed)
    p, weights = softmax(logits, axis=1), {"sample_weight": w if seed % 2 else None}
    predicted = p.argmax(axis=1)
    expected = means(np.eye(4)[y], np.eye(4)[predicted], p, **weights) | {
        "balanced_accuracy": sk.balanced_accuracy_score(y, predicted, **weights),
        "mcc": sk.matthews_corrcoef(y, predicted, **weights),
        "kappa": sk.cohen_kappa_score(y, predicted, **weights),
        "brier": sk.brier_score_loss(y, p, **weights),
        "log_loss": sk.log_loss(y, p, **weights),
    }
    report = compare(y, {"a": logits}, scale="logit", beta=2, weight=weights["sample_weight"])
    assert report.to_frame().loc["a"].to_dict() == pytest.approx(expected, abs=1e-12)
    confusion = pd.DataFrame(report.results.models["a"].confusion).T
    assert confusion.to_numpy() == pytest.approx(sk.confusion_matrix(y, predicted, **weights))


@pytest.mark.parametrize("seed", range(4))
def test_multilabel_values_agree_with_scikit_learn(seed):
    _, logits, w = draw(seed)
    truth = np.random.default_rng(seed).random(logits.shape) < expit(logits)
    p, thresholds = expit(logits), {"0": 0.3, "2": 0.7}
    report = compare(truth, {"a": p}, task="multilabel", beta=2, weight=w, threshold=thresholds)
    expected = means(truth, p >= [0.3, 0.5, 0.7, 0.5], p, sample_weight=w)
    assert report.to_frame().loc["a", list(expected)].to_dict() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("key", multiclass_metrics(binary_metrics(2)))
def test_multiclass_gradients_are_derivatives_by_row_weight(key):
    y, logits, w = draw(1, rows=24, classes=3)
    p, binary = softmax(logits, axis=1), binary_metrics(2)

    def estimate(weights):
        case = MulticlassCase(
            y, p.argmax(axis=1), 3, Sample(24, weights, np.arange(24)), binary, p, Scale("probability")
        )
        return multiclass_metrics(binary)[key].compute(case)

    expected = [(estimate(w + step).value - estimate(w - step).value) / 2e-6 for step in np.eye(24) * 1e-6]
    assert estimate(w).row_gradient() == pytest.approx(expected, abs=1e-8)


def test_columns_meet_classes_by_name(project):
    scores = {"prob_10": [0.1, 0.1, 0.8], "prob_1": [0.8, 0.1, 0.1], "prob_2": [0.1, 0.8, 0.1]}
    results = project.results(files={"a.csv": {"y_true": [1, 2, 10]} | scores})
    assert (results["task"], value(results), value(results, "accuracy")) == ("multiclass", 1, 1)


def test_an_array_needs_its_classes_named():
    y, scores = ["dog", "cat", "ant"], np.eye(3) * 0.7 + 0.1
    with pytest.raises(ReportgenError, match="`classes: "):
        compare(y, {"a": scores})
    for truth in (y, [0, 1, 2], np.eye(3)):
        assert compare(truth, {"a": scores}, classes=y, task="multiclass").to_frame().accuracy.item() == 1


def test_a_class_with_no_rows_is_skipped_but_can_still_be_predicted(project):
    columns = {"label": ["cat", "cat", "dog"], "cat": [0.8, 0.3, 0.1], "dog": [0.1, 0.1, 0.8], "fox": [0.1, 0.6, 0.1]}
    results = project.results(files={"a.csv": columns})
    assert (value(results), value(results, "accuracy")) == (1, pytest.approx(2 / 3))
    assert results["models"]["a"]["classes"]["fox"]["metrics"]["auroc"]["value"] is None
    assert "empty_classes" in codes(results)


def test_a_class_that_is_never_predicted_counts_as_precision_zero():
    report = compare(["a", "b", "c", "c"], {"m": ["a", "c", "c", "c"]})
    assert report.to_frame().precision.item() == pytest.approx((1 + 0 + 2 / 3) / 3)
    assert report.verdict.metric == "balanced_accuracy"
    assert "never_predicted" in [note.code for note in report.results.notes]


@pytest.mark.parametrize(
    ("truth", "predicted", "said"),
    [
        (["cat", "Cat", "dog", "fox"], ["cat", "cat", "dog", "fox"], "one class or two"),
        (list("abcc"), [0, 1, 2, 2], "same names"),
    ],
)
def test_labels_that_may_not_line_up_are_refused(truth, predicted, said):
    with pytest.raises(ReportgenError, match=said):
        compare(truth, {"a": predicted}, task="multiclass")


def test_multilabel_columns_named_after_the_labels_are_not_scored_against_themselves(project):
    truth = {"x": [1, 0, 1, 0], "target": [0, 0, 1, 1]}
    files = {"t.csv": truth, "a.csv": truth | {"prob_target": [0.1, 0.6, 0.5, 0.9], "prob_x": [0.9, 0.1, 0.8, 0.2]}}
    for config in ("", "truth: t.csv"):
        assert value(project.results(f"task: multilabel\nmodels: [a.csv]\n{config}", files)) == (1 + 0.75) / 2


def test_many_classes_keep_the_report_short_and_the_results_whole():
    y, logits, _ = draw(2, rows=1200, classes=300)
    report = compare(y, {"a": logits, "b": logits[:, ::-1] + logits}, scale="logit")
    assert len(report.results.models["a"].classes) == 300
    assert report.to_html().count("<tr") < 120
