"""Pointwise intervals around the ROC and precision–recall curves.

The height of a curve is unsure for two reasons: the rate at a given threshold is, and so is the threshold that gives
the rate across. The second is read off the curve itself, between the ends of that rate's interval (Agresti and
Coull's), so no slope is estimated. The margins are added in squares, each side on its own (Zou and Donner's MOVER).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, ndtri, stdtrit

from reportgen.arrays import Floats, Ints
from reportgen.kernels.ranking import Counts, Ranking

Band = tuple[Floats, Floats]

_RECALL, _FPR, _ODDS = range(3)
_SIDES = np.array([[-1], [1]])
_CUTS = expit(np.linspace(-4.5, 3, 11))
"""The recalls and the FPRs at which the effects of weights and groups are measured. They change slowly in between."""


@dataclass(frozen=True, eq=False)
class Bands:
    counts: Counts
    rates: Floats
    """The recall and the FPR at a few cuts."""
    trials: Floats
    """For each of them, as many plain rows as would make it so unsure."""
    correlation: Floats
    """At each cut, between the recall, the FPR and the log odds of a negative."""
    odds_error: float
    quantile: float

    @classmethod
    def of(cls, ranking: Ranking, counts: Counts, size: float, confidence: float) -> "Bands":
        """`size` is the effective sample size, and `counts` has both classes."""
        blocks = [np.searchsorted(running, _CUTS * running[-1]) for running in (counts.tp, counts.fp)]
        ends = np.unique(np.append(ranking.reach(counts.thresholds[np.concatenate(blocks)]), ranking.sample.rows))
        totals = np.array([[counts.positives], [counts.negatives]])
        rates, apart = np.array(ranking.above(ends)) / totals, _products_of_rows(ranking, ends)
        groups = ranking.sample.effective_groups
        covariance = _covariance(apart if groups is None else _products_of_groups(ranking, ends), rates, totals[:, 0])
        if groups is not None:  # Few groups hide some of their own spread.
            covariance *= (1 + 1 / max(min(groups, size) - 1, 1)) ** 2
        errors = np.sqrt(np.einsum("kii->ik", covariance).clip(min=1e-300))
        sizes = totals[:, 0] ** 2 / apart[-1].diagonal()[:2]
        trials = np.array([_trials(*each) for each in zip(rates, errors, sizes, strict=False)])
        correlation = (covariance / errors.T[:, :, None] / errors.T[:, None, :]).clip(-1, 1)
        tail = (1 + confidence) / 2
        quantile = ndtri(tail) if groups is None else stdtrit(max(min(groups, size) - 1, 1), tail)
        return cls(counts, rates, trials, correlation, float(errors[_ODDS, -1]), float(quantile))

    def roc(self, fpr: Floats) -> Band:
        """Of the recall at each FPR."""
        recall, of_threshold, of_rate = self._margins(_FPR, fpr)
        shared = self._correlation(_FPR, fpr, _RECALL, _FPR)
        below, above = np.sqrt((of_rate**2 + of_threshold**2 - 2 * shared * of_rate * of_threshold).clip(min=0))
        return (recall - below).clip(0, 1), (recall + above).clip(0, 1)

    def precision_recall(self, recall: Floats) -> Band:
        """Of the precision at each recall, which follows from the FPR there and the odds of a negative."""
        tp = self.counts.tp
        recall = recall.clip(min=tp[np.searchsorted(tp, 0, "right")] / tp[-1])
        fpr, of_threshold, of_rate = self._margins(_RECALL, recall)
        of_odds = fpr * np.abs(np.expm1(_SIDES * min(self.quantile * self.odds_error, 50)))
        parts = {_RECALL: -of_threshold, _FPR: of_rate, _ODDS: of_odds}
        squares = sum(
            parts[one] * parts[other] * (1 if one == other else self._correlation(_RECALL, recall, one, other))
            for one in parts
            for other in parts
        )
        below, above = np.sqrt(np.maximum(squares, 0))
        found = recall * self.counts.positives / self.counts.negatives
        return found / (found + fpr + above), found / (found + (fpr - below).clip(min=0))

    def _margins(self, across: int, at: Floats) -> tuple[Floats, Floats, Floats]:
        """The other rate, and how far below and above it the threshold's noise reaches, and how far its own."""
        x, y = (self.counts.tp, self.counts.fp)[:: 1 if across == _RECALL else -1]

        def height(shares: Floats) -> Floats:
            return _along(x, y, shares * x[-1], last=across == _FPR) / float(y[-1])

        def ends(rate: int, share: Floats) -> Floats:
            ratio = self.quantile**2 / np.interp(at, self.rates[across], self.trials[rate])
            centre = (share + ratio / 2) / (1 + ratio)
            span: Floats = centre + _SIDES * np.sqrt(ratio * centre * (1 - centre) / (1 + ratio))
            return span.clip(0, 1)

        other, reach = height(at), ends(across, at)
        # The threshold may lie beyond the class's first or last row, where the curve could be anything.
        heights = np.where((reach > 0) & (reach < 1), height(reach), reach)
        return other, np.abs(heights - other), np.abs(ends(1 - across, other) - other)

    def _correlation(self, across: int, at: Floats, one: int, other: int) -> Floats:
        return np.interp(at, self.rates[across], self.correlation[:, one, other])


def _along(x: Floats, y: Floats, at: Floats, *, last: bool) -> Floats:
    """The height of a rising curve from the origin. Where it rises straight up, the first or the last."""
    after = np.searchsorted(x, at * (1 + (1e-12 if last else -1e-12)), "right" if last else "left").clip(max=len(x) - 1)
    x0, y0 = (np.where(after, running[after - 1], 0) for running in (x, y))
    width = x[after] - x0
    part = np.divide(at - x0, width, out=np.full(at.shape, float(last)), where=width > 0)
    heights: Floats = y0 + part.clip(0, 1) * (y[after] - y0)
    return heights


def _products_of_rows(ranking: Ranking, ends: Ints) -> Floats:
    """At each cut, the sums of products of a row's weight as a true positive, false positive, positive and negative."""
    if not ranking.sample.weighted:
        squares = np.array(ranking.above(ends))
    else:
        starts, squared = np.append(0, ends[:-1]), ranking.squares_at(slice(None))
        squares = np.cumsum(
            [np.add.reduceat(squared * own, starts) for own in (ranking.positive, ~ranking.positive)], 1
        )
    products = np.zeros((len(ends), 4, 4))
    for side, own in enumerate(squares):
        products[:, side::2, side::2] = own[:, None, None]
        products[:, side + 2, side + 2] = own[-1]
    return products


def _products_of_groups(ranking: Ranking, ends: Ints) -> Floats:
    """The same of a group's weight."""
    sample, weights = ranking.sample, ranking.weights_at(slice(None))
    assert sample.groups is not None
    cells, sums = sample.groups[ranking.order] + np.intp(sample.units) * ~ranking.positive, np.zeros((4, sample.units))
    sums[2:] = np.bincount(cells, weights, 2 * sample.units).reshape(2, -1)
    products = []
    for start, end in pairwise([0, *ends.tolist()]):
        np.add.at(sums.reshape(-1), cells[start:end], 1.0 if weights is None else weights[start:end])
        products.append(np.einsum("ig,jg", sums, sums))
    return np.array(products)


def _covariance(products: Floats, rates: Floats, totals: Floats) -> Floats:
    """Of the recall, the FPR and the log odds of a negative, by the delta method."""
    gradient = np.zeros((len(products), 3, 4))
    for side in (_RECALL, _FPR):
        gradient[:, side, side], gradient[:, side, side + 2] = 1 / totals[side], -rates[side] / totals[side]
    gradient[:, _ODDS, 2:] = np.array([-1, 1]) / totals
    return gradient @ products @ gradient.transpose(0, 2, 1)


def _trials(rate: Floats, error: Floats, size: float) -> Floats:
    """At most the class's effective size. A rate of 0 or 1 shows no noise, so it takes after its neighbours."""
    inside = np.flatnonzero((rate > 0) & (rate < 1 - 1e-9))
    if not len(inside):
        return np.full(len(rate), size)
    trials = np.minimum((rate * (1 - rate))[inside] / error[inside] ** 2, size)
    return np.interp(np.arange(len(rate)), inside, trials)
