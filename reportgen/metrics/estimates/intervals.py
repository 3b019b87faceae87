"""Confidence intervals from evidence."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from scipy.special import expit, logit, ndtri, stdtrit

from reportgen.metrics.estimates.evidence import Evidence, Finding, Missing
from reportgen.metrics.estimates.metric import Metric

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
class Spread:
    """A variance and the degrees of freedom that it was estimated on."""

    variance: float
    freedom: float

    @property
    def se(self) -> float:
        return math.sqrt(self.variance)

    def margin(self, probability: float) -> float:
        return float(stdtrit(self.freedom, probability)) * self.se


def combine(spreads: Iterable[Spread]) -> Spread:
    """The sum of independent variances, on Satterthwaite's degrees of freedom."""
    parts = list(spreads)
    total = sum(part.variance for part in parts)
    if not total:
        return parts[0]
    return Spread(total, 1 / sum((part.variance / total) ** 2 / part.freedom for part in parts if part.variance))


def spread_of(evidence: Evidence) -> Spread | None:
    if evidence.variance is None or evidence.size < 2:
        return None
    return combine([Spread(evidence.variance, evidence.freedom), Spread(evidence.run_variance, evidence.runs - 1)])


def wilson(share: float, trials: float, quantile: float) -> tuple[float, float]:
    pull = quantile**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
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


def _allowance_for_skew(evidence: Evidence, spread: Spread, quantile: float) -> float:
    """How much further the interval reaches on the side of a heavy tail: a multiple of the Cornish–Fisher term.

    A test set understates the skew when it lacks the tail's rows, which is just when the allowance matters.
    """
    skew = evidence.skew * ((evidence.variance or 0) / spread.variance) ** 1.5 if spread.variance else 0.0
    return _SKEW_FACTOR * skew * (2 * quantile**2 + 1) / 6 * spread.se


def interval(finding: Finding, metric: Metric[Any], confidence: float) -> Value:
    if isinstance(finding, Missing):
        return Value(None, undefined=finding.reason)
    floor, ceiling = metric.range
    value, spread = min(max(finding.value, floor), ceiling), spread_of(finding)
    if spread is None:
        return Value(value, pooled=finding.pooled)
    upper_tail = (1 + confidence) / 2
    normal = float(ndtri(upper_tail))
    if finding.trials is not None:
        quantile = float(stdtrit(spread.freedom, upper_tail)) if finding.grouped else normal
        return Value(value, spread.se, *wilson(value, finding.trials, quantile))
    if finding.shares:
        return Value(
            value, spread.se, *_of_a_mean(value, [interval(each, metric, confidence) for each in finding.shares])
        )
    low, high = _within_range(value, spread.margin(upper_tail), floor, ceiling)
    further = _allowance_for_skew(finding, spread, normal)
    low, high = max(low + min(further, 0), floor), min(high + max(further, 0), ceiling)
    width = ceiling - floor
    if math.isfinite(width) and (finding.size < metric.widen_below or not spread.variance):
        least, most = wilson((value - floor) / width, finding.size, normal)
        low, high = min(low, floor + width * least), max(high, floor + width * most)
    return Value(value, spread.se, min(low, value), max(high, value), pooled=finding.pooled)
