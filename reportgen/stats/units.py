"""Sums over the test set's units, for every pair of models at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, dot, is_rounding_error, pieces
from reportgen.stats.estimate import Estimate
from reportgen.stats.sample import small_sample_factor
from reportgen.stats.sign_test import SignTest

TOO_FEW = 5
"""So many independent cases cannot show a difference at 5%, even if they all agree. They are tested at no level."""
_TWINS = 1e-4
_EVEN = 0.01
"""A sum is as good as normal if its terms' shares of the variance have squares that add up to less than this."""


class Units:
    """Every model's influences and the basis. Matrix products give the sums for all pairs in one pass."""

    def __init__(self, estimates: Mapping[str, Estimate], *, for_signs: bool = True) -> None:
        """The sign test takes in the offsets, and needs fourth powers to tell whether a few units dominate."""
        self.estimates, self.place = estimates, {name: place for place, name in enumerate(estimates)}
        self.vectors: list[NDArray[Any]] = [
            each.influence if each.offset is None or not for_signs else each.influence + each.offset
            for each in estimates.values()
            if each.influence is not None
        ]
        units, basis = len(self.vectors[0]), next(iter(estimates.values())).basis
        self.fixed_basis = any(each.fixed_basis for each in estimates.values())
        self.independent, self.factor = basis is not None, small_sample_factor(units)
        self.vectors.append(basis() if basis else np.ones(units))
        self.total = float(self.vectors[-1].sum(dtype=float))
        ab, aabb, aaab = np.zeros((3, len(self.vectors), len(self.vectors)))
        for piece in pieces(units, len(self.vectors)):
            u = np.stack([vector[piece] for vector in self.vectors], dtype=float)
            u[-1] /= self.total
            ab += u @ u.T
            if for_signs:
                squares = u * u
                aabb += squares @ squares.T
                aaab += np.multiply(squares, u, out=squares) @ u.T
        self.products: list[list[float]] = ab.tolist()
        self.fourth = np.add.outer(aabb.diagonal(), aabb.diagonal()) + 6 * aabb - 4 * (aaab + aaab.T)

    def _influence(self, a: str, b: str) -> Floats:
        influence: Floats = np.subtract(self.vectors[self.place[a]], self.vectors[self.place[b]], dtype=float)
        influence *= not is_rounding_error(dot(influence, influence) ** 0.5, self.estimates[a].value)
        return influence

    def variance(self, a: str, b: str) -> float:
        """Of a minus b. The products of near twins cancel, so those go unit by unit."""
        i, j = self.place[a], self.place[b]
        both = self.products[i][i] + self.products[j][j]
        if (squares := both - 2 * self.products[i][j]) > _TWINS * both:
            return squares
        influence = self._influence(a, b)
        return dot(influence, influence)

    def signs(self, a: str, b: str) -> SignTest | None:
        """The sign test of a minus b, if the units are independent.

        The difference of two roots is that of their squares over their sum. Testing it so adds the two models'
        influences, over that sum, to each unit's share.
        """
        i, j, one, other = self.place[a], self.place[b], self.estimates[a], self.estimates[b]
        if not self.independent:
            return None
        of_root = 1 / (self.factor * (one.value + other.value)) if one.root and one.value + other.value else 0.0
        of_a, of_b, hh = self.products[i], self.products[j], self.products[-1][-1]
        both = of_a[i] + of_b[j]
        ee = both - 2 * of_a[j]
        eh = of_a[-1] - of_b[-1] + of_root * (of_a[i] - of_b[j])
        hh += of_root * (2 * (of_a[-1] + of_b[-1]) + of_root * (both + 2 * of_a[j]))
        if ee > _TWINS * both and self.fourth[i, j] < _EVEN * ee * ee and hh < _EVEN:
            return SignTest((ee / self.factor**2, eh / self.factor, hh))
        share = self._shares(i, j)
        if of_root:
            share += of_root * (self.vectors[i] + self.vectors[j])
        return SignTest.of(self._influence(a, b) / self.factor, share, one.value - other.value)

    def _shares(self, i: int, j: int) -> Floats:
        """Each unit's share of the basis. Those outside it can carry the result too, as a site of false alarms can.

        They take their share of the two models' variance, and divide it by the size of their influences.
        """
        share: Floats = self.vectors[-1] / self.total
        if self.fixed_basis or np.count_nonzero(share) <= TOO_FEW or share.all():
            return share
        outside: Floats = np.hypot(self.vectors[i], self.vectors[j], dtype=float) * (share == 0)
        if not (squares := dot(outside, outside)):
            return share
        part = min(squares / (self.products[i][i] + self.products[j][j]), 1.0)
        return (1 - part) * share + part / float(outside.sum()) * outside
