"""What a test set says about one metric of one model, and how folds and repeated runs combine."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Limits, dot, is_rounding_error
from reportgen.stats.metric import CaseT, Metric
from reportgen.stats.sample import Sample, Statistic, Undefined, small_sample_factor

if TYPE_CHECKING:
    from reportgen.stats.units import PairTest


@dataclass(frozen=True, eq=False)
class Estimate:
    """The fields that it shares with `Statistic` and `Metric` are described there."""

    value: float = math.nan
    size: float = 0.0
    """The effective sample size."""
    variance: float | None = None
    """From sampling the test set. None where the metric has no gradient."""
    influence: Floats | None = None
    """Each unit's, kept for metrics that are compared in pairs."""
    offset: Floats | None = None
    """Each unit's, beside its influence."""
    basis: Callable[[], NDArray[Any]] | None = None
    """Gives each unit's. None where the influences are those of folds or resamples, and not of independent units."""
    fixed_basis: bool = False
    """Units outside the basis take no share of it, since the offsets were shared out without them."""
    against: Mapping[str, "PairTest"] | None = None
    """By rival, where the influences are too many to keep. `influence` is then at most a sketch of them."""
    hidden_variance: float = 0.0
    """What its interval adds to the variance, for the offsets and for large groups."""
    step: float = 0.0
    bias: float = 0.0
    reach: Limits = (0.0, 0.0)
    width: float = math.inf
    """Of the metric's range, which no difference can exceed."""
    root: bool = False
    trials: float | None = None
    """For a proportion, the effective size of its denominator."""
    proportions: Sequence["Estimate"] = ()
    """For a mean of independent proportions, those."""
    effective_groups: float | None = None
    cases: float = 0.0
    """The effective sample size, or with few groups, what their rows amount to."""
    folds: int = 0
    most_df: float = math.inf
    """A bound on the degrees of freedom, as from few resamples."""
    pooled: float | None = None
    runs: int = 1
    by_run: Sequence[float] = ()
    """The values, if there are several."""
    run_variance: float = 0.0
    """From training: the variance of the mean over runs."""
    run_df: int = 0
    skew: float = 0.0
    """Of the value over test sets, where the metric has a heavy tail."""
    undefined: str | None = None
    """Why there is no value."""

    @property
    def df(self) -> float:
        """The degrees of freedom of the variance."""
        return min((self.folds or min(self.size, max(self.effective_groups or math.inf, 2))) - 1, self.most_df)

    def minus(self, other: "Estimate") -> float:
        return 0.0 if is_rounding_error(self.value - other.value, self.value) else self.value - other.value

    def without_units(self) -> "Estimate":
        return replace(self, influence=None, offset=None, basis=None, against=None)


_MANY_GROUPS = 100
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
    return replace(
        estimate,
        width=metric.range[1] - metric.range[0],
        root=metric.root,
        skew=_skew(estimate, case.sample) if metric.heavy_tailed else 0.0,
    )


def _skew(estimate: Estimate, sample: Sample) -> float:
    if estimate.influence is None or not estimate.variance:
        return 0.0
    scaled = estimate.influence / math.sqrt(estimate.variance)
    return sample.whole(lambda: dot(scaled, scaled * scaled))


def with_variance(statistic: Statistic, sample: Sample, size: float, *, paired: bool = False) -> Estimate:
    value, grouped = float(statistic.value), sample.groups is not None
    size = size if statistic.size is None else statistic.size
    statistic = sample.within_strata(statistic)
    if statistic.gradient is None:
        plain = Estimate(value, size, effective_groups=sample.effective_groups, cases=size)
        return plain if math.isfinite(value) else _OVERFLOW
    offsets = None if statistic.offset is None else Statistic(value, statistic.offset, statistic.cells)
    influence = sample.influence(statistic) if paired or grouped else None
    offset = sample.influence(offsets) if offsets and (paired or grouped) else None
    whole = variance = sample.variance(statistic, influence)
    if not math.isfinite(value + variance):
        return _OVERFLOW
    if grouped and influence is not None:
        whole = sample.variance_with_leverage(influence if offset is None else influence + offset)
    elif statistic.offset is not None:
        whole = sample.variance(replace(statistic, gradient=statistic.gradient + statistic.offset))
    variance, whole = (0.0 if is_rounding_error(math.sqrt(each), value) else each for each in (variance, whole))
    estimate = Estimate(
        value,
        size,
        variance,
        hidden_variance=max(whole - variance, 0.0),
        step=statistic.step,
        bias=statistic.bias,
        reach=statistic.reach,
        trials=_trials(statistic, sample, max(whole, variance)),
        proportions=[] if grouped else [with_variance(each, sample, size) for each in statistic.proportions],
        effective_groups=sample.effective_groups,
        cases=size * sample.rows_per_group(statistic, whole) if grouped and size < _MANY_GROUPS else size,
    )
    if not paired:
        return estimate
    return replace(estimate, influence=influence, offset=offset, basis=partial(sample.by_unit, statistic.basis))


def _trials(statistic: Statistic, sample: Sample, variance: float) -> float | None:
    """As many plain rows as would give a proportion this variance."""
    if statistic.denominator is None:
        return None
    if not (variance and 0 < statistic.value < 1):
        return statistic.denominator()
    trials = statistic.value * (1 - statistic.value) / variance * small_sample_factor(sample.units) ** 2
    # Tiny classes that all happen to be right would make a mean of recalls look surer than its rows allow.
    return trials if statistic.offset is None else min(trials, statistic.denominator())


def over_folds(folds: Sequence[Estimate], pooled: Estimate, repeats: int) -> Estimate:
    """The mean over folds, with Nadeau and Bengio's variance, which allows for their overlapping training sets."""
    if pooled.undefined:
        return pooled
    if gaps := [fold.undefined for fold in folds if fold.undefined]:
        return Estimate(undefined=f"in {len(gaps)} of {len(folds)} folds, {gaps[0]}")
    values = np.array([fold.value for fold in folds])
    count, value = len(values), float(values.mean())
    influence = (values - value) * math.sqrt((1 / count + 1 / (count / repeats - 1)) / (count - 1))
    return Estimate(
        value,
        pooled.size,
        dot(influence, influence),
        influence,
        width=pooled.width,
        step=pooled.step,
        bias=float(np.mean([fold.bias for fold in folds])),
        cases=pooled.cases,
        folds=count,
        pooled=pooled.value,
    )


def with_run(runs: Sequence[Estimate], run: Estimate) -> list[Estimate]:
    """For `over_runs`. The first run takes in the others' influences, so that memory does not grow with the runs."""
    if not runs or run.influence is None or runs[0].influence is None:
        return [*runs, run]
    first, nothing = runs[0], np.zeros(1)
    offset = None if first.offset is None or run.offset is None else first.offset + run.offset
    first = replace(first, influence=np.add(runs[0].influence, run.influence, dtype=np.float64), offset=offset)
    return [first, *runs[1:], replace(run, influence=nothing, offset=nothing, basis=None)]


def over_runs(runs: Sequence[Estimate]) -> Estimate:
    """The mean over runs, each estimated with `paired`. Their variance adds to the test set's."""
    first = next((run for run in runs if run.undefined), runs[0])
    if first.undefined or len(runs) == 1:
        return first

    def mean(field: str) -> Any:
        parts = [getattr(run, field) for run in runs]
        return None if parts[0] is None else sum(parts, np.float64(0)) / len(runs)

    influence = mean("influence")
    return replace(
        first,
        **{field: mean(field) for field in ("value", "offset", "hidden_variance", "step", "bias", "pooled", "skew")},
        reach=_mean_reach(runs),
        variance=None if influence is None else dot(influence, influence),
        influence=influence,
        trials=None,
        proportions=(),
        runs=len(runs),
        by_run=[run.value for run in runs],
        run_variance=float(np.var([run.value for run in runs], ddof=1)) / len(runs),
        run_df=len(runs) - 1,
    )


def _mean_reach(parts: Sequence[Estimate]) -> Limits:
    below, above = np.mean([part.reach for part in parts], axis=0).tolist()
    return below, above


def with_borrowed_run_variance(estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
    """A model given as one run is taken to vary between runs as those with several do."""
    df = sum(each.run_df for each in estimates.values())
    variance = sum(each.run_variance * each.runs * each.run_df for each in estimates.values()) / (df or 1)
    return {
        name: each if each.run_df or not df else replace(each, run_variance=variance, run_df=df)
        for name, each in estimates.items()
    }
