"""Operating points: the block, and so the observed score, at which a rule sets the threshold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, is_rounding_error, pieces
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.ranking import Counts, Ranking

TOP_LEFT = ("youden", "equal_error", "closest_corner")
ALWAYS_REPORTED = (*TOP_LEFT, "best_fbeta")


class Point(NamedTuple):
    threshold: float
    counts: Confusion


def _best(counts: Counts, merit: Callable[[Confusion], Floats]) -> Point | None:
    """The first of equal maxima has the highest threshold. Merits are written so that ties are exact.

    A merit of minus infinity rules a threshold out.
    """
    block, best = None, -np.inf
    for piece in pieces(len(counts.thresholds)):
        merits = merit(counts.confusion(piece))
        if merits[at := int(merits.argmax())] > best:
            block, best = piece.start + at, merits[at]
    return None if block is None else Point(float(counts.thresholds[block]), counts.confusion(block))


def choose(
    ranking: Ranking, merged: Counts, rule: str, target: float = 0.0, *, beta: float, costs: tuple[float, float] | None
) -> Point | None:
    """Where a rule sets the threshold, or None if no threshold meets it. `merged` is the ranking's merged tally."""
    positives, negatives = merged.positives, merged.negatives
    if not (positives and negatives):
        return None

    def youden(at: Confusion) -> Floats:
        gain = at.tp * negatives - at.fp * positives
        return np.where(is_rounding_error(gain.clip(min=0), positives * negatives), -np.inf, gain)

    match rule:
        case "youden":
            return _best(merged, youden)
        case "equal_error":
            return _equal_error(ranking, positives, negatives)
        case "closest_corner":
            return _best(merged, lambda at: -((at.fp * positives) ** 2 + (at.fn * negatives) ** 2))
        case "best_fbeta":
            return _best(merged, lambda at: at.fbeta(beta))
        case "min_cost" if costs:
            return _best(merged, lambda at: -at.cost(*costs))
        case "min_recall":
            return _best(merged, lambda at: np.where(at.tp / positives >= target, at.precision(), -np.inf))
        case "min_precision":
            return _best(merged, lambda at: np.where(at.precision() >= target, at.tp, -np.inf))
        case "max_fpr":
            return _best(merged, lambda at: np.where(at.fp / negatives <= target, at.tp, -np.inf))
    raise ValueError(rule)


def _equal_error(ranking: Ranking, positives: float, negatives: float) -> Point | None:
    """It may lie within a run of negatives. The gap between the error rates only grows, so bisection finds it."""

    def gap(tp: Floats, fp: Floats) -> Floats:
        misses: Floats = positives - tp
        return fp * positives - misses * negatives

    around = ranking.cut_at(np.concatenate(ranking.crossing(gap, np.zeros(1))))
    return _best(around, lambda at: -np.abs(gap(at.tp, at.fp)))
