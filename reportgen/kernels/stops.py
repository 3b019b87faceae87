"""A few thresholds that follow a model's scores, with the exact counts at each, for the reader to try."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.ranking import Counts, Ranking


@dataclass(frozen=True, eq=False)
class Stops:
    """From the strictest threshold, in oriented scores."""

    scores: Floats
    """The lowest score that each stop flags."""
    below: Floats
    """The highest that it does not. Where that is unknown, its own."""
    counts: Confusion

    @classmethod
    def of(cls, counts: Counts, steps: int, ranking: Ranking | None = None) -> "Stops":
        """With no ranking, they are at the scores of positives, since the other blocks may have no one score."""
        shares = np.arange(steps + 1) / steps
        by_positives = np.searchsorted(counts.tp, shares * counts.positives)
        blocks = np.append(by_positives, np.searchsorted(counts.fp, shares[::2] * counts.negatives))
        blocks = np.unique(blocks if ranking else np.searchsorted(counts.tp, counts.tp[blocks].clip(min=1e-300)))
        scores, tp, fp = counts.thresholds[blocks], counts.tp[blocks], counts.fp[blocks]
        below = next_lower(ranking, scores) if ranking else scores
        return cls(scores, below, Confusion(tp, fp, counts.positives - tp, counts.negatives - fp))

    @property
    def thresholds(self) -> Floats:
        return round_between(self.below, self.scores)


def next_lower(ranking: Ranking, scores: Floats) -> Floats:
    """Below the lowest score it makes one up, so that the last stop need not be a row's own."""
    places: Ints = ranking.reach(scores)
    lower = ranking.scores[np.minimum(places, ranking.sample.rows - 1)]
    return np.where(places < ranking.sample.rows, lower, -beyond(-scores))


def beyond(scores: Floats) -> Floats:
    """Somewhat higher."""
    with np.errstate(over="ignore"):
        higher: Floats = np.nan_to_num(scores + np.where(scores, np.abs(scores), 1) / 2)
    return higher


def round_between(lows: Floats, highs: Floats) -> Floats:
    """The number with the fewest digits above each low, up to its high, in the scores' own precision.

    As a threshold it flags what the high does. It is quick to read, and seldom any row's score.

    >>> round_between(np.array([0.4271, 0.28, -3.0, 7.125]), np.array([0.4318, 0.29, 41.0, 7.125])).tolist()
    [0.43, 0.29, 0.0, 7.125]
    """
    # By way of text, so that 0.29 in single precision stays 0.29.
    found = highs.astype(str).astype(np.float64) if highs.dtype == np.float32 else highs.astype(np.float64)
    with np.errstate(all="ignore"):
        middles, decimals = lows / 2 + found / 2, -np.floor(np.log10(found - lows))
        for near, places in ((middles, decimals), (middles, decimals - 1), (found, decimals - 1)):
            up, down = 10.0 ** places.clip(min=0), 10.0 ** -places.clip(max=0)
            rounded = np.round(near * up / down) * down / up + 0.0
            compared = rounded.astype(highs.dtype)
            found = np.where((lows < compared) & (compared <= highs), rounded, found)
    return found
