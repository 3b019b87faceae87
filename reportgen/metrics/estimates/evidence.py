"""What a test set says about one metric of one model, and how folds and repeated runs combine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.metrics.arrays import Floats, dot
from reportgen.metrics.estimates.metric import CaseT, Metric
from reportgen.metrics.estimates.sample import Estimate, Sample, Undefined, small_sample_factor


@dataclass(frozen=True, eq=False)
class Evidence:
    value: float
    size: float
    """Independent cases, the m of the methods page."""
    variance: float | None = None
    """From sampling the test set. None where the metric has no derivative."""
    influence: Floats | None = None
    """Each unit's, kept for metrics that are compared in pairs."""
    trials: float | None = None
    """For a proportion, the effective size of its denominator."""
    shares: Sequence["Finding"] = ()
    """For a mean of independent proportions, those."""
    grouped: bool = False
    folds: int = 0
    pooled: float | None = None
    runs: int = 1
    run_variance: float = 0.0
    """From training: the variance of the mean over runs."""
    uneven: bool = False
    """A few units may carry most of the variance, through their weights or the metric's nature."""
    skew: float = 0.0
    """Of the value over test sets, where the metric has a heavy tail."""

    @property
    def freedom(self) -> float:
        return (self.folds or self.size) - 1

    def minus(self, other: "Evidence") -> float:
        return 0.0 if is_rounding_error(self.value - other.value, self.value) else self.value - other.value


@dataclass(frozen=True)
class Missing:
    reason: str


Finding = Evidence | Missing

_OUT_OF_RANGE = Missing("the numbers are too large or too small to compute with")


def is_rounding_error(amount: float, beside: float) -> bool:
    """Whether an amount is only the rounding error of a value."""
    return abs(amount) <= 1e-13 * abs(beside)


def evaluate(metric: Metric[CaseT], case: CaseT, *, paired: bool = False) -> Finding:
    """`paired` keeps each unit's influence, which a paired test or a mean over runs needs."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            finding = assess(metric.compute(case), case.sample, case.size, paired=paired or metric.heavy_tailed)
    except Undefined as reason:
        return Missing(str(reason))
    except (OverflowError, ZeroDivisionError):
        return _OUT_OF_RANGE
    if isinstance(finding, Missing) or not (metric.uneven or metric.heavy_tailed):
        return finding
    return replace(finding, uneven=True, skew=_skew(finding) if metric.heavy_tailed else 0.0)


def _skew(evidence: Evidence) -> float:
    if evidence.influence is None or not evidence.variance:
        return 0.0
    scaled = evidence.influence / math.sqrt(evidence.variance)
    return dot(scaled, scaled * scaled)


def assess(estimate: Estimate, sample: Sample, size: float, *, paired: bool = False) -> Finding:
    influence = variance = None
    if estimate.slopes is not None:
        influence = sample.influence(estimate) if paired else None
        variance = sample.variance(estimate, influence)
    value, trials = float(estimate.value), None
    if not math.isfinite(value + (variance or 0)):
        return _OUT_OF_RANGE
    if variance and is_rounding_error(math.sqrt(variance), value):
        variance = 0.0
    if estimate.denominator is not None:
        if variance and 0 < value < 1:
            trials = value * (1 - value) / variance * small_sample_factor(sample.units) ** 2
        else:
            trials = estimate.denominator()
    size = size if estimate.size is None else estimate.size
    shares = [] if sample.groups is not None else [assess(share, sample, size) for share in estimate.shares]
    grouped, weighted = sample.groups is not None, sample.weights is not None
    return Evidence(value, size, variance, influence, trials, shares, grouped=grouped, uneven=weighted)


def over_folds(folds: Sequence[Finding], pooled: Finding, repeats: int) -> Finding:
    """The mean over folds, with Nadeau and Bengio's variance, which allows for their overlapping training sets."""
    if isinstance(pooled, Missing):
        return pooled
    if gaps := [fold for fold in folds if isinstance(fold, Missing)]:
        return Missing(f"in {len(gaps)} of {len(folds)} folds, {gaps[0].reason}")
    values = np.array([fold.value for fold in folds if isinstance(fold, Evidence)])
    count, value = len(values), float(values.mean())
    influence = (values - value) * math.sqrt((1 / count + 1 / (count / repeats - 1)) / (count - 1))
    size = pooled.size if pooled.grouped else pooled.size / repeats
    if pooled.variance is None:
        return Evidence(value, size, folds=count, pooled=pooled.value)
    return Evidence(
        value,
        size,
        dot(influence, influence),
        influence,
        folds=count,
        pooled=pooled.value,
    )


def over_runs(runs: Sequence[Finding]) -> Finding:
    """The mean over runs, each evaluated with `paired`. Their spread adds to the test set's variance."""
    if gaps := [run for run in runs if isinstance(run, Missing)]:
        return gaps[0]
    found = [run for run in runs if isinstance(run, Evidence)]
    first, values = found[0], [run.value for run in found]
    if len(found) == 1:
        return first
    influences = [run.influence for run in found if run.influence is not None]
    influence = sum(influences[1:], influences[0].astype(np.float64)) / len(found) if influences else None
    pooled = [run.pooled for run in found if run.pooled is not None]
    return Evidence(
        float(np.mean(values)),
        first.size,
        None if influence is None else dot(influence, influence),
        influence,
        folds=first.folds,
        pooled=float(np.mean(pooled)) if pooled else None,
        uneven=first.uneven,
        skew=float(np.mean([run.skew for run in found])),
        runs=len(found),
        run_variance=float(np.var(values, ddof=1)) / len(found),
    )
