"""A metric's mean over several test sets, and what its differences say of new test sets like them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints, Limits, dot, is_rounding_error
from reportgen.stats.difference import Difference
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Variance, combine
from reportgen.stats.sample import small_sample_factor

FEWEST_SETS = 3
"""To speak of new test sets."""


@dataclass(frozen=True, eq=False)
class Overlap:
    """Where each test set's independent units fall among those of them all."""

    places: Sequence[Ints]
    units: int

    @property
    def shared(self) -> bool:
        return self.units < sum(map(len, self.places))

    def of_stand_ins(self, lengths: Sequence[int]) -> "Overlap":
        """For the influences of folds or resamples. Sets that share rows are taken to share those, in order."""
        starts = np.zeros(len(lengths), int) if self.shared else np.cumsum([0, *lengths[:-1]])
        places = [start + np.arange(length) for start, length in zip(starts, lengths, strict=True)]
        return Overlap(places, max(int(own[-1]) for own in places) + 1)

    def added(self, parts: Sequence[NDArray[Any] | None], factors: Sequence[float]) -> Floats:
        total = np.zeros(self.units)
        for places, part, factor in zip(self.places, parts, factors, strict=True):
            if part is not None:
                np.add.at(total, places, factor * part)
        return total


def over_sets(sets: Sequence[Estimate], overlap: Overlap, scales: Floats | None = None) -> Estimate:
    """Each counts alike. A unit's influences are added across the sets that hold it, before they are squared.

    `scales` asks for a geometric mean. They are a usual value in each set, and must be the same for every model.
    """
    geometric = scales is not None
    values = np.array([each.value for each in sets])
    if geometric and values.min() <= 0:
        return Estimate(undefined="it is 0 in some test set, so it has no geometric mean")
    value = float(np.exp(np.log(values).mean()) if geometric else values.mean())
    factors = (value / values if geometric else np.ones(len(sets))) / len(sets)

    def each(name: str) -> Floats:
        return np.array([getattr(own, name) for own in sets], float)

    size, cases = (min(float(each(name).sum()), overlap.units) for name in ("size", "cases"))
    plain = _with_runs(Estimate(value, size, cases=cases, width=float(each("width").max())), sets, factors)
    if any(own.variance is None for own in sets):
        return plain
    errors = factors * np.sqrt(each("variance"))
    apart = combine(Variance(float(error) ** 2, max(own.df, 1)) for error, own in zip(errors, sets, strict=True))
    below, above = np.linalg.norm(factors[:, None] * each("reach"), axis=0).tolist()
    mean = replace(
        plain,
        # Without the influences, sets that share rows are taken to err together.
        variance=float(errors.sum()) ** 2 if overlap.shared else apart.value,
        hidden_variance=dot(factors**2, each("hidden_variance")),
        step=float((factors * each("step")).max()),
        bias=dot(factors, each("bias")),
        reach=(below, above),
        most_df=apart.df,
        skew=dot(each("skew"), errors**3) / apart.value**1.5 if apart.value**1.5 else 0.0,
    )
    if any(own.influence is None for own in sets):
        return mean
    levels = values if scales is None else value * np.log(values / scales)
    return _with_influences(mean, sets, overlap, factors, (levels - levels.mean()) / len(sets))


def _with_influences(
    mean: Estimate, sets: Sequence[Estimate], overlap: Overlap, factors: Floats, departures: Floats
) -> Estimate:
    """A set's departure from the mean is an offset, shared among its basis as a class's is.

    Influences are centred within their set, so one that rests on a row or two would otherwise seem to have no noise.
    """
    influences, bases = [np.asarray(own.influence) for own in sets], [own.basis for own in sets if own.basis]
    if len(bases) < len(sets):
        stand_ins = overlap.of_stand_ins(list(map(len, influences)))
        influence, df = stand_ins.added(influences, factors.tolist()), min(mean.most_df, stand_ins.units - 1)
        return replace(mean, variance=dot(influence, influence), influence=influence, most_df=df)

    def shared_out(amounts: Floats) -> Floats:
        parts = [own() for own in bases]
        return overlap.added(parts, (amounts / [part.sum(dtype=float) for part in parts]).tolist())

    basis = cache(lambda: shared_out(np.ones(len(sets))))
    influence = overlap.added(influences, factors.tolist())
    grouped = any(own.effective_groups for own in sets)
    return replace(
        mean,
        variance=dot(influence, influence),
        influence=influence,
        offset=shared_out(departures * small_sample_factor(overlap.units))
        + overlap.added([own.offset for own in sets], factors.tolist()),
        basis=basis,
        fixed_basis=True,
        effective_groups=len(sets) ** 2 / dot(basis(), basis()) if grouped else None,
    )


def _with_runs(mean: Estimate, sets: Sequence[Estimate], factors: Floats) -> Estimate:
    """One training run may be scored on every test set, so the runs are averaged over the sets, in their order."""
    retrained = [(factor, own) for factor, own in zip(factors.tolist(), sets, strict=True) if own.runs > 1]
    if not retrained:
        return mean
    runs = min(own.runs for _, own in retrained)
    if all(own.runs == runs for own in sets):
        variance = float(np.var(factors @ np.array([own.by_run for own in sets]), ddof=1)) / runs
    else:  # They cannot be matched, so they are taken to err together. A set with one run varies as the others do.
        spread = np.mean([factor * math.sqrt(own.run_variance * own.runs) for factor, own in retrained])
        variance = float(spread * sum(own.runs**-0.5 for own in sets)) ** 2
    return replace(mean, runs=runs, run_variance=variance, run_df=runs - 1)


@dataclass(frozen=True, eq=False)
class OnNewSets(Difference):
    """It is never surer than the difference on the sets at hand, whose test knows of few cases and few runs."""

    on_these: Difference = field(kw_only=True)

    def reversed(self) -> "OnNewSets":
        return replace(self, value=-self.value, on_these=self.on_these.reversed())

    def p_value(self, confidence: float, comparisons: int = 1) -> float | None:
        own, least = super().p_value(confidence, comparisons), self.on_these.p_value(confidence, comparisons)
        return None if own is None or least is None else max(own, least)

    def interval(self, confidence: float, comparisons: int = 1) -> Limits | None:
        own, least = super().interval(confidence, comparisons), self.on_these.interval(confidence, comparisons)
        return own and least and (min(own[0], least[0]), max(own[1], least[1]))


def on_new_sets(
    mean: Difference, pairs: Sequence[tuple[float, float, float]], *, geometric: bool = False
) -> Difference:
    """Student's t on the sets' differences. `pairs` holds each set's two values and the difference's standard error.

    Noise that the sets have in common, as from shared rows, does not show in their spread, and is added to it.
    """
    (a, b, errors), count, unit = np.array(pairs).T, len(pairs), 1.0
    gaps = a - b
    if geometric:
        # The difference of the geometric means is their logarithmic mean times the mean log ratio.
        gaps, errors = np.log(a / b), errors / np.sqrt(a * b)
        level = is_rounding_error(gaps.mean(), 1) or not mean.value
        unit = float(np.exp(np.log(b).mean()) if level else mean.value / gaps.mean())
    on_these = mean.se or 0.0
    common = on_these**2 - unit**2 * dot(errors, errors) / count**2
    common = 0.0 if common < 1e-9 * on_these**2 else common * count / (count - 1)
    variance = max(unit**2 * float(gaps.var(ddof=1)) / count + common, on_these**2)
    # Where every set shows the very same difference, that still rests on so many sets.
    spread = Variance(variance or mean.value**2 / count, count - 1)
    if mean.run_variance and mean.variance:  # What rests on a few runs has their degrees of freedom.
        own = Variance(max(variance - mean.variance.value, 0), count - 1)
        spread = replace(spread, df=min(spread.df, combine([own, mean.variance]).df))
    return OnNewSets(mean.value, math.sqrt(variance), spread, size=math.inf, widest=mean.widest, on_these=mean)
