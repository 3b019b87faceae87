"""Areas under the ROC and PR curves. Each gives its value and its derivatives."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats, dot, exceeds, pieces, totals
from reportgen.kernels.ranking import NEGATIVE, POSITIVE, Counts, Ranking, Tally
from reportgen.stats.sample import Statistic, Undefined

_MANY_POSITIVES = 10_000
_UNSEEN_BIAS = 0.8
"""The share of an unseen negative's cost that the interval allows for. With half, it covers 71% at 500 to one."""
_UNSEEN_STEP = 0.2
"""The share of an unseen negative's cost that the paired test allows for. With none, false positives reach 8%."""
_ALONE = 1e-9
"""Where the other rows hold less than this share of the weight, they are rounding error."""


def require_both_classes(counts: Counts) -> None:
    if not (counts.mass[POSITIVE].max() and counts.mass[NEGATIVE].max()):
        raise Undefined("only one class is present")


def roc_area(counts: Counts) -> tuple[float, Floats]:
    require_both_classes(counts)
    q, p = counts.mass
    positives, negatives = counts.positives, counts.negatives
    # For each class, the weight of the other that it is rightly ordered against, ties counting half.
    gradient = np.empty(counts.mass.shape)
    np.subtract(counts.tp, np.divide(p, 2, out=gradient[NEGATIVE]), out=gradient[NEGATIVE])
    np.subtract(np.divide(q, 2, out=gradient[POSITIVE]), counts.fp, out=gradient[POSITIVE])
    value = min(dot(q, gradient[NEGATIVE]) / (positives * negatives), 1.0)
    gradient -= [[value * positives], [(value - 1) * negatives]]
    gradient /= positives * negatives
    return value, gradient


def _running(start: float, terms: Floats) -> Floats:
    sums = np.append(start, terms)
    return np.cumsum(sums, out=sums)


@dataclass
class _PrecisionSums:
    """A row is among the flagged at its own block and at every later one, and shifts the precision of each.

    Those shifts are summed forward in one pass, a few blocks at a time, and taken from their total at the end.
    """

    tp: float = 0.0
    flagged: float = 0.0
    area: float = 0.0
    bias: float = 0.0
    lowered: float = 0.0
    raised: float = 0.0

    def add(self, mass: Floats, gradient: Floats, own: Floats | float | None) -> None:
        """Take in the next blocks, and write their gradient but for `finish`'s shift and scale.

        `own` is the weight of one positive in each block, if that is to be left out of its precision.
        """
        q, p = mass
        tp, flagged = _running(self.tp, p)[1:], _running(self.flagged, p + q)[1:]
        precision = tp / flagged
        if own is None:
            per_row, without = 1 / flagged, precision
        else:
            own = np.minimum(own, p)
            per_row = 1 / np.where(flagged - own > _ALONE * flagged, flagged - own, np.inf)
            without = (tp - own) * per_row
            if not per_row[0] and len(p) > 1:  # A positive that is alone at the top takes the next block's precision.
                without[0] = p[1] / (p[1] + q[1])
            self.bias += dot(p, precision - without)
        lowers = without * per_row
        raises = per_row - lowers
        lowering, raising = _running(self.lowered, p * lowers), _running(self.raised, p * raises)
        gradient[NEGATIVE] = lowering[:-1]
        np.subtract(precision if own is None else precision - own * raises, raising[:-1], out=gradient[POSITIVE])
        self.tp, self.flagged, self.lowered, self.raised = tp[-1], flagged[-1], lowering[-1], raising[-1]
        self.area += dot(p, precision)

    def finish(self) -> tuple[float, float, Floats, float]:
        """The area, its bias, what to take from each class's gradient, and what to multiply them by then."""
        value = min(self.area / float(self.tp), 1.0)
        return value, self.bias / float(self.tp), np.array([self.lowered, value - self.raised]), 1 / self.tp


def _own_weights(mass: Floats, squares: Floats) -> Floats:
    return squares / np.where(mass, mass, 1)


def leaving_one_out(area: Statistic, rows: int, left_out: Callable[[], Statistic]) -> Statistic:
    """Each positive counts toward its own precision, which biases the area and hides noise when they are few."""
    if rows > _MANY_POSITIVES:
        return area
    other = left_out()
    assert area.gradient is not None
    assert other.gradient is not None
    return replace(area, offset=other.gradient - area.gradient, bias=other.bias)


def with_heavy_negatives(area: Statistic, tally: Tally) -> Statistic:
    """Where a negative stands for many, the top of the list rests on few, and a test set that lacks one looks better.

    The bias is most of what one more at the top would cost, and the offsets are those of leaving each out.
    """
    if not tally.cells.sample.weighted or not exceeds(*tally.row_weights):
        return area
    excess, flagged = tally.row_weights[0] - tally.row_weights[1], tally.tp + tally.fp
    terms, offset = tally.mass[POSITIVE] * tally.tp / (flagged * tally.positives), np.zeros(tally.mass.shape)
    gains = terms * (1 / np.maximum(flagged - excess, np.where(tally.tp, tally.tp, flagged)) - 1 / flagged)
    offset[NEGATIVE] = -np.cumsum(gains[::-1])[::-1]
    unseen = dot(terms, excess / (flagged + excess))
    offset += 0 if area.offset is None else area.offset
    return replace(area, offset=offset, bias=area.bias + _UNSEEN_BIAS * unseen, step=_UNSEEN_STEP * unseen)


def average_precision(counts: Counts, square_mass: Floats | None = None) -> Statistic:
    """With a derivative for each class and block. Given the positives' squared weights, each is left out."""
    require_both_classes(counts)
    sums, gradient = _PrecisionSums(), np.empty(counts.mass.shape)
    for piece in pieces(len(counts.thresholds)):
        own = None if square_mass is None else _own_weights(counts.mass[POSITIVE, piece], square_mass[piece])
        sums.add(counts.mass[:, piece], gradient[:, piece], own)
    value, bias, shifts, scale = sums.finish()
    gradient -= shifts[:, None]
    gradient *= scale
    return Statistic(value, gradient, bias=bias)


def average_precision_of_negatives(ranking: Ranking, *, left_out: bool = False) -> Statistic:
    """With a derivative for each place. Nearly every score has a negative, so the blocks are never all held at once."""
    sums, gradient = _PrecisionSums(), np.empty(ranking.sample.rows)
    for piece in reversed(ranking.pieces):
        mass, cells = ranking.count(piece, ranking.new_score)
        of_cells = np.empty(mass.shape)
        own: Floats | float | None = 1.0 if left_out else None
        if left_out and ranking.sample.weighted:
            squares = totals(cells, ranking.squares_at(piece), mass.size).reshape(mass.shape)
            own = _own_weights(mass, squares)[NEGATIVE, ::-1]
        sums.add(mass[::-1, ::-1], of_cells[::-1, ::-1], own)
        gradient[piece] = of_cells.ravel()[cells]
    value, bias, (of_positives, of_negatives), scale = sums.finish()
    for piece in pieces(ranking.sample.rows):
        gradient[piece] -= np.where(ranking.positive[piece], of_positives, of_negatives)
        gradient[piece] *= scale
    return Statistic(value, gradient, ranking.places, bias=bias)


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
    gradient = np.zeros(counts.mass.shape)
    gradient[POSITIVE, :blocks] = np.maximum(limit - fp, 0) + inside**2 * q / 2
    gradient[NEGATIVE, :blocks] = inside * (height - height_at_limit)
    gradient[NEGATIVE] += max_fpr * height_at_limit - value * positives
    gradient[POSITIVE] -= value * negatives
    gradient /= positives * negatives
    return value, gradient


def standardised_partial_roc_area(counts: Counts, max_fpr: float) -> tuple[float, Floats]:
    """McClish's scale, on which chance is 0.5 and a perfect model 1."""
    area, gradient = partial_roc_area(counts, max_fpr)
    chance = max_fpr**2 / 2
    stretch = 0.5 / (max_fpr - chance)
    gradient *= stretch
    return min(0.5 + (area - chance) * stretch, 1.0), gradient
