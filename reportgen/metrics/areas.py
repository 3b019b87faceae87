"""Areas under the ROC and PR curves. Each gives its value and a derivative for every class and block."""

import numpy as np

from reportgen.metrics.arrays import Floats, dot
from reportgen.metrics.sample import Undefined
from reportgen.metrics.tally import NEGATIVE, POSITIVE, Counts

_CHUNK = 1 << 15


def require_both_classes(counts: Counts) -> None:
    if not (counts.mass[POSITIVE].max() and counts.mass[NEGATIVE].max()):
        raise Undefined("only one class is present")


def roc_area(counts: Counts) -> tuple[float, Floats]:
    require_both_classes(counts)
    q, p = counts.mass
    positives, negatives = counts.positives, counts.negatives
    # For each class, the weight of the other that it is rightly ordered against, ties counting half.
    slopes = np.empty(counts.mass.shape)
    np.subtract(counts.tp, np.divide(p, 2, out=slopes[NEGATIVE]), out=slopes[NEGATIVE])
    np.subtract(np.divide(q, 2, out=slopes[POSITIVE]), counts.fp, out=slopes[POSITIVE])
    value = min(dot(q, slopes[NEGATIVE]) / (positives * negatives), 1.0)
    slopes -= [[value * positives], [(value - 1) * negatives]]
    slopes /= positives * negatives
    return value, slopes


def average_precision(counts: Counts) -> tuple[float, Floats]:
    """A row is among the flagged at its own block and at every later one, and shifts the precision of each.

    Those shifts are summed forward in one pass, a few blocks at a time, and taken from their total at the end.
    """
    require_both_classes(counts)
    slopes = np.empty(counts.mass.shape)
    tp = flagged = area = lowered = raised = 0.0
    for start in range(0, len(counts.thresholds), _CHUNK):
        (q, p), out = counts.mass[:, start : start + _CHUNK], slopes[:, start : start + _CHUNK]
        tps, all_flagged = tp + np.cumsum(p), flagged + np.cumsum(p + q)
        precision, share = tps / all_flagged, p / all_flagged
        lowering = np.cumsum(np.append(lowered, share * precision))
        raising = np.cumsum(np.append(raised, share * (1 - precision)))
        out[NEGATIVE], out[POSITIVE] = lowering[:-1], precision - raising[:-1]
        tp, flagged, lowered, raised = tps[-1], all_flagged[-1], lowering[-1], raising[-1]
        area += dot(p, precision)
    value = min(area / float(tp), 1.0)
    slopes -= [[lowered], [value - raised]]
    slopes *= 1 / tp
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
