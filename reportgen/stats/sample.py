"""How the rows were drawn, and the one route from a metric's derivatives to its variance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, Ints, Limits, dot, look_up, renumbered, totals
from reportgen.parallel import once

WINDOW = 1.959963984540054
"""Half of a 95% interval, in standard errors."""
_MANY_ROWS = 2_000_000
_SPACED = 100_000

T = TypeVar("T")


class Undefined(Exception):
    """A metric has no value on this data. The message is the reason."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Row weights (above 0) and groups (codes 0 to G - 1). The independent unit is the group, or else the row."""

    rows: int
    weights: Floats | None = None
    groups: Ints | None = None
    stratum: Bools | None = None
    """Rows whose share of the weight is given and not drawn, as when the classes are reweighted to a prevalence."""

    def whole(self, own: Callable[[], T]) -> T:
        """What `own` finds in the rows at hand, added up over the test set. In memory, all its rows are at hand.

        On a cluster each call is a pass over the partitions. Numbers and arrays are then added, lists are joined, and
        tuples and dicts are added member by member.
        """
        return own()

    @property
    def all_rows(self) -> int:
        """Of the test set. `rows` is the length of the arrays at hand."""
        return self.rows

    @once
    def units(self) -> int:
        return self.all_rows if self.groups is None else int(self.groups.max(initial=-1)) + 1

    @property
    def weighted(self) -> bool:
        return self.weights is not None

    @once
    def weight(self) -> float:
        return float(self.rows if self.weights is None else self.weights.sum())

    @property
    def square_weight(self) -> float:
        return self.rows if self.weights is None else dot(self.weights, self.weights)

    def squares(self, rows: Ints | slice = slice(None)) -> Floats:
        """The squared weights of some rows."""
        return self.by_row[rows] ** 2

    @once
    def _group_shares(self) -> Floats:
        return self.by_unit(None).astype(np.float64) / self.weight

    @once
    def effective_groups(self) -> float | None:
        """As many equal groups as these amount to (Kish)."""
        return None if self.groups is None else round(1 / dot(self._group_shares, self._group_shares), 9)

    @property
    def by_row(self) -> Floats:
        return np.broadcast_to(1.0, self.rows) if self.weights is None else self.weights

    def total(self, values: Floats | Bools) -> float:
        weights = self.weights
        return self.whole(lambda: float(values.sum(dtype=np.float64)) if weights is None else dot(weights, values))

    def count(self, among: Bools) -> int:
        return self.whole(lambda: int(np.count_nonzero(among)))

    def span(self, *arrays: Floats) -> Limits:
        ends = self.whole(lambda: [float(end) for values in arrays for end in (values.min(), values.max())])
        return min(ends), max(ends)

    def spaced(self, *arrays: Floats) -> list[Floats]:
        """Evenly spaced rows of each array: enough to draw from, and all of them if they are few."""
        step = self.all_rows // _SPACED + 1
        parts = self.whole(lambda: [[values[::step].copy() for values in arrays]])
        return [np.concatenate(own) for own in zip(*parts, strict=True)]

    def weight_of(self, rows: Ints) -> float:
        return float(len(rows) if self.weights is None else self.weights[rows].sum())

    def size(self, among: Bools | None = None) -> float:
        """The effective sample size of some rows: their count, (Σw)² / Σw² with weights, and at most their groups."""
        chosen = slice(None) if among is None else among
        size = float(self.rows if among is None else np.count_nonzero(among))
        if size and self.weights is not None:
            relative = self.weights[chosen] / self.weights[chosen].max()
            size = effective_size(float(relative.sum()), dot(relative, relative))
        if self.groups is not None:
            size = min(size, float(np.count_nonzero(np.bincount(self.groups[chosen]))))
        return size

    def positives(self, truth: Bools) -> tuple[int, float]:
        """Their rows and their weight."""
        return self.count(truth), self.total(truth)

    def minority(self, among: Bools) -> float:
        return min(self.size(among), self.size(~among))

    def take(self, rows: Ints) -> "Sample":
        groups = None if self.groups is None else renumbered(self.groups[rows])
        return Sample(len(rows), None if self.weights is None else self.weights[rows], groups)

    def stratified(self, rows: int) -> float:
        """What swaps the small-sample factor for that of a class of so many rows, as DeLong's variance does."""
        return small_sample_factor(rows) / small_sample_factor(self.units) if self.groups is None else 1.0

    def within_strata(self, statistic: "Statistic") -> "Statistic":
        """With its gradient centred in each stratum, since one row's gain in weight is then the others' loss."""
        if self.stratum is None or statistic.gradient is None:
            return statistic

        def centred(values: Floats, inside: Bools) -> Floats:
            by_row = Statistic(0.0, values, statistic.cells).row_gradient()
            means = [self.total(by_row * rows) / self.total(rows) for rows in (inside, ~inside)]
            return by_row - np.where(inside, *means)

        offset = None if statistic.offset is None else centred(statistic.offset, self.stratum)
        return replace(statistic, gradient=centred(statistic.gradient, self.stratum), offset=offset, cells=None)

    @property
    def precision(self) -> type[np.floating[Any]]:
        """Of influences. Over millions of rows, rounding errors cancel in the paired tests, so half the digits do."""
        return np.float32 if self.all_rows > _MANY_ROWS and not self.weighted else np.float64

    def influence(self, statistic: "Statistic") -> Floats:
        """For each of n units, √(n / (n − 1)) times the sum of weight × gradient over its rows."""
        assert statistic.gradient is not None
        factor, plain = small_sample_factor(self.units), self.weights is None and self.groups is None
        if plain and statistic.cells is not None:
            table = np.empty(statistic.gradient.size, self.precision)
            return look_up(np.multiply(statistic.gradient.ravel(), factor, out=table), statistic.cells.index)
        return self.by_unit(statistic.row_gradient() * factor)

    def by_unit(self, values: NDArray[Any] | None) -> NDArray[Any]:
        """For each unit, the sum of weight × value over its rows. With no values, every row's is 1."""
        values = np.broadcast_to(1.0, self.rows) if values is None else values
        weighted = values if self.weights is None else values * self.weights
        return weighted if self.groups is None else totals(self.groups, weighted, self.units)

    def square_total(self, values: Floats) -> float:
        """The sum over rows of (weight × value)²."""
        weighted = values if self.weights is None else values * self.weights
        return dot(weighted, weighted)

    def variance(self, statistic: "Statistic", influence: Floats | None = None) -> float:
        """From the cells where it can be, and else from each unit's influence, which is given if it is at hand."""
        assert statistic.gradient is not None
        if self.groups is None and statistic.cells is not None:
            gradient, mass = np.atleast_2d(statistic.gradient, statistic.cells.square_mass)
            return float(np.einsum("ij,ij,ij", gradient, gradient, mass)) * small_sample_factor(self.units) ** 2
        if self.groups is None and self.weights is None:
            terms, factor = statistic.gradient, small_sample_factor(self.units)
        else:
            terms, factor = self.influence(statistic) if influence is None else influence, 1.0
        return self.whole(lambda: dot(terms, terms)) * factor**2

    def rows_per_group(self, statistic: "Statistic", variance: float) -> float:
        """How many independent rows a group is worth: its rows, over the factor by which groups raise the variance."""
        apart = replace(self, groups=None)
        basis = apart.by_unit(statistic.basis).astype(np.float64)
        rows = float(basis.sum()) ** 2 / dot(basis, basis) / int(np.count_nonzero(self.by_unit(statistic.basis)))
        return max(rows * min(apart.variance(statistic) / variance, 1), 1) if variance else 1.0

    def variance_with_leverage(self, influence: Floats) -> float:
        """A large group draws the value toward its own, and so hides its share of its distance from the truth."""
        return (
            dot(influence, influence / np.maximum(1 - self._group_shares, 1e-9)) / small_sample_factor(self.units) ** 2
        )


def effective_size(weight: float, squares: float) -> float:
    """As many equal rows as have this total weight and total of squared weights (Kish)."""
    return weight if weight == squares else round(weight**2 / squares, 9)


def small_sample_factor(units: int) -> float:
    return math.sqrt(units / (units - 1)) if units > 1 else 1.0


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows sorted into cells that share one derivative, so that most variances never touch the rows."""

    sample: Sample
    mass: Floats
    locate: Callable[[], Ints]

    @once
    def index(self) -> Ints:
        """Each row's cell, as a position in the flattened mass."""
        return self.locate()

    @once
    def square_mass(self) -> Floats:
        if not self.sample.weighted:
            return self.mass
        return totals(self.index, self.sample.squares(), self.mass.size).reshape(self.mass.shape)

    def size(self, among: Sequence[int]) -> float:
        """How many independent units the rows in some cells amount to."""
        if not self.sample.weighted and self.sample.groups is None:
            return float(self.mass.ravel()[list(among)].sum())
        return self.sample.size(np.isin(self.index, among))


@dataclass(frozen=True, eq=False)
class Statistic:
    """A metric's value and its gradient: the derivative by a row's weight, for each cell or else for each row."""

    value: float
    gradient: Floats | None = None
    cells: Cells | None = None
    denominator: Callable[[], float] | None = None
    """For a proportion, how many independent units it is a share of."""
    proportions: Sequence["Statistic"] = ()
    """For a mean of proportions of different rows, those."""
    size: float | None = None
    """The effective sample size, where this metric rests on fewer units than its task does."""
    basis: Bools | Floats | None = None
    """How much it rests on each row: the positives for recall, the denominator's terms for a ratio. None is all alike.

    It must follow from the truth alone, since two models are compared on one basis.
    """
    offset: Floats | None = None
    """What intervals and tests add to the gradient, which hides noise in small classes, and all of it in one row."""
    step: float = 0.0
    """For a metric of right and wrong rows, the most that one row's changing sides would move it."""
    bias: float = 0.0
    """How far the value is expected to lie above the truth."""
    reach: Limits = (0.0, 0.0)
    """How far below and above the value an interval of `WINDOW` standard errors must reach, whatever its variance."""

    def row_gradient(self) -> Floats:
        assert self.gradient is not None
        return self.gradient if self.cells is None else look_up(self.gradient.ravel(), self.cells.index)
