"""The paired bootstrap, for a metric with no gradient. Every model is scored on the same seeded resamples."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.arrays import Ints, dot, in_order_of_appearance, split_rows
from reportgen.stats.estimate import Estimate
from reportgen.stats.sample import Sample

_RESAMPLES = 200
_MOST_ROWS = 50_000
_FEWEST_UNITS = 100


def bootstrapped(estimate: Estimate, value_on: Callable[[Ints], float], sample: Sample) -> Estimate:
    """Each resample's distance from their mean stands in for an influence, so differences are paired as usual.

    A large test set has fewer units drawn than it holds, and the variance is scaled down to match.
    """
    drawn = min(sample.units, max(sample.units * _MOST_ROWS // sample.rows, _FEWEST_UNITS))
    values = np.array([value_on(rows) for rows in _resamples(sample, drawn)])
    if not np.isfinite(values).all():
        return estimate
    influence = (values - values.mean()) * math.sqrt(drawn / max(sample.units - 1, 1) / (_RESAMPLES - 1))
    return replace(estimate, variance=dot(influence, influence), influence=influence)


def _resamples(sample: Sample, drawn: int) -> Iterator[Ints]:
    rng = np.random.default_rng(0)
    if sample.groups is None:
        return (rng.integers(sample.rows, size=drawn) for _ in range(_RESAMPLES))
    members = split_rows(in_order_of_appearance(sample.groups)[1])
    # A few very large groups are thinned, which can only widen the interval.
    kept = _MOST_ROWS * sample.units / (drawn * sample.rows)
    if kept < 0.5:
        members = [rng.choice(rows, math.ceil(kept * len(rows)), replace=False) for rows in members]
    choices = rng.integers(sample.units, size=(_RESAMPLES, drawn))
    return (np.concatenate([members[group] for group in groups]) for groups in choices.tolist())
