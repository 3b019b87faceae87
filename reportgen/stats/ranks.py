"""Mean ranks over test sets, and Nemenyi's critical difference, as in Demšar (2006)."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from reportgen.arrays import Floats, without_rounding_error


def mean_ranks(merits: Sequence[Sequence[float]]) -> Floats:
    """From a row for each test set, in which more is better. Models that tie share their ranks.

    >>> mean_ranks([[0.9, 0.8, 0.8], [0.1, 0.3, 0.2]]).tolist()
    [2.0, 1.75, 2.25]
    """
    table = np.array([list(map(without_rounding_error, row)) for row in merits])
    above, level = ((compare(table[:, None, :], table[:, :, None])).sum(axis=2) for compare in (np.greater, np.equal))
    return np.asarray((above + (level + 1) / 2).mean(axis=0))


def critical_difference(models: int, sets: int, confidence: float) -> float:
    """The quantile of the range of normal values is found here, since importing scipy.stats takes half a second."""
    z, step = np.linspace(-9, 9, 721, retstep=True)
    density, (low, high) = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi), (0.0, 16.0)
    for _ in range(40):
        middle = (low + high) / 2
        within = models * step * (density * (ndtr(z) - ndtr(z - middle)) ** (models - 1)).sum()
        low, high = (middle, high) if within < confidence else (low, middle)
    return low * math.sqrt(models * (models + 1) / (12 * sets))


def cliques(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The ends of each longest run of ranks that lie within the critical difference of each other.

    >>> cliques([1.2, 2.0, 2.1, 3.0, 5.0], 1.1)
    [(1.2, 2.1), (2.0, 3.0)]
    """
    ordered, found = sorted(ranks), dict[float, float]()
    for place, start in enumerate(ordered):
        if close := [rank for rank in ordered[place + 1 :] if rank - start < difference]:
            found.setdefault(close[-1], start)
    return [(start, end) for end, start in found.items()]
