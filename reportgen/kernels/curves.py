"""Curves from a tally, thinned for drawing. Areas never come from these."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.ranking import Counts, Ranking

_SWEEP_STEPS = 100


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None

    def thinned(self, strips: int = 160, *, log: bool = False) -> "Curve":
        """The first, lowest, highest and last point of each narrow strip of ascending x, and so every corner."""
        x, y = self.x, self.y
        if len(x) <= 2 * strips:
            return self
        borders = self._log_steps(strips) if log else np.linspace(x[0], x[-1], strips + 1)
        edges = np.unique(np.concatenate([[0], np.searchsorted(x, borders), [len(x)]])).tolist()
        kept = [
            place
            for start, end in pairwise(edges)
            for place in (start, start + int(y[start:end].argmin()), start + int(y[start:end].argmax()), end - 1)
        ]
        places = np.unique(kept)
        return Curve(x[places], y[places])

    def for_log_axis(self, strips: int = 240) -> "Curve":
        """A rising curve, thinned. Its slanting pieces, such as ties make, bend on that axis and so gain points."""
        short = self.thinned(strips, log=True)
        x, y, added = short.x, short.y, self._log_steps(strips // 2, reach=1e-3)[:-1]
        after = np.searchsorted(x, added)
        slanting = (y[after] > y[after - 1]) & (x[after] > 1.2 * x[after - 1]) & (x[after] > added)
        after, added = after[slanting], added[slanting]
        return Curve(np.insert(x, after, added), np.insert(y, after, np.interp(added, x, y)))

    def _log_steps(self, count: int, reach: float = 1.0) -> Floats:
        """From the least x above 0, or that times `reach`, to the last."""
        least = self.x[np.searchsorted(self.x, 0, "right")] * reach
        return np.geomspace(max(least, self.x[-1] * 1e-9), self.x[-1], count + 1)


def mirrored(ranking: Ranking) -> Ranking:
    """With the negatives as the class to find. Nothing is sorted again."""
    return Ranking(ranking.sample, -ranking.scores[::-1], ranking.order[::-1], ~ranking.positive[::-1])


def _from_zero(running: Floats, total: float) -> Floats:
    shares = np.zeros(len(running) + 1)
    np.divide(running, total, out=shares[1:])
    return shares


def roc(counts: Counts) -> Curve:
    return Curve(_from_zero(counts.fp, counts.negatives), _from_zero(counts.tp, counts.positives))


def precision_recall(counts: Counts) -> Curve:
    """Each precision holds from the previous recall up to its own, so the steps enclose the average precision."""
    precision = counts.tp / (counts.tp + counts.fp)
    precision = np.append(precision[0], precision)
    return Curve(_from_zero(counts.tp, counts.positives), precision)


def gain(counts: Counts) -> Curve:
    """The share of the positives among the top rows. A cut through equal scores takes its share of them."""
    flagged = _from_zero(counts.tp + counts.fp, counts.positives + counts.negatives)
    return Curve(flagged, _from_zero(counts.tp, counts.positives))


def sweep(ranking: Ranking, merged: Counts, also: Iterable[Floats]) -> Counts:
    """The counts at a few observed thresholds, spread evenly over the scores' range, the rows and each class.

    `also` holds further thresholds.
    """
    if np.count_nonzero(ranking.new_score) <= 2 * _SWEEP_STEPS:
        return ranking.cut_at(np.flatnonzero(ranking.new_score))
    evenly, shares = np.linspace(0, 1, _SWEEP_STEPS + 1), np.linspace(0, 1, _SWEEP_STEPS // 3 + 1)
    thresholds = [
        float(merged.thresholds[-1]) * (1 - evenly) + float(merged.thresholds[0]) * evenly,
        ranking.scores_at(shares),
        *(merged.thresholds[np.searchsorted(running, shares * running[-1])] for running in (merged.tp, merged.fp)),
        *also,
    ]
    return ranking.cut_at(ranking.reach(np.concatenate(thresholds)))


def histogram(ranking: Ranking, edges: Floats) -> tuple[Floats, Floats]:
    """The share of the positives and of the negatives in each bin. The outer bins take what lies beyond them."""
    tp, fp = ranking.flagged_at(np.concatenate([[-np.inf], edges[1:-1], [np.inf]]))
    return -np.diff(tp) / (tp[0] or 1), -np.diff(fp) / (fp[0] or 1)
