"""Operating points: the block, and so the observed score, at which a rule sets the threshold."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Bools, Floats
from reportgen.metrics.scores.counts import Counts
from reportgen.metrics.scores.ranking import Ranking

TOP_LEFT = ("youden", "equal_error", "closest_corner")
ALWAYS_REPORTED = (*TOP_LEFT, "best_fbeta")


@dataclass(frozen=True)
class Point:
    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float


def _best(counts: Counts, merit: Floats, allowed: Bools | None = None) -> Point | None:
    """The first of equal maxima has the highest threshold. Merits avoid division, so that ties are exact."""
    if allowed is not None and not allowed.any():
        return None
    block = int(np.argmax(merit if allowed is None else np.where(allowed, merit, -np.inf)))
    tp, fp = float(counts.tp[block]), float(counts.fp[block])
    return Point(float(counts.thresholds[block]), tp, fp, counts.positives - tp, counts.negatives - fp)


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
            return _best(merged, gain, gain > 1e-14 * positives * negatives)
        case "equal_error":
            return _equal_error(ranking, positives, negatives)
        case "closest_corner":
            return _best(merged, -((fp * positives) ** 2 + ((positives - tp) * negatives) ** 2))
        case "best_fbeta":
            return _best(merged, tp / (tp + fp + beta**2 * positives))
        case "min_cost" if costs:
            return _best(merged, tp * costs[1] - fp * costs[0])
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
