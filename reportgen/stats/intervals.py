"""Confidence intervals from estimates."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from scipy.special import expit, logit, ndtri, stdtrit

from reportgen.arrays import Limits, is_rounding_error
from reportgen.errors import ReportgenError
from reportgen.stats.estimate import Estimate
from reportgen.stats.metric import Metric
from reportgen.stats.sample import WINDOW

_SKEW_FACTOR = 5
"""The least that covers 93% in simulation, on 300 errors from Student's t with 3 degrees of freedom."""


@dataclass(frozen=True)
class Value:
    """A metric's value, standard error and interval. Each is None where there is none."""

    value: float | None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    undefined: str | None = None
    """Why there is no value."""
    pooled: float | None = None
    """With folds, the value on all rows together."""


@dataclass(frozen=True)
class Variance:
    """With the degrees of freedom that it was estimated on."""

    value: float
    df: float

    @property
    def se(self) -> float:
        return math.sqrt(self.value)

    def margin(self, probability: float) -> float:
        return float(stdtrit(self.df, probability)) * self.se


def combine(variances: Iterable[Variance]) -> Variance:
    """The sum of independent variances, on Satterthwaite's degrees of freedom."""
    parts = list(variances)
    total = sum(part.value for part in parts)
    if not total:
        return parts[0]
    inverse = sum((part.value / total) ** 2 / part.df for part in parts if part.value)
    return Variance(total, 1 / inverse if inverse else math.inf)


def total_variance(estimate: Estimate) -> Variance | None:
    if estimate.variance is None or estimate.size < 2:
        return None
    return combine([Variance(estimate.variance, estimate.df), Variance(estimate.run_variance, estimate.run_df)])


def wilson(share: float, trials: float, quantile: float) -> tuple[float, float]:
    ratio = quantile**2 / trials
    centre = (share + ratio / 2) / (1 + ratio)
    margin = math.sqrt(ratio * share * (1 - share) + ratio**2 / 4) / (1 + ratio)
    return max(min(centre - margin, share), 0.0), min(max(centre + margin, share), 1.0)


def _within_range(value: float, margin: float, floor: float, ceiling: float) -> tuple[float, float]:
    """Value ± margin, taken on the scale that stretches the metric's range over the whole line."""
    if not margin or not floor < value < ceiling:
        return max(value - margin, floor), min(value + margin, ceiling)
    if math.isfinite(floor) and math.isfinite(ceiling):
        width = ceiling - floor
        share = (value - floor) / width
        step = margin / max(width * share * (1 - share), 1e-300)
        return floor + width * float(expit(logit(share) - step)), floor + width * float(expit(logit(share) + step))
    if math.isinf(floor) and math.isinf(ceiling):
        return value - margin, value + margin
    bound = floor if math.isfinite(floor) else ceiling
    factor = math.exp(min(margin / abs(value - bound), 50))
    ends = bound + (value - bound) / factor, bound + (value - bound) * factor
    return min(ends), max(ends)


def _of_a_mean(value: float, shares: list[Value]) -> tuple[float, float]:
    """Each share's own margins, added in squares (Newcombe). A share of 1 has no variance, but it has a margin."""
    below = math.hypot(*((share.value or 0) - (share.low or 0) for share in shares))
    above = math.hypot(*((share.high or 0) - (share.value or 0) for share in shares))
    return max(value - below / len(shares), 0.0), min(value + above / len(shares), 1.0)


def _allowance_for_skew(estimate: Estimate, variance: Variance, quantile: float) -> float:
    """How much further the interval reaches on the side of a heavy tail: a multiple of the Cornish–Fisher term.

    A test set understates the skew when it lacks the tail's rows, which is just when the allowance matters.
    """
    skew = estimate.skew * ((estimate.variance or 0) / variance.value) ** 1.5 if variance.value else 0.0
    return _SKEW_FACTOR * skew * (2 * quantile**2 + 1) / 6 * variance.se


def interval(estimate: Estimate, metric: Metric[Any], confidence: float) -> Value:
    if estimate.undefined:
        return Value(None, undefined=estimate.undefined)
    floor, ceiling = metric.range
    value, variance = min(max(estimate.value, floor), ceiling), total_variance(estimate)
    if not is_rounding_error(value - estimate.value, 1):
        raise ReportgenError(
            f"{metric.key} is {estimate.value:g}, outside its range of {floor:g} to {ceiling:g}. Fix the metric."
        )
    if variance is None or metric.biased:
        return Value(value, pooled=estimate.pooled)
    low, high = _ends(replace(estimate, value=value), variance, metric, confidence)
    below, above = (max(each, 0) * float(ndtri((1 + confidence) / 2)) / WINDOW for each in estimate.reach)
    low, high = max(min(low, value - below), floor), min(max(high, value + above), ceiling)
    return Value(value, variance.se, low, high, pooled=estimate.pooled)


def _ends(estimate: Estimate, variance: Variance, metric: Metric[Any], confidence: float) -> Limits:
    (floor, ceiling), upper_tail = metric.range, (1 + confidence) / 2
    normal = float(ndtri(upper_tail))
    if estimate.trials is not None:
        quantile = float(stdtrit(variance.df, upper_tail)) if estimate.effective_groups else normal
        return wilson(estimate.value, estimate.trials, quantile)
    if estimate.proportions:
        return _of_a_mean(estimate.value, [interval(each, metric, confidence) for each in estimate.proportions])
    margin = replace(variance, value=variance.value + estimate.hidden_variance).margin(upper_tail)
    corrected = min(max(estimate.value - max(estimate.bias, 0), floor), ceiling)
    low, high = (
        _within_range(corrected, margin, floor, ceiling)[0],
        _within_range(estimate.value, margin, floor, ceiling)[1],
    )
    further = _allowance_for_skew(estimate, variance, normal)
    low, high = max(low + min(further, 0), floor), min(high + max(further, 0), ceiling)
    width = ceiling - floor
    # A count of 0 has no variance, but Wilson's interval has a width.
    if estimate.value == floor and math.isinf(width):
        return low, max(high, floor + normal**2 * estimate.step)
    if math.isfinite(width) and (estimate.cases < metric.widen_below or not variance.value):
        least = wilson((corrected - floor) / width, estimate.cases, normal)[0]
        most = wilson((estimate.value - floor) / width, estimate.cases, normal)[1]
        return min(low, floor + width * least), max(high, floor + width * most)
    return low, high
