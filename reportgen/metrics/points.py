"""Operating points: the block, and so the observed score, at which a rule sets the threshold."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Bools, Floats
from reportgen.metrics.tally import Counts


@dataclass(frozen=True)
class Point:
    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float


def _at(counts: Counts, block: int) -> Point | None:
    if not (counts.positives and counts.negatives):
        return None
    tp, fp = float(counts.tp[block]), float(counts.fp[block])
    return Point(float(counts.thresholds[block]), tp, fp, counts.positives - tp, counts.negatives - fp)


def _best(counts: Counts, merit: Floats, allowed: Bools | None = None) -> Point | None:
    """The first of equal maxima has the highest threshold. Merits avoid division, so that ties are exact."""
    if allowed is not None and not allowed.any():
        return None
    return _at(counts, int(np.argmax(merit if allowed is None else np.where(allowed, merit, -np.inf))))


def youden(counts: Counts) -> Point | None:
    gain = counts.tp * counts.negatives - counts.fp * counts.positives
    return _best(counts, gain, gain > 1e-14 * counts.positives * counts.negatives)


def equal_error(counts: Counts) -> Point | None:
    """The gap between the two error rates only grows from block to block, so it is found by bisection."""

    def gap(block: int) -> float:
        return float(counts.fp[block] * counts.positives - (counts.positives - counts.tp[block]) * counts.negatives)

    crossing = bisect_left(range(len(counts.tp) - 1), 0.0, key=gap)
    return _at(counts, min(max(crossing - 1, 0), crossing, key=lambda block: abs(gap(block))))


def closest_corner(counts: Counts) -> Point | None:
    misses = (counts.positives - counts.tp) * counts.negatives
    return _best(counts, -((counts.fp * counts.positives) ** 2 + misses**2))


def best_fbeta(counts: Counts, beta: float) -> Point | None:
    return _best(counts, counts.tp / (counts.tp + counts.fp + beta**2 * counts.positives))


def min_cost(counts: Counts, of_fp: float, of_fn: float) -> Point | None:
    return _best(counts, counts.tp * of_fn - counts.fp * of_fp)


def min_recall(counts: Counts, target: float) -> Point | None:
    return _best(counts, counts.tp / (counts.tp + counts.fp), counts.tp / (counts.positives or 1) >= target)


def min_precision(counts: Counts, target: float) -> Point | None:
    return _best(counts, counts.tp, counts.tp / (counts.tp + counts.fp) >= target)


def max_fpr(counts: Counts, target: float) -> Point | None:
    return _best(counts, counts.tp, counts.fp / (counts.negatives or 1) <= target)
