"""The metrics of one model, straight from arrays. This is the public face of the kernels."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reportgen.arrays import (
    WEIGHT_RULE,
    Floats,
    Ints,
    first_bad_weight,
    first_not_finite,
    indexes_agree,
)
from reportgen.config.metric_names import parse_metric
from reportgen.errors import InputError, suggest
from reportgen.kernels import areas, curves
from reportgen.kernels.confusion import count_confusion
from reportgen.kernels.ranking import Tally
from reportgen.kernels.scale import Scale, are_probabilities
from reportgen.stats.estimate import estimate_metric
from reportgen.stats.intervals import Value, interval
from reportgen.stats.metric import CaseT, Metric
from reportgen.stats.sample import Sample, Undefined
from reportgen.tasks.binary.metrics import DEFAULT_MAX_FPR, BinaryCase, binary_metrics
from reportgen.tasks.binary.named_metrics import named_metric
from reportgen.tasks.regression.metrics import REGRESSION_METRICS, RegressionCase
from reportgen.wording import quoted

__all__ = ["Value", "aupr", "auroc", "pr_curve", "roc_curve", "score_binary", "score_regression"]

_NEED_ONLY_THE_ORDER = frozenset(["auroc", "partial_auroc", "aupr", "aupr_negative"])


def _numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries. Fill them in, or leave those rows out of every array.")
    try:
        array = np.asarray(values)
        array = array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers. For other labels, use reportgen.compare.") from None
    if array.ndim != 1 or not len(array) or first_not_finite(array) is not None:
        raise InputError(f"{name} must hold one finite number a row.")
    return array


def _group_codes(groups: ArrayLike) -> Ints:
    try:
        names, codes = np.unique(np.asarray(groups), return_inverse=True)
        if not (np.ma.is_masked(groups) or (names != names).any()):
            return codes
    except (TypeError, ValueError):
        pass
    raise InputError("groups must hold one number or text a row, with none missing.")


def _rows(
    y_true: ArrayLike, output: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None
) -> tuple[NDArray[Any], Floats, Sample]:
    if not indexes_agree([y_true, output, weights, groups]):
        raise InputError("the Series' indexes differ. Align them, or use reportgen.compare, which does.")
    truth, values = _numbers("y_true", y_true), _numbers("the model's output", output)
    values = values.astype(np.result_type(values, np.float32), copy=False)
    mass = None if weights is None else _numbers("weights", weights).astype(np.float64)
    codes = None if groups is None else _group_codes(groups)
    if any(each is not None and each.shape != truth.shape for each in (values, mass, codes)):
        raise InputError("the arrays differ in length. Pass one entry a row in each.")
    sample = Sample(len(truth), mass, codes)
    if mass is not None and (first_bad_weight(mass) is not None or not mass.any()):
        raise InputError(f"weights must not be negative, nor all 0. {WEIGHT_RULE}")
    if mass is None or mass.all():
        return truth, values, sample
    kept = np.flatnonzero(mass)
    return truth[kept], values[kept], sample.take(kept)


def _binary(
    y_true: ArrayLike, scores: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None = None
) -> BinaryCase:
    truth, values, sample = _rows(y_true, scores, weights, groups)
    positive = truth == 1
    if np.count_nonzero(truth) != np.count_nonzero(positive):
        raise InputError("y_true must hold 0 and 1, or False and True. For other labels, use reportgen.compare.")
    return BinaryCase(positive, sample, values)


def _values(
    metrics: Mapping[str, Metric[CaseT]], keys: Iterable[str] | None, case: CaseT, confidence: float
) -> dict[str, Value]:
    if not 0 < confidence < 1:
        raise InputError("confidence must lie between 0 and 1, such as 0.95.")
    chosen = list(metrics if keys is None else [keys] if isinstance(keys, str) else keys)
    if unknown := [key for key in chosen if key not in metrics]:
        raise InputError(f"there is no metric {quoted(unknown[0])}. {suggest(unknown[0], metrics)}")
    return {key: interval(estimate_metric(metrics[key], case), metrics[key], confidence) for key in chosen}


def _named(key: str) -> Metric[BinaryCase] | None:
    try:
        return named_metric(parse_metric(str(key)))
    except ValueError as error:
        raise InputError(str(error)) from None


def score_binary(
    y_true: ArrayLike,
    scores: ArrayLike,
    keys: Iterable[str] | None = None,
    *,
    threshold: float | None = None,
    beta: float = 1.0,
    max_fpr: float = DEFAULT_MAX_FPR,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    confidence: float = 0.95,
) -> dict[str, Value]:
    """Some or all binary metrics, from one sort. Scores within 0 to 1 are probabilities, flagged from 0.5.

    >>> values = score_binary([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], ["recall", "precision"])
    >>> values["recall"].value, values["precision"].value
    (0.5, 1.0)
    >>> score_binary([0, 1], [-3, 8], ["brier"])["brier"].undefined
    'the scores are not probabilities'
    """
    if not (0 < max_fpr <= 1 and beta > 0):
        raise InputError("max_fpr must lie above 0 and up to 1, and beta above 0.")
    if threshold is not None and math.isnan(threshold):
        raise InputError("threshold must be a number.")
    case = _binary(y_true, scores, weights, groups)
    keys = None if keys is None else [keys] if isinstance(keys, str) else list(keys)
    if keys is None or not _NEED_ONLY_THE_ORDER.issuperset(keys):
        assert case.scores is not None
        scale = Scale("probability" if are_probabilities(case.scores) else "raw")
        cut = scale.even_odds if threshold is None else threshold
        matrix = None if cut is None else count_confusion(case.positive, case.scores >= cut, case.sample)
        case = BinaryCase(case.positive, case.sample, case.scores, scale, matrix)
    named = {key: metric for key in keys or () if (metric := _named(key))}
    return _values(binary_metrics(beta, max_fpr) | named, keys, case, confidence)


def auroc(
    y_true: ArrayLike,
    scores: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Value:
    """The area under the ROC curve, with DeLong's standard error.

    >>> area = auroc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> area.value, round(area.se, 3)
    (0.75, 0.354)
    """
    return score_binary(y_true, scores, ["auroc"], weights=weights, groups=groups, confidence=confidence)["auroc"]


def aupr(
    y_true: ArrayLike,
    scores: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Value:
    """The step-wise area under the precision–recall curve. A constant score earns the prevalence.

    >>> aupr([0, 0, 0, 1], [0.3, 0.3, 0.3, 0.3]).value
    0.25
    """
    return score_binary(y_true, scores, ["aupr"], weights=weights, groups=groups, confidence=confidence)["aupr"]


def _tally(y_true: ArrayLike, scores: ArrayLike, weights: ArrayLike | None) -> Tally:
    ranking = _binary(y_true, scores, weights).ranking
    tally = ranking.tally(ranking.new_score)
    try:
        areas.require_both_classes(tally)
    except Undefined as reason:
        raise InputError(f"there is no curve, since {reason}.") from None
    return tally


def roc_curve(
    y_true: ArrayLike, scores: ArrayLike, *, weights: ArrayLike | None = None
) -> tuple[Floats, Floats, Floats]:
    """The false and true positive rates at every distinct score, and those scores, from the highest.

    >>> [part.tolist() for part in roc_curve([0, 1, 1], [0.2, 0.2, 0.9])]
    [[0.0, 1.0], [0.5, 1.0], [0.9, 0.2]]
    """
    tally = _tally(y_true, scores, weights)
    curve = curves.roc(tally)
    return curve.x[1:], curve.y[1:], tally.thresholds


def pr_curve(
    y_true: ArrayLike, scores: ArrayLike, *, weights: ArrayLike | None = None
) -> tuple[Floats, Floats, Floats]:
    """The recall and precision at every distinct score, and those scores, from the highest.

    >>> [part.tolist() for part in pr_curve([0, 1, 0, 1], [0.2, 0.2, 0.2, 0.9])]
    [[0.5, 1.0], [1.0, 0.5], [0.9, 0.2]]
    """
    tally = _tally(y_true, scores, weights)
    curve = curves.precision_recall(tally)
    return curve.x[1:], curve.y[1:], tally.thresholds


def score_regression(
    y_true: ArrayLike,
    predictions: ArrayLike,
    keys: Iterable[str] | None = None,
    *,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    confidence: float = 0.95,
) -> dict[str, Value]:
    """Some or all regression metrics.

    >>> values = score_regression([0, 100], [20, 120])
    >>> values["rmse"].value, values["mape"].undefined
    (20.0, 'the truth is 0 in 1 row')
    """
    truth, predicted, sample = _rows(y_true, predictions, weights, groups)
    case = RegressionCase(truth.astype(np.float64, copy=False), predicted.astype(np.float64, copy=False), sample)
    return _values(REGRESSION_METRICS, keys, case, confidence)
