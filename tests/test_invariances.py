"""What must hold of every metric of every task. A new metric or task fails here until it is classified."""

import json
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax

from reportgen import ReportgenError, compare
from reportgen.config.schema import Config
from reportgen.tasks.start import task_class


@dataclass(frozen=True)
class Kind:
    reads: str
    """`ranks`, `decisions`, `probabilities`, `errors`, or `scores` if it depends on their scale, whatever that is."""
    better: str
    best: float | None
    """None if a perfect model has no value."""
    mirror: str | None = None
    """Binary: the metric that it becomes when the other class is called positive, if there is one."""
    units: int | None = None
    """Regression: the power of the truth's unit that it is in."""
    relative: bool = False
    """Regression: whether it depends on where the truth's zero is."""


RANKS, DECISIONS, LOSS = Kind("ranks", "higher", 1), Kind("decisions", "higher", 1), Kind("probabilities", "lower", 0)
METRICS = {
    "binary": {
        "auroc": replace(RANKS, mirror="auroc"),
        "aupr": replace(RANKS, mirror="aupr_negative"),
        "aupr_negative": replace(RANKS, mirror="aupr"),
        "partial_auroc": RANKS,
        "accuracy": replace(DECISIONS, mirror="accuracy"),
        "balanced_accuracy": replace(DECISIONS, mirror="balanced_accuracy"),
        "precision": replace(DECISIONS, mirror="npv"),
        "recall": replace(DECISIONS, mirror="specificity"),
        "specificity": replace(DECISIONS, mirror="recall"),
        "fpr": Kind("decisions", "lower", 0),
        "npv": replace(DECISIONS, mirror="precision"),
        "f1": DECISIONS,
        "fbeta": DECISIONS,
        "mcc": replace(DECISIONS, mirror="mcc"),
        "kappa": replace(DECISIONS, mirror="kappa"),
        "brier": replace(LOSS, mirror="brier"),
        "log_loss": replace(LOSS, mirror="log_loss"),
        "ece": replace(LOSS, mirror="ece"),
        "cost": Kind("decisions", "lower", 0, mirror="cost"),
        "recall@fpr=0.1": RANKS,
        "recall@specificity=0.8": replace(RANKS, mirror="specificity@recall=0.8"),
        "recall@precision=0.3": RANKS,
        "recall@top=40%": RANKS,
        "fpr@recall=0.8": Kind("ranks", "lower", 0),
        "specificity@recall=0.8": replace(RANKS, mirror="recall@specificity=0.8"),
        "precision@recall=0.8": RANKS,
        "precision@top=15%": RANKS,
        "ks": replace(RANKS, mirror="ks"),
        "gini": replace(RANKS, mirror="gini"),
        "lr_positive": Kind("decisions", "higher", None),
        "lr_negative": Kind("decisions", "lower", 0),
    },
    "multiclass": {
        "auroc": RANKS,
        "aupr": RANKS,
        "accuracy": DECISIONS,
        "balanced_accuracy": DECISIONS,
        "precision": DECISIONS,
        "recall": DECISIONS,
        "f1": DECISIONS,
        "fbeta": DECISIONS,
        "mcc": DECISIONS,
        "kappa": DECISIONS,
        "brier": LOSS,
        "log_loss": LOSS,
        "accuracy@top=2": DECISIONS,
        "auroc_micro": RANKS,
        "aupr_weighted": RANKS,
        "f1_micro": DECISIONS,
        "precision_weighted": DECISIONS,
    },
    "multilabel": {
        "auroc": RANKS,
        "aupr": RANKS,
        "precision": DECISIONS,
        "recall": DECISIONS,
        "f1": DECISIONS,
        "fbeta": DECISIONS,
        "balanced_accuracy": DECISIONS,
        "specificity": DECISIONS,
        "brier": LOSS,
        "log_loss": LOSS,
        "accuracy": DECISIONS,
        "aupr_micro": RANKS,
        "auroc_weighted": RANKS,
        "f1_micro": DECISIONS,
        "fbeta_weighted": DECISIONS,
        "brier_micro": LOSS,
    },
    "regression": {
        "rmse": Kind("errors", "lower", 0, units=1),
        "mae": Kind("errors", "lower", 0, units=1),
        "mape": Kind("errors", "lower", 0, units=0, relative=True),
        "wape": Kind("errors", "lower", 0, units=0, relative=True),
        "r2": Kind("errors", "higher", 1, units=0),
        "bias": Kind("errors", "nearer 0", 0, units=1),
        "max_error": Kind("errors", "lower", 0, units=1),
    },
    "scores": {"mean": Kind("scores", "higher", 1)},
    "segmentation": {
        "aupro": RANKS,
        "pixel_auroc": RANKS,
        "pixel_aupr": RANKS,
        "image_auroc": RANKS,
        "image_aupr": RANKS,
        "aupro@fpr=0.05": RANKS,
    },
}
WITHOUT_WEIGHTS = {"segmentation"}
WITHOUT_INTERVALS = {"ece", "max_error"}
WEIGHTED = [task for task in METRICS if task not in WITHOUT_WEIGHTS]
SCORED = [task for task, kinds in METRICS.items() if any(kind.reads == "ranks" for kind in kinds.values())]
EVERY_METRIC = [(task, key) for task, kinds in METRICS.items() for key in kinds]
ROWS = 240


@dataclass(frozen=True)
class Case:
    """A test set with a worse, a better and a perfect model. Rounding leaves their scores with ties."""

    task: str
    truth: object
    models: dict
    settings: dict = field(default_factory=dict)

    def report(self, **settings):
        truth = None if self.task == "scores" else self.truth
        always = task_class(self.task).catalogue(Config(models={"a": "a"}))
        named = [key for key in METRICS[self.task] if key not in always]
        return compare(truth, self.models, task=self.task, metrics=named, **self.settings | settings)

    def measure(self, **settings):
        """One row for each metric and model."""
        table = self.report(**settings).to_frame(intervals=True).set_index(["metric", "model"])
        return table[["value", "se", "low", "high"]].sort_index()

    def changed(self, truth=lambda same: same, outputs=None):
        models = {name: (outputs or truth)(own) for name, own in self.models.items()}
        return replace(self, truth=truth(self.truth), models=models)

    def take(self, rows):
        return self.changed(lambda values: values[rows])


def scored(rng, y, link):
    outputs = {
        name: link(rng.normal(size=y.shape) + skill * (y - 0.5)) for name, skill in (("worse", 0.4), ("better", 3))
    }
    # Scores of exactly 0 and 1 would be read as predicted labels.
    return outputs | {"perfect": y.astype(float).clip(2**-50, 1 - 2**-50)}


def probabilities(logits):
    """In steps of 1/64, and never 0.5, so that 1 − p is exact and on the threshold's other side."""
    return (np.floor(64 * expit(logits)) + 0.5) / 64


def binary(rng):
    y = (rng.random(ROWS) < 0.25).astype(int)
    return Case("binary", y, scored(rng, y, probabilities), {"beta": 2, "costs": {"fp": 1, "fn": 5}})


def multiclass(rng):
    y = rng.choice(3, ROWS, p=[0.5, 0.3, 0.2])
    models = scored(rng, np.eye(3)[y], lambda logits: softmax(logits.round(1) + np.arange(3) / 99, 1).round(9))
    return Case("multiclass", y, models, {"beta": 2})


def multilabel(rng):
    y = (rng.random((ROWS, 3)) < [0.5, 0.3, 0.2]).astype(int)
    return Case("multilabel", y, scored(rng, y, probabilities), {"beta": 2})


def regression(rng):
    y = rng.normal(5, 10, ROWS)
    return Case(
        "regression", y, {"worse": y + rng.normal(-3, 6, ROWS), "better": y + rng.normal(0.3, 1, ROWS), "perfect": y}
    )


def segmentation(rng):
    y = np.zeros((24, 12, 16), bool)
    for mask in y[:16]:
        for top, left, side in rng.integers([0, 0, 1], [9, 13, 4], (2, 3)):
            mask[top : top + side, left : left + side] = True
    return Case("segmentation", y, scored(rng, y, lambda logits: probabilities(logits / 2)))


def scores(rng):
    models = {"worse": rng.beta(2, 2, ROWS).round(2), "better": rng.beta(6, 2, ROWS).round(2), "perfect": np.ones(ROWS)}
    return Case("scores", np.zeros(ROWS), models)


CASES = {make.__name__: make for make in (binary, multiclass, multilabel, regression, segmentation, scores)}


@cache
def case_of(task):
    return CASES[task](np.random.default_rng(0))


@cache
def plain(task):
    return case_of(task).measure()


def reading(task, *what):
    return [key for key, kind in METRICS[task].items() if kind.reads in what]


def weights_for(task):
    return np.random.default_rng(1).integers(0, 4, len(case_of(task).truth))


def assert_same(found, expected):
    """Names the metrics and models that differ."""
    found, expected = (pd.DataFrame(each) for each in (found, expected))
    assert found.index.equals(expected.index)
    same = np.isclose(found, expected, rtol=1e-8, atol=1e-11, equal_nan=True).all(axis=1)
    assert same.all(), f"Found\n{found[~same]}\nbut expected\n{expected[~same]}"


def task_names(schema, node, inside=False):
    """Every value that the schema allows for a key named `task`."""
    if isinstance(node, list):
        return {name for each in node for name in task_names(schema, each, inside)}
    if not isinstance(node, dict):
        return set()
    if inside and "$ref" in node:
        return task_names(schema, schema["$defs"][node["$ref"].rpartition("/")[2]], inside)
    names = {*node.get("enum", []), node.get("const")} - {None} if inside else set()
    return names.union(*(task_names(schema, each, inside or key == "task") for key, each in node.items()))


def test_every_task_is_classified(project):
    assert project.command("schema") == 0
    schema = json.loads(project.out)
    tasks = task_names(schema, schema)
    unknown = sorted(tasks - (METRICS.keys() & CASES.keys()))
    assert not unknown, (
        f"For each of {unknown}, add its metrics to METRICS and a function that makes its data to CASES."
    )
    assert tasks == set(METRICS), "Remove the tasks that no longer exist from METRICS and CASES."


@pytest.mark.parametrize("task", METRICS)
def test_every_metric_is_classified_and_has_a_value(task):
    keys = set(plain(task).index.get_level_values("metric"))
    unknown = sorted(keys - set(METRICS[task]))
    assert not unknown, (
        f"Add {unknown} to METRICS[{task!r}], with a Kind: what it reads, its direction and its best value."
    )
    assert keys == set(METRICS[task]), f"Remove the metrics that no longer exist from METRICS[{task!r}]."
    missing = plain(task).value.isna()
    expected = [(key, "perfect") for key in sorted(keys) if METRICS[task][key].best is None]
    assert list(missing.index[missing]) == expected, (
        f"Set `best=None` where that is right, or give {task}() the settings that every metric needs."
    )


@pytest.mark.parametrize("task", METRICS)
def test_the_order_of_the_rows_changes_nothing(task):
    case = case_of(task)
    assert_same(case.take(np.random.default_rng(2).permutation(len(case.truth))).measure(), plain(task))


@pytest.mark.parametrize("task", METRICS)
def test_a_model_scores_the_same_without_its_rivals(task):
    case = case_of(task)
    alone = replace(case, models={"better": case.models["better"]}).measure()
    assert_same(alone, plain(task).loc[alone.index])


@pytest.mark.parametrize("task", WEIGHTED)
def test_whole_weights_give_the_values_of_repeated_rows(task):
    case, weights = case_of(task), weights_for(task)
    assert_same(case.measure(weight=weights).value, case.take(np.repeat(np.arange(ROWS), weights)).measure().value)


@pytest.mark.parametrize("factor", [1e-3, 0.7, 1e6])
@pytest.mark.parametrize("task", WEIGHTED)
def test_the_scale_of_the_weights_changes_nothing(task, factor):
    case, weights = case_of(task), weights_for(task) + np.random.default_rng(3).random(ROWS)
    assert_same(case.measure(weight=factor * weights), case.measure(weight=weights))


@pytest.mark.parametrize("task", WEIGHTED)
def test_equal_weights_are_no_weights(task):
    assert_same(case_of(task).measure(weight=np.full(ROWS, 4.0)), plain(task))


@pytest.mark.parametrize("task", sorted(WITHOUT_WEIGHTS))
def test_a_task_that_has_no_use_for_weights_refuses_them(task):
    with pytest.raises(ReportgenError, match="weight"):
        case_of(task).report(weight=weights_for(task))


@pytest.mark.parametrize("task", METRICS)
def test_a_doubled_test_set_keeps_the_values_and_shrinks_the_errors(task):
    case, once = case_of(task), plain(task)
    twice = case.take(np.tile(np.arange(len(case.truth)), 2)).measure()
    assert_same(twice.value, once.value)
    # The error of a point on a curve depends on the curve's slope near it, over a window that narrows.
    noisy = (once.se > 1e-9) & ~(once.index.get_level_values("metric").str.contains("@") & (task == "binary"))
    assert (twice.se / once.se)[noisy].to_numpy() == pytest.approx(0.5**0.5, rel=0.05)


def test_the_names_of_two_classes_change_nothing():
    case = case_of("binary")
    named = replace(case, truth=np.where(case.truth, "ant", "bee"))
    assert_same(named.measure(positive="ant"), plain("binary"))


def test_swapping_the_positive_class_turns_each_metric_into_its_mirror():
    flipped = case_of("binary").changed(outputs=lambda scores: 1 - scores)
    swapped, before = flipped.measure(positive=0, costs={"fp": 5, "fn": 1}), plain("binary")
    for key, kind in METRICS["binary"].items():
        if kind.mirror:
            assert_same(
                swapped.loc[[key], ["value", "se"]].rename({key: kind.mirror}),
                before.loc[[kind.mirror], ["value", "se"]],
            )
        else:
            assert not np.isclose(swapped.value[key, "worse"], before.value.xs("worse", level="model")).any(), (
                f"Give {key} its mirror."
            )


def test_the_names_and_order_of_several_classes_change_nothing():
    case, names, order = case_of("multiclass"), np.array(["yak", "ant", "elk"]), [2, 0, 1]
    renamed = case.changed(lambda y: names[y], lambda scores: scores[:, order])
    assert_same(renamed.measure(classes=names[order].tolist()), plain("multiclass"))


def test_the_names_and_order_of_labels_change_nothing():
    def named(values):
        return pd.DataFrame(values, columns=["yak", "ant", "elk"])

    renamed = case_of("multilabel").changed(named, lambda scores: named(scores)[["elk", "yak", "ant"]])
    assert_same(renamed.measure(), plain("multilabel"))


def test_turning_the_images_changes_nothing():
    turned = case_of("segmentation").changed(lambda images: np.rot90(images, axes=(1, 2)))
    assert_same(turned.measure(), plain("segmentation"))


@pytest.mark.parametrize("task", SCORED)
def test_a_rising_transform_of_the_scores_keeps_all_but_the_metrics_of_probabilities(task):
    def stretch(scores):
        return np.exp(3 * scores) - 4

    settings = (
        {"threshold": float(stretch(0.5))}
        if task in ("binary", "multilabel")
        else {"scale": "raw"}
        if task == "multiclass"
        else {}
    )
    stretched = case_of(task).changed(outputs=stretch).measure(**settings)
    kept = reading(task, "ranks", "decisions")
    assert_same(stretched.loc[kept], plain(task).loc[kept])
    assert stretched.loc[reading(task, "probabilities")].value.isna().all()


def test_logits_give_what_their_probabilities_give():
    kept = reading("binary", "ranks", "decisions", "probabilities")
    logits = case_of("binary").changed(outputs=logit).measure(scale="logit")
    assert_same(
        logits.loc[kept].drop("perfect", level="model"), plain("binary").loc[kept].drop("perfect", level="model")
    )


@pytest.mark.parametrize("factor", [1e-3, 1e6])
def test_a_regressions_unit_scales_only_the_metrics_that_are_in_it(factor):
    scaled = case_of("regression").changed(lambda values: factor * values).measure()
    for key, kind in METRICS["regression"].items():
        assert_same(scaled.loc[[key]] / factor**kind.units, plain("regression").loc[[key]])


def test_a_regressions_zero_moves_only_the_relative_metrics():
    shifted, before = case_of("regression").changed(lambda values: values + 273).measure(), plain("regression")
    for key, kind in METRICS["regression"].items():
        if kind.relative:
            assert 0 < shifted.value[key, "worse"] < before.value[key, "worse"] / 10
        else:
            assert_same(shifted.loc[[key]], before.loc[[key]])


def test_a_regressions_sign_turns_only_the_signed_metrics():
    negated = case_of("regression").changed(np.negative).measure().value
    for key, kind in METRICS["regression"].items():
        assert_same(negated[[key]] * (-1 if kind.better == "nearer 0" else 1), plain("regression").value[[key]])


@pytest.mark.parametrize(("task", "key"), EVERY_METRIC)
def test_a_perfect_model_gets_the_best_value(task, key):
    best = METRICS[task][key].best
    assert plain(task).value[key, "perfect"] == pytest.approx(np.nan if best is None else best, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize(("task", "key"), EVERY_METRIC)
def test_a_better_model_ranks_first_in_the_metrics_direction(task, key):
    better, values = METRICS[task][key].better, plain(task).value[key]
    merit = {"higher": values, "lower": -values, "nearer 0": -values.abs()}[better]
    assert merit.max() == merit.fillna(merit["better"])["perfect"] >= merit["better"] > merit["worse"]
    case = replace(case_of(task), models={name: case_of(task).models[name] for name in ("worse", "better")})
    if better == "nearer 0":
        with pytest.raises(ReportgenError, match=f"(?i){key}"):
            case.report(metric=key)
    else:
        assert case.report(metric=key).verdict.leader == "better"


@pytest.mark.parametrize(("task", "key"), EVERY_METRIC)
def test_an_interval_holds_its_value_and_stops_at_the_best(task, key):
    own, kind = plain(task).loc[key], METRICS[task][key]
    if key in WITHOUT_INTERVALS:
        assert own[["se", "low", "high"]].isna().all(axis=None)
    else:
        own = own.dropna(subset="value")
        assert ((own.low <= own.value) & (own.value <= own.high)).all()
        assert own.low["worse"] < own.high["worse"]
        assert kind.best is None or kind.better != "higher" or (own.high <= kind.best).all()
        assert kind.best is None or kind.better != "lower" or (own.low >= kind.best).all()


@pytest.mark.parametrize("task", METRICS)
def test_more_confidence_widens_every_interval_about_the_same_value(task):
    usual, wide = (
        table.xs("worse", level="model").dropna() for table in (plain(task), case_of(task).measure(confidence=0.99))
    )
    assert_same(wide[["value", "se"]], usual[["value", "se"]])
    assert (((wide.low < usual.low) | (usual.low == 0)) & ((usual.high < wide.high) | (usual.high == 1))).all()
