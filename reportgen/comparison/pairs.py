"""Paired tests between models."""

import math
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from reportgen.metrics.arrays import Floats, dot, pieces
from reportgen.metrics.estimates.evidence import Evidence, Finding, is_rounding_error
from reportgen.metrics.estimates.intervals import Spread, combine
from reportgen.results import Comparison

_FEW = 5
_LEAST_FREEDOM = 10
"""One outlier would otherwise leave 2, and hide a lead that every other row shows."""


Moments = tuple[float, float]
"""The sums of the squares and of the fourth powers of two models' differences in influence."""


def paired_spread(a: Evidence, b: Evidence, moments: Moments | None = None) -> Spread | None:
    """The uncertainty of a minus b on the same rows, given the moments if they are already known."""
    if a.influence is None or b.influence is None or min(a.size, b.size) < 2:
        return None
    variance, fourth = moments or _moments(a.influence, b.influence)
    variance, freedom = 0.0 if is_rounding_error(variance**0.5, a.value) else variance, min(a.freedom, b.freedom)
    if (a.uneven or b.uneven) and variance and 0 < fourth < math.inf:
        # Satterthwaite's degrees of freedom for a sum of squares, from how much the squares themselves vary.
        satterthwaite = 2 / max(fourth / variance / variance - 1 / len(a.influence), 1e-300)
        freedom = min(freedom, max(satterthwaite, _LEAST_FREEDOM))
    runs = [Spread(each.run_variance, each.runs - 1) for each in (a, b)]
    return combine([Spread(variance, freedom), *runs])


def _moments(a: Floats, b: Floats) -> Moments:
    second = fourth = 0.0
    for piece in pieces(len(a)):
        squares = np.subtract(a[piece], b[piece], dtype=float)
        squares *= squares
        second, fourth = second + float(squares.sum()), fourth + dot(squares, squares)
    return second, fourth


def _all_moments(findings: dict[str, Finding]) -> dict[tuple[str, str], Moments]:
    """With many models, matrix products give every pair but the near twins, where they would cancel."""
    vectors = {
        name: each.influence
        for name, each in findings.items()
        if isinstance(each, Evidence) and each.influence is not None
    }
    if len(vectors) <= _FEW:
        return {}
    uneven = any(isinstance(each, Evidence) and each.uneven for each in findings.values())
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
    metric: str, names: tuple[str, str], a: Finding, b: Finding, confidence: float, moments: Moments | None = None
) -> Comparison:
    if not (isinstance(a, Evidence) and isinstance(b, Evidence)):
        return Comparison(metric=metric, a=names[0], b=names[1])
    difference = a.minus(b)
    tested: dict[str, float | None] = {}
    if spread := paired_spread(a, b, moments):
        tested = {"se": spread.se}
        if spread.variance:
            margin = spread.margin((1 + confidence) / 2)
            p = 2 * float(stdtr(spread.freedom, -abs(difference) / spread.se))
            tested |= {"low": difference - margin, "high": difference + margin, "p": p}
        elif not difference:
            tested |= {"low": 0.0, "high": 0.0, "p": 1.0}
    return Comparison(metric=metric, a=names[0], b=names[1], difference=difference, **tested)


def compare_all(metric: str, findings: dict[str, Finding], confidence: float) -> list[Comparison]:
    moments = _all_moments(findings)
    pairs = [
        compare_pair(metric, (a, b), findings[a], findings[b], confidence, moments.get((a, b)))
        for a, b in combinations(findings, 2)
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
