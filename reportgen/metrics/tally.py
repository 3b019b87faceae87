"""The one count of scores behind every curve, area and operating point."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from reportgen.metrics.arrays import Bools, Floats, Ints, sorting_order, totals
from reportgen.metrics.once import once
from reportgen.metrics.sample import Cells, Sample

NEGATIVE, POSITIVE = 0, 1


@dataclass(frozen=True, eq=False)
class Counts:
    """Blocks of equal scores, from the highest: `mass[class, block]` is the weight of a class in a block."""

    thresholds: Floats
    mass: Floats

    @once
    def tp(self) -> Floats:
        return np.cumsum(self.mass[POSITIVE])

    @once
    def fp(self) -> Floats:
        return np.cumsum(self.mass[NEGATIVE])

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    def swapped(self) -> "Counts":
        """The classes swapped, and the blocks from the lowest score up."""
        return Counts(self.thresholds[::-1], self.mass[::-1, ::-1])

    def flagged_at(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """True and false positives at any thresholds."""
        ascending = self.thresholds[::-1]
        blocks = len(ascending) - np.searchsorted(ascending, thresholds.astype(ascending.dtype))
        return np.where(blocks, self.tp[blocks - 1], 0.0), np.where(blocks, self.fp[blocks - 1], 0.0)


@dataclass(frozen=True, eq=False)
class Tally(Counts):
    """Counts that can say which block each row fell in."""

    sample: Sample
    locate: Callable[[Floats], Ints]
    """Each row's class and block, given the lowest score of each block."""

    @once
    def cells(self) -> Cells:
        return Cells(self.sample, self.mass, partial(self.locate, self.thresholds))

    @property
    def merged(self) -> "Tally":
        """Each run of negatives as one block: far shorter when positives are rare, with the same ROC and PR curves."""
        return self._shortened or self

    @once
    def _shortened(self) -> "Tally | None":
        keep = self.mass[POSITIVE] > 0
        keep[:-1] |= keep[1:]
        keep[-1] = True
        if 2 * np.count_nonzero(keep) > len(keep):
            return None  # Copying would cost more than it saves.
        ends = np.flatnonzero(keep)
        mass = np.empty((2, len(ends)))
        mass[POSITIVE] = self.mass[POSITIVE][ends]
        np.add.reduceat(self.mass[NEGATIVE], np.append(0, ends[:-1] + 1), out=mass[NEGATIVE])
        return Tally(self.thresholds[ends], mass, self.sample, self.locate)


def count_scores(scores: Floats, positive: Bools, sample: Sample) -> Tally:
    """Tally finite scores, compared exactly as given."""
    ranked = np.sort(scores)
    repeats = np.flatnonzero(ranked[1:] == ranked[:-1])
    distinct = np.delete(ranked, repeats) if len(repeats) else ranked
    # Each repeat's block, counted from the lowest score.
    repeats -= np.arange(len(repeats))

    # Sorting values is several times faster than sorting rows, which only weights, groups and pairs need.
    ascending = cache(partial(sorting_order, scores))

    def locate(thresholds: Floats) -> Ints:
        blocks = len(thresholds)
        starts = np.arange(blocks) if blocks == len(distinct) else np.searchsorted(distinct, thresholds[::-1])
        starts += np.searchsorted(repeats, starts)
        index: Ints = np.empty(len(scores), dtype=np.int32 if blocks < 2**30 else np.int64)
        index[ascending()] = np.repeat(np.arange(blocks, dtype=index.dtype)[::-1], np.diff(starts, append=len(scores)))
        index += np.multiply(positive, blocks, dtype=index.dtype)
        return index

    if sample.weights is not None:
        mass = totals(locate(distinct[::-1]), sample.weights, 2 * len(distinct)).reshape(2, -1)
        return Tally(distinct[::-1], mass, sample, locate)
    mass = np.zeros((2, len(distinct)))
    of_positives = scores[positive]
    of_positives.sort()
    np.add.at(mass[POSITIVE, ::-1], np.searchsorted(distinct, of_positives), 1.0)
    np.subtract(1.0, mass[POSITIVE], out=mass[NEGATIVE])
    np.add.at(mass[NEGATIVE, ::-1], repeats, 1.0)
    return Tally(distinct[::-1], mass, sample, locate)
