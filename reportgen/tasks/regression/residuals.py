"""A regression model's errors, boiled down for drawing."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from reportgen.arrays import Floats, Ints, Limits, totals
from reportgen.content import Cloud
from reportgen.kernels.curves import Curve
from reportgen.stats.sample import Sample
from reportgen.tasks.regression.metrics import RegressionCase

Points = tuple[Floats, Floats]

MOST_DOTS = 500

_CELLS = 44
_BARS = 40


def bulk(arrays: list[Floats], tail: float) -> Limits:
    """A range that holds all but the far tails of every array."""
    ends = np.array([np.quantile(values, [tail, 1 - tail]) for values in arrays])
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


def clouds(sample: Sample, points: Sequence[Points], x_limits: Limits, y_limits: Limits) -> list[Cloud]:
    if sample.all_rows <= MOST_DOTS:
        spaced = sample.spaced(*chain(*points))
        return [_dots(x, y, x_limits, y_limits) for x, y in zip(spaced[::2], spaced[1::2], strict=True)]
    cells = (_bins(y, y_limits, _CELLS) * _CELLS + _bins(x, x_limits, _CELLS) for x, y in points)
    masses = sample.whole(lambda: np.array([totals(each, sample.weights, _CELLS**2) for each in cells]))
    centres = _centres(x_limits, _CELLS), _centres(y_limits, _CELLS)
    return [Cloud(*centres, mass.reshape(_CELLS, _CELLS)) for mass in masses]


def _dots(x: Floats, y: Floats, x_limits: Limits, y_limits: Limits) -> Cloud:
    order = np.lexsort((y, x))  # In the file's order, the points would give away each row's values.
    return Cloud(x[order].clip(*x_limits), y[order].clip(*y_limits))


def error_shares(sample: Sample, errors: Sequence[Floats], limits: Limits) -> list[Curve]:
    bars = min(_BARS, max(8, round(math.sqrt(sample.all_rows))))
    masses = sample.whole(lambda: np.array([totals(_bins(own, limits, bars), sample.weights, bars) for own in errors]))
    return [Curve(_centres(limits, bars), mass / sample.weight) for mass in masses]


def error_by_size(sample: Sample, errors: Sequence[Floats], truth: Floats) -> list[Curve]:
    """The mean absolute error in up to ten equally full bins of the truth, at each bin's mean."""
    bins = min(10, max(2, sample.all_rows // 10))
    edges = np.quantile(sample.spaced(truth)[0], np.arange(1, bins) / bins)

    def sums() -> Floats:
        # So few comparisons are far quicker than a search.
        codes = sum((truth > edge for edge in edges), np.zeros(sample.rows, np.int8)).astype(np.intp)
        terms = chain([sample.by_row], map(sample.by_row.__mul__, chain([truth], map(np.abs, errors))))
        return np.array([totals(codes, each, bins) for each in terms])

    mass, *found = sample.whole(sums)
    x, *ys = (each[mass > 0] / mass[mass > 0] for each in found)
    return [Curve(x, y) for y in ys]


def worst_rows(case: RegressionCase) -> tuple[int, float]:
    """How many the worst 1% are, and their share of the squared error.

    Where they begin is judged on evenly spaced rows. The share is least at the true place, so a miss hardly moves it.
    """
    sample = case.sample
    losses, rows = case.errors**2 * sample.by_row, math.ceil(sample.all_rows / 100)
    spaced = np.sort(sample.spaced(losses)[0])
    least = spaced[-math.ceil(len(spaced) / 100)]
    excess, total = sample.whole(lambda: (float((losses[losses > least] - least).sum()), float(losses.sum())))
    return rows, min(float(excess + rows * least) / total, 1.0) if total else 0.0
