"""A regression model's errors, boiled down for drawing."""

import math

import numpy as np

from reportgen.arrays import Floats, Ints, Limits, totals
from reportgen.content import Cloud
from reportgen.kernels.curves import Curve
from reportgen.tasks.regression.metrics import RegressionCase

MOST_DOTS = 500

_CELLS = 44
_BARS = 40
_SAMPLED = 100_000


def bulk(arrays: list[Floats], tail: float) -> Limits:
    """A range that holds all but the far tails of every array, judged on evenly spaced rows."""
    ends = np.array([np.quantile(values[:: len(values) // _SAMPLED + 1], [tail, 1 - tail]) for values in arrays])
    low, high = float(ends.min()), float(ends.max())
    room = (high - low) * 0.04 if high - low > 1e-9 * abs(high) + 1e-200 else 0.5 + abs(high) * 1e-6
    return low - room, high + room


def _bins(values: Floats, limits: Limits, bins: int) -> Ints:
    """Values beyond the limits go to the outer bins."""
    low, high = limits
    places: Floats = (values.clip(low, high) - low) * (bins / (high - low))
    return places.astype(np.int32).clip(0, bins - 1)


def _centres(limits: Limits, bins: int) -> Floats:
    return limits[0] + (np.arange(bins) + 0.5) * (limits[1] - limits[0]) / bins


def cloud(x: Floats, y: Floats, weights: Floats | None, x_limits: Limits, y_limits: Limits) -> Cloud:
    if len(x) <= MOST_DOTS:
        order = np.lexsort((y, x))  # In the file's order, the points would give away each row's values.
        return Cloud(x[order].clip(*x_limits), y[order].clip(*y_limits))
    mass = totals(_bins(y, y_limits, _CELLS) * _CELLS + _bins(x, x_limits, _CELLS), weights, _CELLS**2)
    return Cloud(_centres(x_limits, _CELLS), _centres(y_limits, _CELLS), mass.reshape(_CELLS, _CELLS))


def error_shares(case: RegressionCase, limits: Limits) -> Curve:
    bars = min(_BARS, max(8, round(math.sqrt(case.sample.rows))))
    shares = totals(_bins(case.errors, limits, bars), case.sample.weights, bars) / case.sample.weight
    return Curve(_centres(limits, bars), shares)


def error_by_size(case: RegressionCase) -> Curve:
    """The mean absolute error in up to ten equally full bins of the truth, at each bin's mean."""
    bins = min(10, max(2, case.sample.rows // 10))
    edges = np.quantile(case.truth[:: case.sample.rows // _SAMPLED + 1], np.arange(1, bins) / bins)
    # So few comparisons are far quicker than a search.
    codes = sum((case.truth > edge for edge in edges), np.zeros(case.sample.rows, np.int8)).astype(np.intp)
    weights = case.sample.weights
    mass = totals(codes, weights, bins)
    x, y = (
        totals(codes, values if weights is None else values * weights, bins)[mass > 0] / mass[mass > 0]
        for values in (case.truth, np.abs(case.errors))
    )
    return Curve(x, y)


def worst_rows(case: RegressionCase) -> tuple[int, float]:
    """How many the worst 1% are, and their share of the squared error."""
    losses = case.errors**2 if case.sample.weights is None else case.errors**2 * case.sample.weights
    rows, total = math.ceil(len(losses) / 100), float(losses.sum())
    return rows, float(np.partition(losses, -rows)[-rows:].sum()) / total if total else 0.0
