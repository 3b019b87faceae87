"""Curves from a tally, thinned for drawing. Areas never come from these."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.metrics.arrays import Floats
from reportgen.metrics.tally import Counts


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


def sweep(counts: Counts, steps: int = 100) -> Counts:
    """The tally at a few observed thresholds, spread evenly over the scores' range and over each class."""
    ascending = counts.thresholds[::-1]
    last = len(ascending) - 1
    shares = np.linspace(0, 1, steps // 2 + 1)
    evenly = np.linspace(0, 1, steps + 1)
    even_scores = (float(ascending[0]) * (1 - evenly) + float(ascending[-1]) * evenly).astype(ascending.dtype)
    blocks = np.concatenate(
        [
            last - np.searchsorted(ascending, even_scores),
            np.searchsorted(counts.tp, shares * counts.positives),
            np.searchsorted(counts.fp, shares * counts.negatives),
        ]
    )
    kept = np.arange(last + 1) if last < 2 * steps else np.unique(blocks.clip(0, last))
    return Counts(counts.thresholds[kept], np.diff([counts.fp[kept], counts.tp[kept]], prepend=0))


def histogram(counts: Counts, edges: Floats) -> tuple[Floats, Floats]:
    """The share of the positives and of the negatives in each bin. The outer bins take what lies beyond them."""
    tp, fp = counts.flagged_at(edges[1:-1])
    return (
        -np.diff(tp, prepend=counts.positives, append=0) / (counts.positives or 1),
        -np.diff(fp, prepend=counts.negatives, append=0) / (counts.negatives or 1),
    )
