"""What a test set says about one metric of one model, and how folds and repeated runs combine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats, dot, is_rounding_error
from reportgen.stats.metric import CaseT, Metric
from reportgen.stats.sample import Sample, Statistic, Undefined, small_sample_factor


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float = math.nan
    size: float = 0.0
    """The effective sample size."""
    variance: float | None = None
    """From sampling the test set. None where the metric has no gradient."""
    influence: Floats | None = None
    """Each unit's, kept for metrics that are compared in pairs."""
    trials: float | None = None
    """For a proportion, the effective size of its denominator."""
    shares: Sequence["Estimate"] = ()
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
    undefined: str | None = None
    """Why there is no value."""

    @property
    def df(self) -> float:
        """The degrees of freedom of the variance."""
        return (self.folds or self.size) - 1

    def minus(self, other: "Estimate") -> float:
        return 0.0 if is_rounding_error(self.value - other.value, self.value) else self.value - other.value


_OVERFLOW = Estimate(undefined="the numbers are too large or too small to compute with")


def estimate_metric(metric: Metric[CaseT], case: CaseT, *, paired: bool = False) -> Estimate:
    """`paired` keeps each unit's influence, which a paired test or a mean over runs needs."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            estimate = with_variance(metric.compute(case), case.sample, case.size, paired=paired or metric.heavy_tailed)
    except Undefined as reason:
        return Estimate(undefined=str(reason))
    except (OverflowError, ZeroDivisionError):
        return _OVERFLOW
    if not (metric.uneven or metric.heavy_tailed):
        return estimate
    return replace(estimate, uneven=True, skew=_skew(estimate) if metric.heavy_tailed else 0.0)


def _skew(estimate: Estimate) -> float:
    if estimate.influence is None or not estimate.variance:
        return 0.0
    scaled = estimate.influence / math.sqrt(estimate.variance)
    return dot(scaled, scaled * scaled)


def with_variance(statistic: Statistic, sample: Sample, size: float, *, paired: bool = False) -> Estimate:
    influence = variance = None
    if statistic.gradient is not None:
        influence = sample.influence(statistic) if paired else None
        variance = sample.variance(statistic, influence)
    value, trials = float(statistic.value), None
    if not math.isfinite(value + (variance or 0)):
        return _OVERFLOW
    if variance and is_rounding_error(math.sqrt(variance), value):
        variance = 0.0
    if statistic.denominator is not None:
        if variance and 0 < value < 1:
            trials = value * (1 - value) / variance * small_sample_factor(sample.units) ** 2
        else:
            trials = statistic.denominator()
    size = size if statistic.size is None else statistic.size
    grouped, weighted = sample.groups is not None, sample.weights is not None
    shares = [] if grouped else [with_variance(share, sample, size) for share in statistic.shares]
    return Estimate(value, size, variance, influence, trials, shares, grouped=grouped, uneven=weighted)


def over_folds(folds: Sequence[Estimate], pooled: Estimate, repeats: int) -> Estimate:
    """The mean over folds, with Nadeau and Bengio's variance, which allows for their overlapping training sets."""
    if pooled.undefined:
        return pooled
    if gaps := [fold.undefined for fold in folds if fold.undefined]:
        return Estimate(undefined=f"in {len(gaps)} of {len(folds)} folds, {gaps[0]}")
    values = np.array([fold.value for fold in folds])
    count, value = len(values), float(values.mean())
    mean = Estimate(value, pooled.size if pooled.grouped else pooled.size / repeats, folds=count, pooled=pooled.value)
    influence = (values - value) * math.sqrt((1 / count + 1 / (count / repeats - 1)) / (count - 1))
    return mean if pooled.variance is None else replace(mean, variance=dot(influence, influence), influence=influence)


def over_runs(runs: Sequence[Estimate]) -> Estimate:
    """The mean over runs, each estimated with `paired`. Their variance adds to the test set's."""
    first, values = next((run for run in runs if run.undefined), runs[0]), [run.value for run in runs]
    if first.undefined or len(runs) == 1:
        return first
    influences = [run.influence for run in runs if run.influence is not None]
    influence = sum(influences[1:], influences[0].astype(np.float64)) / len(runs) if influences else None
    pooled = [run.pooled for run in runs if run.pooled is not None]
    return Estimate(
        float(np.mean(values)),
        first.size,
        None if influence is None else dot(influence, influence),
        influence,
        folds=first.folds,
        pooled=float(np.mean(pooled)) if pooled else None,
        uneven=first.uneven,
        skew=float(np.mean([run.skew for run in runs])),
        runs=len(runs),
        run_variance=float(np.var(values, ddof=1)) / len(runs),
    )
