"""Paired tests between models."""

import math
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from reportgen.arrays import Floats, dot, is_rounding_error, pieces
from reportgen.results import Comparison
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Variance, combine

_FEW = 5
_LEAST_DF = 10
"""One outlier would otherwise leave 2, and hide a lead that every other row shows."""


Moments = tuple[float, float]
"""The sums of the squares and of the fourth powers of two models' differences in influence."""


def paired_variance(a: Estimate, b: Estimate, moments: Moments | None = None) -> Variance | None:
    """The uncertainty of a minus b on the same rows, given the moments if they are already known."""
    if a.influence is None or b.influence is None or min(a.size, b.size) < 2:
        return None
    squares, fourth = moments or _moments(a.influence, b.influence)
    variance, df = 0.0 if is_rounding_error(squares**0.5, a.value) else squares, min(a.df, b.df)
    if (a.uneven or b.uneven) and variance and 0 < fourth < math.inf:
        # Satterthwaite's degrees of freedom for a sum of squares, from how much the squares themselves vary.
        satterthwaite = 2 / max(fourth / variance / variance - 1 / len(a.influence), 1e-300)
        df = min(df, max(satterthwaite, _LEAST_DF))
    runs = [Variance(each.run_variance, each.runs - 1) for each in (a, b)]
    return combine([Variance(variance, df), *runs])


def _moments(a: Floats, b: Floats) -> Moments:
    second = fourth = 0.0
    for piece in pieces(len(a)):
        squares = np.subtract(a[piece], b[piece], dtype=float)
        squares *= squares
        second, fourth = second + float(squares.sum()), fourth + dot(squares, squares)
    return second, fourth


def _all_moments(estimates: dict[str, Estimate]) -> dict[tuple[str, str], Moments]:
    """With many models, matrix products give every pair but the near twins, where they would cancel."""
    vectors = {name: each.influence for name, each in estimates.items() if each.influence is not None}
    if len(vectors) <= _FEW:
        return {}
    uneven = any(each.uneven for each in estimates.values())
    ab, aabb, aaab = np.zeros((3, len(vectors), len(vectors)))
    with np.errstate(over="ignore", invalid="ignore"):
        for piece in pieces(len(next(iter(vectors.values())))):
            u = np.stack([vector[piece] for vector in vectors.values()], dtype=float)
            ab += u @ u.T
            if uneven:
                squares = u * u
                aabb += squares @ squares.T
                aaab += (squares * u) @ u.T
        sums = np.add.outer(ab.diagonal(), ab.diagonal())
        second, fourth = sums - 2 * ab, np.add.outer(aabb.diagonal(), aabb.diagonal()) + 6 * aabb - 4 * (aaab + aaab.T)
    return {
        (a, b): (float(second[i, j]), float(fourth[i, j]))
        for (i, a), (j, b) in combinations(enumerate(vectors), 2)
        if second[i, j] > 1e-4 * sums[i, j]
    }


def compare_pair(
    metric: str, names: tuple[str, str], a: Estimate, b: Estimate, confidence: float, moments: Moments | None = None
) -> Comparison:
    if a.undefined or b.undefined:
        return Comparison(metric=metric, a=names[0], b=names[1])
    difference = a.minus(b)
    tested: dict[str, float | None] = {}
    if variance := paired_variance(a, b, moments):
        tested = {"se": variance.se}
        if variance.value:
            margin = variance.margin((1 + confidence) / 2)
            p = 2 * float(stdtr(variance.df, -abs(difference) / variance.se))
            tested |= {"low": difference - margin, "high": difference + margin, "p": p}
        elif not difference:
            tested |= {"low": 0.0, "high": 0.0, "p": 1.0}
    return Comparison(metric=metric, a=names[0], b=names[1], difference=difference, **tested)


def compare_all(metric: str, estimates: dict[str, Estimate], confidence: float) -> list[Comparison]:
    moments = _all_moments(estimates)
    pairs = [
        compare_pair(metric, (a, b), estimates[a], estimates[b], confidence, moments.get((a, b)))
        for a, b in combinations(estimates, 2)
    ]
    adjusted = holm([pair.p for pair in pairs])
    return [pair.model_copy(update={"p_holm": p}) for pair, p in zip(pairs, adjusted, strict=True)]


def holm(p_values: list[float | None]) -> list[float | None]:
    """
    >>> holm([0.01, None, 0.04, 0.03])
    [0.03, None, 0.06, 0.06]
    """
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    running = 0.0
    for rank, (p, place) in enumerate(tested):
        adjusted[place] = running = min(1.0, max(running, (len(tested) - rank) * p))
    return adjusted
