"""Sums over the test set's units, for every pair of models at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, dot, is_rounding_error, pieces
from reportgen.stats.estimate import Estimate
from reportgen.stats.sample import Sample, small_sample_factor
from reportgen.stats.sign_test import Contributions, SignTest, contributions

Pair = tuple[str, str]
PairTest = tuple[float, SignTest | None]
"""The variance of a difference, and its sign test if the units are independent."""

TOO_FEW = 5
"""So many independent cases cannot show a difference at 5%, even if they all agree. They are tested at no level."""
_TWINS = 1e-4
_EVEN = 0.01
"""A sum is as good as normal if its terms' shares of the variance have squares that add up to less than this."""


def pair_tests(
    estimates: Mapping[str, Estimate], pairs: Sequence[Pair], sample: Sample | None = None
) -> dict[Pair, PairTest]:
    """Matrix products serve most pairs. Near twins, whose products cancel, and uneven pairs go unit by unit.

    `sample` is needed where the influences are only those of one partition.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        units = _Units(estimates, sample)
        variances = {pair: units.variance(*pair) for pair in pairs}
        signs = {pair: units.even_signs(*pair) for pair in pairs if units.independent}
        uneven = [pair for pair, test in signs.items() if test is None]
        if closer := list(dict.fromkeys([*uneven, *(pair for pair in pairs if variances[pair] is None)])):
            sums = units.whole(lambda: {pair: units.sums(*pair) for pair in closer})
            variances |= {(a, b): units.beyond_rounding(a, sums[a, b][0]) for a, b in closer}
        if uneven:
            found = units.whole(lambda: {pair: units.contributions(*pair, sums[pair]) for pair in uneven})
            signs |= {(a, b): SignTest.of(found[a, b], estimates[a].value - estimates[b].value) for a, b in uneven}
    return {pair: (variances[pair] or 0.0, signs.get(pair)) for pair in pairs}


def _products(vectors: Sequence[NDArray[Any]], *, fourth: bool) -> Floats:
    """For each two vectors, Σab, and with `fourth`, Σa²b² and Σa³b."""
    ab, aabb, aaab = sums = np.zeros((3, len(vectors), len(vectors)))
    for piece in pieces(len(vectors[0]), len(vectors)):
        u = np.stack([vector[piece] for vector in vectors], dtype=float)
        ab += u @ u.T
        if fourth:
            squares = u * u
            aabb += squares @ squares.T
            aaab += np.multiply(squares, u, out=squares) @ u.T
    return sums


class _Units:
    """Every model's influences and the basis. The sign test takes in the offsets too."""

    def __init__(self, estimates: Mapping[str, Estimate], sample: Sample | None) -> None:
        self.estimates, self.place = estimates, {name: place for place, name in enumerate(estimates)}
        self.plain = {name: np.asarray(each.influence) for name, each in estimates.items()}
        self.tested = {
            name: self.plain[name] if each.offset is None else self.plain[name] + each.offset
            for name, each in estimates.items()
        }
        name, first = next(iter(estimates.items()))
        sample = sample or Sample(len(self.plain[name]))
        self.whole, self.units, self.factor = sample.whole, sample.units, small_sample_factor(sample.units)
        self.independent = first.basis is not None
        self.basis = first.basis() if first.basis else np.ones(sample.rows)
        sums, plain, self.total, self.within = self.whole(self._all_products)
        ab, aabb, aaab = sums.copy()
        ab[-1] /= self.total
        ab[:, -1] /= self.total
        self.products: list[list[float]] = ab.tolist()
        self.plain_products: list[list[float]] = plain.tolist()
        self.fourth = np.add.outer(aabb.diagonal(), aabb.diagonal()) + 6 * aabb - 4 * (aaab + aaab.T)

    def _all_products(self) -> tuple[Floats, Floats, float, int]:
        tested = plain = _products([*self.tested.values(), self.basis], fourth=True)
        if any(each.offset is not None for each in self.estimates.values()):
            plain = _products(list(self.plain.values()), fourth=False)
        return tested, plain[0], float(self.basis.sum(dtype=float)), int(np.count_nonzero(self.basis))

    def variance(self, a: str, b: str) -> float | None:
        """Of a minus b. None for near twins."""
        i, j, products = self.place[a], self.place[b], self.plain_products
        both = products[i][i] + products[j][j]
        return squares if (squares := both - 2 * products[i][j]) > _TWINS * both else None

    def beyond_rounding(self, model: str, variance: float) -> float:
        return 0.0 if is_rounding_error(variance**0.5, self.estimates[model].value) else float(variance)

    def _of_root(self, a: str, b: str) -> float:
        """The difference of two roots is that of their squares over their sum.

        Testing it so adds the two models' influences, times this, to each unit's share.
        """
        one, other = self.estimates[a], self.estimates[b]
        return 1 / (self.factor * (one.value + other.value)) if one.root and one.value + other.value else 0.0

    def even_signs(self, a: str, b: str) -> SignTest | None:
        """The sign test of a minus b, unless they are near twins or a few units dominate."""
        i, j, of_root = self.place[a], self.place[b], self._of_root(a, b)
        of_a, of_b, hh = self.products[i], self.products[j], self.products[-1][-1]
        both = of_a[i] + of_b[j]
        ee = both - 2 * of_a[j]
        eh = of_a[-1] - of_b[-1] + of_root * (of_a[i] - of_b[j])
        hh += of_root * (2 * (of_a[-1] + of_b[-1]) + of_root * (both + 2 * of_a[j]))
        if ee > _TWINS * both and self.fourth[i, j] < _EVEN * ee * ee and hh < _EVEN:
            return SignTest((ee / self.factor**2, eh / self.factor, hh))
        return None

    def _outside(self, a: str, b: str) -> Floats:
        """Units outside the basis can carry the result too, as a site of false alarms can. Each one's size."""
        if not TOO_FEW < self.within < self.units or any(each.fixed_basis for each in self.estimates.values()):
            return np.zeros(1)
        squares = np.square(self.tested[a], dtype=float) + np.square(self.tested[b], dtype=float)
        sizes: Floats = np.sqrt(squares, out=squares) * (self.basis == 0)
        return sizes

    def sums(self, a: str, b: str) -> Floats:
        """Of the squared differences, plain and as tested, and of the outside units' squared sizes and sizes."""
        plain, tested = (np.subtract(each[a], each[b], dtype=float) for each in (self.plain, self.tested))
        outside = self._outside(a, b)
        return np.array([dot(plain, plain), dot(tested, tested), dot(outside, outside), outside.sum()])

    def contributions(self, a: str, b: str, sums: Floats) -> Contributions:
        """Units outside the basis take their share of the two models' variance, and divide it by their sizes."""
        i, j, (_, squares, outside_squares, outside) = self.place[a], self.place[b], sums.tolist()
        share: Floats = self.basis / self.total
        if outside_squares:
            part = min(outside_squares / (self.products[i][i] + self.products[j][j]), 1.0)
            share = (1 - part) * share + part / outside * self._outside(a, b)
        if of_root := self._of_root(a, b):
            share += of_root * (self.tested[a] + self.tested[b])
        squares = self.beyond_rounding(a, squares)
        influence = np.subtract(self.tested[a], self.tested[b], dtype=float) * (bool(squares) / self.factor)
        difference = self.estimates[a].value - self.estimates[b].value
        return contributions(influence, share, difference, squares / self.factor**2)
