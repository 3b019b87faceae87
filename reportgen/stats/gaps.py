"""The largest gap between the shares of several slices, with an interval that allows for its being the largest.

Each share gets Clopper and Pearson's interval on its effective number of rows (Korn and Graubard), at a risk that is
divided among the pairs. Two shares' margins add in squares (Newcombe). Since every pair's interval then holds at once,
the largest true gap lies between the greatest of their lower ends and the greatest of their upper ends.
Wilson's interval would not do: at so small a risk, one false alarm in a small slice would pass for a gap.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from reportgen.arrays import Floats, Ints, totals
from reportgen.parallel import once
from reportgen.stats.sample import Sample

FEWEST = 10
"""A slice with fewer rows to take a share of would show the largest gap by chance alone, and is left out."""
_UNRELATED: Floats = np.zeros(1)


@dataclass(frozen=True)
class LargestGap:
    highest: int
    lowest: int
    difference: float
    low: float
    high: float
    surest: tuple[int, int] | None
    """The higher and the lower slice of the pair that sets `low`, if that is above 0."""
    slices: int
    """How many were compared."""


@dataclass(frozen=True, eq=False)
class SlicedRows:
    """The rows that a share is of, such as the positives, and each one's slice."""

    sample: Sample
    codes: Ints
    slices: int
    """Above every code."""

    @once
    def _sums(self) -> Floats:
        """Each slice's rows, weight and squared weights."""
        weights = self.sample.weights
        terms = (None,) * 3 if weights is None else (None, weights, weights**2)
        return self.sample.whole(lambda: np.array([totals(self.codes, each, self.slices) for each in terms]))

    @once
    def _kept(self) -> Ints:
        return np.flatnonzero(self._sums[0] >= FEWEST)

    @once
    def _units(self) -> tuple[Ints, Ints, Ints]:
        """A unit is a group's rows in one slice. Each row's unit, and each unit's group and slice."""
        assert self.sample.groups is not None
        slices = self.slices
        units, of_row = np.unique(self.sample.groups.astype(np.int64) * slices + self.codes, return_inverse=True)
        return of_row, units // slices, units % slices

    @once
    def _unit_slices(self) -> Ints:
        return self.codes if self.sample.groups is None else self._units[2]

    def _by_unit(self, values: Floats) -> Floats:
        weighted = values if self.sample.weights is None else values * self.sample.weights
        return weighted if self.sample.groups is None else totals(self._units[0], weighted, 0)

    def _by_slice(self, of_units: Floats) -> Floats:
        return totals(self._unit_slices, of_units, self.slices)

    @once
    def _mass(self) -> Floats:
        mass: Floats = np.maximum(self._sums[1], np.finfo(float).tiny)
        return mass

    @once
    def _unit_shares(self) -> Floats:
        return self._by_unit(np.ones(self.sample.rows)) / self._mass[self._unit_slices]

    @once
    def _sizes(self) -> Floats:
        """As many equal units as each kept slice amounts to (Kish)."""
        return self._row_sizes if self.sample.groups is None else 1 / self._by_slice(self._unit_shares**2)[self._kept]

    @once
    def _row_sizes(self) -> Floats:
        """Likewise its rows, as if there were no groups."""
        sizes: Floats = self._mass[self._kept] ** 2 / self._sums[2, self._kept]
        return sizes

    def largest_gaps(self, counted: Mapping[str, Callable[[], Floats]], confidence: float) -> dict[str, LargestGap]:
        """Each function gives 1 in the rows that count toward a share, and else 0. Empty with under two slices."""
        if len(kept := self._kept) < 2:
            return {}
        risk, whole = (1 - confidence) / (len(kept) * (len(kept) - 1)), self.sample.whole
        sums = whole(lambda: {name: self._by_slice(self._by_unit(each())) for name, each in counted.items()})
        shares = {name: np.minimum(own / self._mass, 1) for name, own in sums.items()}
        if self.sample.weights is None and self.sample.groups is None:
            return {name: self._largest(own[kept], self._sizes, _UNRELATED, risk) for name, own in shares.items()}
        noise = whole(lambda: {name: self._noise(each(), shares[name]) for name, each in counted.items()})
        return {
            name: self._largest(shares[name][kept], self._trials(shares[name][kept], variance, risk), opposed, risk)
            for name, (variance, opposed) in noise.items()
        }

    def _noise(self, counted: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """Each kept share's variance, and their opposition."""
        influence = self._by_unit(counted - shares[self.codes]) / self._mass[self._unit_slices]
        variance = self._by_slice(influence**2 / np.maximum(1 - self._unit_shares, 1e-9))
        return variance[self._kept], self._opposition(influence)

    def _largest(self, shares: Floats, trials: Floats, opposed: Floats, risk: float) -> LargestGap:
        kept = self._kept
        down, up = _margin_below(shares, trials, risk)[:, None], _margin_below(1 - shares, trials, risk)[:, None]
        gaps = np.subtract.outer(shares, shares)
        lows = gaps - np.sqrt(down**2 + up.T**2 + 2 * opposed * down * up.T)
        highs = gaps + np.sqrt(up**2 + down.T**2 + 2 * opposed * up * down.T)
        np.fill_diagonal(highs, 0)
        higher, lower = kept[list(divmod(int(lows.argmax()), len(kept)))].tolist()
        lowest, *_, highest = kept[np.argsort(shares, kind="stable")].tolist()
        low, high = max(float(lows.max()), 0.0), min(float(highs.max()), 1.0)
        return LargestGap(highest, lowest, float(gaps.max()), low, high, (higher, lower) if low else None, len(kept))

    def _trials(self, shares: Floats, variance: Floats, risk: float) -> Floats:
        """As many plain rows as would give each share its variance, and fewer where few units show that variance."""
        spread = shares * (1 - shares)
        seen = (variance > 1e-20) & (spread > 1e-12) & (self._sizes > 1 + 1e-6)
        trials = np.where(seen, np.minimum(spread / np.where(seen, variance, 1), self._row_sizes), self._sizes)
        doubt: Floats = (ndtri(risk) / stdtrit(np.maximum(self._sizes - 1, 1), risk)) ** 2
        return np.maximum(trials * doubt, np.minimum(trials, self._sizes))

    def _opposition(self, influence: Floats) -> Floats:
        """Minus the correlation of each two shares, where groups span slices and pull them opposite ways.

        A positive correlation would narrow the interval, but few groups can feign one, so it is not relied on.
        """
        if self.sample.groups is None:
            return _UNRELATED
        from scipy.sparse import csc_array

        by_group = csc_array((influence, self._units[1:]), (self.sample.units, self.slices))[:, self._kept]
        products = (by_group.T @ by_group).toarray()
        errors = np.sqrt(products.diagonal()) + 1e-150
        opposed: Floats = np.clip(-products / np.outer(errors, errors), 0, 1)
        return opposed


def _margin_below(shares: Floats, trials: Floats, risk: float) -> Floats:
    counted = shares * trials
    least = betaincinv(np.maximum(counted, 1e-3), trials - counted + 1, risk)
    return np.maximum(shares - np.asarray(least), 0)
