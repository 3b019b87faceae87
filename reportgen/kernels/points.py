"""Operating points: the block, and so the observed score, at which a rule sets the threshold."""

from typing import NamedTuple

import numpy as np

from reportgen.arrays import Bools, Floats, is_rounding_error
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.ranking import Counts, Ranking

TOP_LEFT = ("youden", "equal_error", "closest_corner")
ALWAYS_REPORTED = (*TOP_LEFT, "best_fbeta")


class Point(NamedTuple):
    threshold: float
    counts: Confusion


def _best(counts: Counts, merit: Floats, allowed: Bools | None = None) -> Point | None:
    """The first of equal maxima has the highest threshold. Merits are written so that ties are exact."""
    if allowed is not None and not allowed.any():
        return None
    block = int(np.argmax(merit if allowed is None else np.where(allowed, merit, -np.inf)))
    return Point(float(counts.thresholds[block]), counts.confusion(block))


def choose(
    ranking: Ranking, merged: Counts, rule: str, target: float = 0.0, *, beta: float, costs: tuple[float, float] | None
) -> Point | None:
    """Where a rule sets the threshold, or None if no threshold meets it. `merged` is the ranking's merged tally."""
    tp, fp, positives, negatives = merged.tp, merged.fp, merged.positives, merged.negatives
    if not (positives and negatives):
        return None
    match rule:
        case "youden":
            gain = tp * negatives - fp * positives
            return _best(merged, gain, ~is_rounding_error(gain.clip(min=0), positives * negatives))
        case "equal_error":
            return _equal_error(ranking, positives, negatives)
        case "closest_corner":
            return _best(merged, -((fp * positives) ** 2 + ((positives - tp) * negatives) ** 2))
        case "best_fbeta":
            return _best(merged, merged.confusion().fbeta(beta))
        case "min_cost" if costs:
            return _best(merged, -merged.confusion().cost(*costs))
        case "min_recall":
            return _best(merged, tp / (tp + fp), tp / positives >= target)
        case "min_precision":
            return _best(merged, tp, tp / (tp + fp) >= target)
        case "max_fpr":
            return _best(merged, tp, fp / negatives <= target)
    raise ValueError(rule)


def _equal_error(ranking: Ranking, positives: float, negatives: float) -> Point | None:
    """It may lie within a run of negatives. The gap between the error rates only grows, so bisection finds it."""

    def gap(tp: Floats, fp: Floats) -> Floats:
        misses: Floats = positives - tp
        return fp * positives - misses * negatives

    around = ranking.cut_at(np.concatenate(ranking.crossing(gap, np.zeros(1))))
    return _best(around, -np.abs(gap(around.tp, around.fp)))
