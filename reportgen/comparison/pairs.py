"""Paired tests between models."""

from itertools import combinations

import numpy as np
from scipy.special import stdtr

from reportgen.metrics.arrays import Floats, dot, pieces
from reportgen.metrics.evidence import Evidence, Finding, is_noise
from reportgen.metrics.intervals import Spread, combine
from reportgen.results import Comparison

_FEW = 5


def paired_spread(a: Evidence, b: Evidence, variance: float | None = None) -> Spread | None:
    """The uncertainty of a minus b on the same rows, given the sampling variance if that is already known."""
    if a.influence is None or b.influence is None or min(a.size, b.size) < 2:
        return None
    if variance is None:
        variance = _squared_distance(a.influence, b.influence)
    variance = 0.0 if is_noise(variance**0.5, a.value) else variance
    runs = [Spread(each.run_variance, each.runs - 1) for each in (a, b)]
    return combine([Spread(variance, min(a.freedom, b.freedom)), *runs])


def _squared_distance(a: Floats, b: Floats) -> float:
    gaps = (np.subtract(a[piece], b[piece], dtype=float) for piece in pieces(len(a)))
    return sum(dot(gap, gap) for gap in gaps)


def _variances(findings: dict[str, Finding]) -> dict[tuple[str, str], float]:
    """With many models, one matrix product gives every pair but the near twins, where it would cancel."""
    vectors = {
        name: each.influence
        for name, each in findings.items()
        if isinstance(each, Evidence) and each.influence is not None
    }
    if len(vectors) <= _FEW:
        return {}
    products = np.zeros((len(vectors), len(vectors)))
    for piece in pieces(len(next(iter(vectors.values())))):
        chunk = np.stack([vector[piece] for vector in vectors.values()], dtype=float)
        products += chunk @ chunk.T
    sums = np.add.outer(products.diagonal(), products.diagonal())
    gaps = sums - 2 * products
    pairs = combinations(enumerate(vectors), 2)
    return {(a, b): float(gaps[i, j]) for (i, a), (j, b) in pairs if gaps[i, j] > 1e-4 * sums[i, j]}


def compare_pair(
    metric: str, names: tuple[str, str], a: Finding, b: Finding, confidence: float, variance: float | None = None
) -> Comparison:
    if not (isinstance(a, Evidence) and isinstance(b, Evidence)):
        return Comparison(metric=metric, a=names[0], b=names[1])
    difference = a.minus(b)
    tested: dict[str, float | None] = {}
    if spread := paired_spread(a, b, variance):
        tested = {"se": spread.se}
        if spread.variance:
            margin = spread.margin((1 + confidence) / 2)
            p = 2 * float(stdtr(spread.freedom, -abs(difference) / spread.se))
            tested |= {"low": difference - margin, "high": difference + margin, "p": p}
        elif not difference:
            tested |= {"low": 0.0, "high": 0.0, "p": 1.0}
    return Comparison(metric=metric, a=names[0], b=names[1], difference=difference, **tested)


def compare_all(metric: str, findings: dict[str, Finding], confidence: float) -> list[Comparison]:
    variances = _variances(findings)
    pairs = [
        compare_pair(metric, (a, b), findings[a], findings[b], confidence, variances.get((a, b)))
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
