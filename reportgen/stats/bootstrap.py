"""The paired bootstrap, for a metric with no gradient. Every model is scored on the same seeded resamples."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.arrays import Ints, dot, in_order_of_appearance, split_rows
from reportgen.stats.estimate import Estimate
from reportgen.stats.sample import Sample

_RESAMPLES = 200
_FEWEST_RESAMPLES = 30
MOST_ROWS = 50_000
_FEWEST_UNITS = 100
_MOST_UNDEFINED = 0.2


def bootstrapped(estimate: Estimate, value_on: Callable[[Ints], float], sample: Sample, *, full_size: bool) -> Estimate:
    """Each resample's distance from their mean stands in for an influence, so differences are paired as usual.

    A large test set has fewer units drawn than it holds, and the variance is scaled down to match. That is wrong for a
    total, so with `full_size` it has fewer resamples instead, and the degrees of freedom allow for that.
    """
    drawn, count = min(sample.units, max(sample.units * MOST_ROWS // sample.rows, _FEWEST_UNITS)), _RESAMPLES
    if full_size:
        drawn, count = sample.units, min(max(_RESAMPLES * MOST_ROWS // sample.rows, _FEWEST_RESAMPLES), _RESAMPLES)
    resamples = _resamples(sample, drawn, count, math.inf if full_size else MOST_ROWS)
    values = np.array([value_on(rows) for rows in resamples])
    known = np.isfinite(values)
    if known.mean() < 1 - _MOST_UNDEFINED:
        return estimate
    influence = np.where(known, values - values[known].mean(), 0.0)
    influence *= math.sqrt(drawn / max(sample.units - 1, 1) / (known.sum() - 1))
    return replace(estimate, variance=dot(influence, influence), influence=influence, most_df=count - 1)


def _resamples(sample: Sample, drawn: int, count: int, most_rows: float) -> Iterator[Ints]:
    rng = np.random.default_rng(0)
    if sample.groups is None and sample.stratum is not None:
        strata = [
            (rows, math.ceil(len(rows) * drawn / sample.rows)) for rows in split_rows(sample.stratum.view(np.uint8))
        ]
        return (np.concatenate([rng.choice(rows, size) for rows, size in strata]) for _ in range(count))
    if sample.groups is None:
        return (rng.integers(sample.rows, size=drawn) for _ in range(count))
    members = split_rows(in_order_of_appearance(sample.groups)[1])
    # A few very large groups are thinned, which can only widen the interval.
    kept = most_rows * sample.units / (drawn * sample.rows)
    if kept < 0.5:
        members = [rng.choice(rows, math.ceil(kept * len(rows)), replace=False) for rows in members]
    sizes, in_order = np.array(list(map(len, members))), np.concatenate(members)
    ends = np.cumsum(sizes)

    def rows_of(groups: Ints) -> Ints:
        shifts = np.repeat(ends[groups] - np.cumsum(sizes[groups]), sizes[groups])
        rows: Ints = in_order[shifts + np.arange(len(shifts))]
        return rows

    return (rows_of(rng.integers(sample.units, size=drawn)) for _ in range(count))
