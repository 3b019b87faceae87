"""Curves from a tally, thinned for drawing. Areas never come from these."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.ranking import Counts, Ranking


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats

    def thinned(self, strips: int = 160) -> "Curve":
        """The first, lowest, highest and last point of each narrow strip of ascending x, and so every corner."""
        x, y = self.x, self.y
        if len(x) <= 2 * strips:
            return self
        edges = np.unique(np.append(np.searchsorted(x, np.linspace(x[0], x[-1], strips + 1)), len(x))).tolist()
        kept = [
            place
            for start, end in pairwise(edges)
            for place in (start, start + int(y[start:end].argmin()), start + int(y[start:end].argmax()), end - 1)
        ]
        places = np.unique(kept)
        return Curve(x[places], y[places])


def roc(counts: Counts) -> Curve:
    return Curve(np.append(0, counts.fp / counts.negatives), np.append(0, counts.tp / counts.positives))


def precision_recall(counts: Counts) -> Curve:
    """Each precision holds from the previous recall up to its own, so the steps enclose the average precision."""
    precision = counts.tp / (counts.tp + counts.fp)
    return Curve(np.append(0, counts.tp / counts.positives), np.append(precision[0], precision))


def gain(counts: Counts) -> Curve:
    """The share of the positives among the top rows. A cut through equal scores takes its share of them."""
    flagged = (counts.tp + counts.fp) / (counts.positives + counts.negatives)
    return Curve(np.append(0, flagged), np.append(0, counts.tp / counts.positives))


def sweep(ranking: Ranking, merged: Counts, steps: int = 100) -> Counts:
    """The counts at a few observed thresholds, spread evenly over the scores' range, the rows and each class."""
    if np.count_nonzero(ranking.new_score) <= 2 * steps:
        return ranking.cut_at(np.flatnonzero(ranking.new_score))
    evenly, shares = np.linspace(0, 1, steps + 1), np.linspace(0, 1, steps // 3 + 1)
    thresholds = [
        float(merged.thresholds[-1]) * (1 - evenly) + float(merged.thresholds[0]) * evenly,
        ranking.scores[(shares * (ranking.sample.rows - 1)).astype(np.intp)],
        *(merged.thresholds[np.searchsorted(running, shares * running[-1])] for running in (merged.tp, merged.fp)),
    ]
    return ranking.cut_at(ranking.reach(np.concatenate(thresholds)))


def histogram(ranking: Ranking, edges: Floats) -> tuple[Floats, Floats]:
    """The share of the positives and of the negatives in each bin. The outer bins take what lies beyond them."""
    tp, fp = ranking.flagged_at(np.concatenate([[-np.inf], edges[1:-1], [np.inf]]))
    return -np.diff(tp) / (tp[0] or 1), -np.diff(fp) / (fp[0] or 1)
