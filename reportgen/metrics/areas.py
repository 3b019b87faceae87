"""Areas under the ROC and PR curves. Each gives its value and a derivative for every class and block."""

import numpy as np

from reportgen.metrics.arrays import Floats, dot
from reportgen.metrics.sample import Undefined
from reportgen.metrics.tally import NEGATIVE, POSITIVE, Counts


def require_both_classes(counts: Counts) -> None:
    if not (counts.positives and counts.negatives):
        raise Undefined("only one class is present")


def roc_area(counts: Counts) -> tuple[float, Floats]:
    require_both_classes(counts)
    q, p = counts.mass
    positives, negatives = counts.positives, counts.negatives
    positives_above = counts.tp - p / 2
    value = min(dot(q, positives_above) / (positives * negatives), 1.0)
    slopes = np.empty(counts.mass.shape)
    slopes[NEGATIVE] = (positives_above / positives - value) / negatives
    slopes[POSITIVE] = (1 - (counts.fp - q / 2) / negatives - value) / positives
    return value, slopes


def average_precision(counts: Counts) -> tuple[float, Floats]:
    require_both_classes(counts)
    p = counts.mass[POSITIVE]
    flagged = counts.tp + counts.fp
    precision = counts.tp / flagged
    value = min(dot(p, precision) / counts.positives, 1.0)
    # A row is among the flagged at its own block and at every later one, and shifts the precision of each.
    share = np.divide(p, flagged, out=flagged)
    slopes = np.empty(counts.mass.shape)
    np.cumsum((share * precision)[::-1], out=slopes[NEGATIVE, ::-1])
    np.cumsum((share * (1 - precision))[::-1], out=slopes[POSITIVE, ::-1])
    slopes[NEGATIVE] /= -counts.positives
    precision -= value
    slopes[POSITIVE] += precision
    slopes[POSITIVE] /= counts.positives
    return value, slopes


def partial_roc_area(counts: Counts, max_fpr: float) -> tuple[float, Floats]:
    """The plain area from FPR 0 to `max_fpr`, where the curve is cut by interpolation."""
    require_both_classes(counts)
    positives, negatives = counts.positives, counts.negatives
    limit = max_fpr * negatives
    blocks = int(np.searchsorted(counts.fp, limit)) + 1
    (q, p), tp, fp = counts.mass[:, :blocks], counts.tp[:blocks], counts.fp[:blocks]
    inside = np.ones(blocks)
    inside[-1] -= (fp[-1] - limit) / q[-1]
    height = tp - p + inside * p / 2
    height_at_limit = tp[-1] - (1 - inside[-1]) * p[-1]
    value = dot(inside * q, height) / (positives * negatives)
    slopes = np.zeros(counts.mass.shape)
    slopes[POSITIVE, :blocks] = np.maximum(limit - fp, 0) + inside**2 * q / 2
    slopes[NEGATIVE, :blocks] = inside * (height - height_at_limit)
    slopes[NEGATIVE] += max_fpr * height_at_limit - value * positives
    slopes[POSITIVE] -= value * negatives
    slopes /= positives * negatives
    return value, slopes


def standardised_partial_roc_area(counts: Counts, max_fpr: float) -> tuple[float, Floats]:
    """McClish's scale, on which chance is 0.5 and a perfect model 1."""
    area, slopes = partial_roc_area(counts, max_fpr)
    chance = max_fpr**2 / 2
    stretch = 0.5 / (max_fpr - chance)
    return min(0.5 + (area - chance) * stretch, 1.0), slopes * stretch
