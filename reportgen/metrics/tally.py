"""The one count of scores behind every curve, area and operating point."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from reportgen.metrics.arrays import Bools, Floats, Ints, totals
from reportgen.metrics.sample import Cells, Sample

NEGATIVE, POSITIVE = 0, 1


@dataclass(frozen=True, eq=False)
class Counts:
    """Blocks of equal scores, from the highest: `mass[class, block]` is the weight of a class in a block."""

    thresholds: Floats
    mass: Floats

    @cached_property
    def tp(self) -> Floats:
        return np.cumsum(self.mass[POSITIVE])

    @cached_property
    def fp(self) -> Floats:
        return np.cumsum(self.mass[NEGATIVE])

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    def swapped(self) -> "Counts":
        """The classes swapped and the scores negated."""
        return Counts(-self.thresholds[::-1], self.mass[::-1, ::-1])

    def flagged_at(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """True and false positives at any thresholds."""
        ascending = self.thresholds[::-1]
        blocks = len(ascending) - np.searchsorted(ascending, thresholds.astype(ascending.dtype))
        return np.where(blocks, self.tp[blocks - 1], 0.0), np.where(blocks, self.fp[blocks - 1], 0.0)


@dataclass(frozen=True, eq=False)
class Tally(Counts):
    """Counts that can say which block each row fell in."""

    sample: Sample
    last_ranks: Ints
    locate: Callable[[Ints], Ints]

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.sample, self.mass, partial(self.locate, self.last_ranks))

    @cached_property
    def merged(self) -> "Tally":
        """Each run of negatives as one block: far shorter when positives are rare, with the same ROC and PR curves."""
        keep = self.mass[POSITIVE] > 0
        keep[:-1] |= keep[1:]
        keep[-1] = True
        ends = np.flatnonzero(keep)
        mass = np.empty((2, len(ends)))
        mass[POSITIVE] = self.mass[POSITIVE][ends]
        np.add.reduceat(self.mass[NEGATIVE], np.append(0, ends[:-1] + 1), out=mass[NEGATIVE])
        return Tally(self.thresholds[ends], mass, self.sample, self.last_ranks[ends], self.locate)


def count_scores(scores: Floats, positive: Bools, sample: Sample) -> Tally:
    """Tally finite scores, compared exactly as given."""
    ranked = np.sort(scores)
    first = np.ones(len(ranked), dtype=bool)
    np.not_equal(ranked[1:], ranked[:-1], out=first[1:])
    starts = np.flatnonzero(first)
    distinct = ranked if len(starts) == len(ranked) else ranked[starts]
    last_ranks = len(ranked) - starts[::-1]

    # Sorting values is several times faster than sorting rows, which only weights, groups and pairs need.
    descending = cache(lambda: np.argsort(scores)[::-1])

    def locate(last_ranks: Ints) -> Ints:
        blocks = len(last_ranks)
        index: Ints = np.empty(len(scores), dtype=np.int32 if blocks < 2**30 else np.int64)
        index[descending()] = np.repeat(np.arange(blocks, dtype=index.dtype), np.diff(last_ranks, prepend=0))
        index += np.multiply(positive, blocks, dtype=index.dtype)
        return index

    if sample.weights is None:
        mass = np.zeros((2, len(distinct)))
        np.add.at(mass[POSITIVE, ::-1], np.searchsorted(distinct, np.sort(scores[positive])), 1.0)
        np.subtract(np.diff(last_ranks, prepend=0), mass[POSITIVE], out=mass[NEGATIVE])
        return Tally(distinct[::-1], mass, sample, last_ranks, locate)
    weighed = totals(locate(last_ranks), sample.weights, 2 * len(distinct))
    return Tally(distinct[::-1], weighed.reshape(2, -1), sample, last_ranks, locate)
