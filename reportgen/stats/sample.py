"""How the rows were drawn, and the one route from a metric's derivatives to its variance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, dot, look_up, renumbered, totals
from reportgen.parallel import once

_MANY_ROWS = 2_000_000


class Undefined(Exception):
    """A metric has no value on this data. The message is the reason."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Row weights (above 0) and groups (codes 0 to G - 1). The independent unit is the group, or else the row."""

    rows: int
    weights: Floats | None = None
    groups: Ints | None = None

    @once
    def units(self) -> int:
        return self.rows if self.groups is None else int(self.groups.max(initial=-1)) + 1

    @once
    def weight(self) -> float:
        return float(self.rows if self.weights is None else self.weights.sum())

    def total(self, values: Floats | Bools) -> float:
        return float(values.sum(dtype=np.float64)) if self.weights is None else dot(self.weights, values)

    def size(self, among: Bools | None = None) -> float:
        """The effective sample size of some rows: their count, (Σw)² / Σw² with weights, and at most their groups."""
        chosen = slice(None) if among is None else among
        size = float(self.rows if among is None else np.count_nonzero(among))
        if size and self.weights is not None:
            relative = self.weights[chosen] / self.weights[chosen].max()
            size = round(float(relative.sum()) ** 2 / dot(relative, relative), 9)
        if self.groups is not None:
            size = min(size, float(np.count_nonzero(np.bincount(self.groups[chosen]))))
        return size

    def minority(self, among: Bools) -> float:
        return min(self.size(among), self.size(~among))

    def take(self, rows: Ints) -> "Sample":
        groups = None if self.groups is None else renumbered(self.groups[rows])
        return Sample(len(rows), None if self.weights is None else self.weights[rows], groups)

    def stratified(self, rows: int) -> float:
        """What swaps the small-sample factor for that of a class of so many rows, as DeLong's variance does."""
        return small_sample_factor(rows) / small_sample_factor(self.rows) if self.groups is None else 1.0

    def influence(self, statistic: "Statistic") -> Floats:
        """For each of n units, √(n / (n − 1)) times the sum of weight × gradient over its rows."""
        assert statistic.gradient is not None
        factor, plain = small_sample_factor(self.units), self.weights is None and self.groups is None
        if plain and statistic.cells is not None:
            # Over millions of rows, rounding errors cancel in the paired tests, so half the digits will do.
            table = np.empty(statistic.gradient.size, np.float32 if self.rows > _MANY_ROWS else np.float64)
            return look_up(np.multiply(statistic.gradient.ravel(), factor, out=table), statistic.cells.index)
        weighted = statistic.row_gradient() * (factor if self.weights is None else factor * self.weights)
        return weighted if self.groups is None else totals(self.groups, weighted, self.units)

    def variance(self, statistic: "Statistic", influence: Floats | None = None) -> float:
        """From the cells where it can be, and else from each unit's influence, which is given if it is at hand."""
        assert statistic.gradient is not None
        if self.groups is None and statistic.cells is not None:
            gradient, mass = np.atleast_2d(statistic.gradient, statistic.cells.square_mass)
            return float(np.einsum("ij,ij,ij", gradient, gradient, mass)) * small_sample_factor(self.rows) ** 2
        if self.groups is None and self.weights is None:
            return dot(statistic.gradient, statistic.gradient) * small_sample_factor(self.rows) ** 2
        influence = self.influence(statistic) if influence is None else influence
        return dot(influence, influence)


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
        weights = self.sample.weights
        return self.mass if weights is None else totals(self.index, weights**2, self.mass.size).reshape(self.mass.shape)

    def size(self, among: Sequence[int]) -> float:
        """How many independent units the rows in some cells amount to."""
        if self.sample.weights is None and self.sample.groups is None:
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
    shares: Sequence["Statistic"] = ()
    """For a mean of proportions of different rows, those."""
    size: float | None = None
    """The effective sample size, where this metric rests on fewer units than its task does."""

    def row_gradient(self) -> Floats:
        assert self.gradient is not None
        return self.gradient if self.cells is None else look_up(self.gradient.ravel(), self.cells.index)
