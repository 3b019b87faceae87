"""Each class's difference from the reference model."""

import numpy as np
import pytest
from reading import Page
from scipy.special import expit, softmax
from sklearn import metrics as sk

from reportgen import compare


def multiclass(classes, rows, seed=0):
    rng = np.random.default_rng(seed)
    y, shared = rng.permutation(rows) % classes, rng.normal(size=(rows, classes))
    signal = {"a": np.full(rows, 3.0), "b": np.where(y == 1, 0.5, 3.0)}
    noisy = {name: shared + rng.normal(size=shared.shape) / 2 for name in signal}
    return y, {name: softmax(noisy[name] + np.eye(classes)[y] * own[:, None], axis=1) for name, own in signal.items()}


def as_binary(key, y, a, b, **settings):
    report = compare(y, {"b": b, "a": a}, metric=key, **settings)
    return next(pair for pair in report.results.comparisons if pair.metric == key)


@pytest.mark.parametrize("design", [{}, {"weight": np.arange(600) % 4 + 1}, {"group": np.arange(600) // 4}])
def test_a_class_is_compared_as_a_binary_task_would_be(design):
    y, models = multiclass(3, 600)
    results = compare(y, models, **design).results
    assert not results.models["a"].classes["0"].differences
    for place, own in enumerate(results.models["b"].classes.values()):
        scores = [each[:, place] for each in models.values()]
        flags = [each.argmax(axis=1) == place for each in models.values()]
        for key, outputs, reference in (("auroc", scores, sk.roc_auc_score), ("f1", flags, sk.f1_score)):
            found, expected = own.differences[key], as_binary(key, y == place, *outputs, **design)
            a, b = (reference(y == place, each, sample_weight=design.get("weight")) for each in outputs)
            assert (found.a, found.b, found.difference) == ("b", "a", pytest.approx(b - a))
            assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=found.se / 20)


def test_labels_take_their_own_thresholds_and_known_rows():
    rng = np.random.default_rng(0)
    y = (rng.random((500, 3)) < 0.3).astype(int)
    models = {name: expit(rng.normal(size=y.shape) + shift * (y - 0.5)) for name, shift in (("a", 1), ("b", 2))}
    y[:100, 2], thresholds = -1, {"0": 0.5, "1": 0.3, "2": 0.7}
    results = compare(y, models, task="multilabel", ignore=[-1], threshold=thresholds, baseline="a").results
    for place, (name, threshold) in enumerate(thresholds.items()):
        known, found = y[:, place] >= 0, results.models["b"].classes[name].differences
        for key in ("auroc", "f1"):
            expected = as_binary(
                key, y[known, place], *(each[known, place] for each in models.values()), threshold=threshold
            )
            assert found[key].difference == pytest.approx(expected.difference)
            assert found[key].se == pytest.approx(expected.se, rel=0.01)


def test_the_chart_fills_only_the_dots_that_stay_clear():
    report = compare(*multiclass(5, 1000))
    (chart,) = Page(report.to_html()).bars("Results by class")
    label = "AUROC minus that of a"
    assert list(chart.axes) == [label, "F1 minus that of a"]
    for name, own in report.results.models["b"].classes.items():
        pair, (figure,) = own.differences["auroc"], chart.figures(name, label)
        assert figure.numbers == [pair.difference, pair.low, pair.high]
        assert chart.drawn(name, label)["b"][::3] == (pytest.approx(pair.difference, abs=0.002), pair.p_holm < 0.05)
    assert chart.drawn("1", label)["b"][3]


def test_of_many_classes_the_listed_ones_have_areas_that_allow_for_all():
    report = compare(*multiclass(60, 3000))
    classes, (chart,) = report.results.models["b"].classes, Page(report.to_html()).bars("Results by class")
    for key in ("auroc", "f1"):
        assert {name for name, own in classes.items() if key in own.differences} == set(chart.rows)
    pair = classes["1"].differences["auroc"]
    assert (len(chart.rows), pair.p_holm / pair.p) == (20, pytest.approx(60))


def test_every_class_is_compared_on_a_named_metric_of_the_counts():
    classes = compare(*multiclass(60, 3000), metrics=["f1"]).results.models["b"].classes
    assert all("f1" in own.differences for own in classes.values())


def test_a_large_test_set_is_sorted_again_only_for_a_named_metric(monkeypatch):
    monkeypatch.setattr("reportgen.tasks.by_class.task._MOST_SCORES", 1000)
    y, models = multiclass(3, 600)
    (chart,) = Page(compare(y, models).to_html()).bars("Results by class")
    assert (list(chart.axes), "AUROC is compared only if" in chart.caption) == (["F1 minus that of a"], True)
    assert "auroc" in compare(y, models, metric="auroc").results.models["b"].classes["0"].differences
