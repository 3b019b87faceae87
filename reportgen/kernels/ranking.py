"""The one sort of a model's scores, behind every curve, area and operating point."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, each_piece, pieces, totals
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.sorting import descending
from reportgen.parallel import once
from reportgen.stats.sample import Cells, Sample

NEGATIVE, POSITIVE = 0, 1


@dataclass(frozen=True, eq=False)
class Counts:
    """Blocks of scores, from the highest: `mass[class, block]` is the weight of a class in a block."""

    thresholds: Floats
    """The lowest score of each block."""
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

    def confusion(self, blocks: int | slice = slice(None)) -> Confusion:
        """With the threshold at the end of each block, or of one."""
        tp, fp = self.tp[blocks], self.fp[blocks]
        return Confusion(tp, fp, self.positives - tp, self.negatives - fp)


@dataclass(frozen=True, eq=False)
class Tally(Counts):
    """Counts that can say which block each row fell in."""

    cells: Cells

    @once
    def row_weights(self) -> tuple[float, float]:
        """Of a typical negative and a typical positive, as they bear on the variance."""
        negative, positive = (self.cells.square_mass.sum(axis=1) / self.mass.sum(axis=1)).tolist()
        return negative, positive


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows from the highest score down. A place is a position in that order, and a block a run of places."""

    sample: Sample
    scores: Floats
    """By place, as the rest are."""
    order: Ints
    """The row at each place."""
    positive: Bools

    @classmethod
    def of(cls, scores: Floats, positive: Bools, sample: Sample) -> "Ranking":
        return cls(sample, *descending(scores, positive))

    @once
    def new_score(self) -> Bools:
        """Whether each place starts a block of equal scores."""
        return np.append(True, self.scores[1:] != self.scores[:-1])

    @once
    def _weights(self) -> Floats:
        weights = self.sample.weights
        return np.broadcast_to(1.0, self.sample.rows) if weights is None else weights[self.order]

    def weights_at(self, places: slice) -> Floats | None:
        return None if self.sample.weights is None else self._weights[places]

    def squares_at(self, places: slice) -> Floats:
        return self.sample.squares(self.order[places])

    def scores_at(self, shares: Floats) -> Floats:
        """So far down the rows, by weight."""
        return self.scores[self.crossing(np.add, shares * self.sample.weight)[0]]

    @once
    def pieces(self) -> list[slice]:
        """Runs of places that fit the processor's cache, as far as they can without parting equal scores."""
        firsts = (piece.start + int(self.new_score[piece].argmax()) for piece in pieces(self.sample.rows))
        starts = [place for place in firsts if self.new_score[place]]
        return [slice(*ends) for ends in pairwise([*starts, self.sample.rows])]

    def count(self, piece: slice, starts: Bools) -> tuple[Floats, Ints]:
        """A piece's weight by class and block, and each place's cell in that. `starts` marks where blocks start."""
        cells = starts[piece].astype(np.intp)
        cells[0] = 0
        blocks = int(np.cumsum(cells, out=cells)[-1]) + 1
        cells += blocks * self.positive[piece]
        return totals(cells, self.weights_at(piece), 2 * blocks).reshape(2, -1), cells

    def tally(self, starts: Bools) -> Tally:
        """`starts` marks where blocks start, and must mark where each piece does."""
        ends = np.append(np.flatnonzero(starts[1:]), self.sample.rows - 1).astype(self.order.dtype)
        mass = np.concatenate([self.count(piece, starts)[0] for piece in self.pieces], axis=1)
        return Tally(self.scores[ends], mass, Cells(self.sample, mass, lambda: self.locate(ends + 1)))

    def locate(self, ends: Ints) -> Ints:
        """Each row's class and block, as a position in the flattened mass of blocks that end before some places."""
        index: Ints = np.empty(self.sample.rows, np.int32 if len(ends) < 2**30 else np.int64)

        def scatter(piece: slice) -> None:
            first, last = np.searchsorted(ends, np.array([piece.start, piece.stop - 1], ends.dtype), "right").tolist()
            sizes = np.diff(np.concatenate([[piece.start], ends[first:last], [piece.stop]]))
            cells = np.repeat(np.arange(first, last + 1, dtype=index.dtype), sizes)
            cells += np.multiply(self.positive[piece], len(ends), dtype=index.dtype)
            index[self.order[piece].astype(np.intp)] = cells

        each_piece(scatter, self.sample.rows)
        return index

    @property
    def places(self) -> Cells:
        """A cell for each place."""

        def locate() -> Ints:
            places = np.empty_like(self.order)
            places[self.order] = np.arange(self.sample.rows, dtype=places.dtype)
            return places

        return Cells(self.sample, self._weights, locate)

    def merged(self) -> Tally:
        """A block for each score that a positive has, and one for each run of negatives between them.

        It is far shorter than a block for every score when positives are rare, and has the same ROC and PR curves.
        The highest score keeps a block to itself, since a rule may do best by flagging as little as it can.
        """
        starts = np.zeros(self.sample.rows, dtype=bool)
        for piece in self.pieces:
            new, positive = self.new_score[piece], self.positive[piece].copy()
            blocks = slice(None) if new.all() else np.flatnonzero(new)
            held = positive if isinstance(blocks, slice) else np.logical_or.reduceat(positive, blocks)
            held[1:] |= held[:-1]
            held[:2] = True
            starts[piece][blocks] = held
        return self.tally(starts)

    @once
    def _positive_places(self) -> Ints:
        return np.flatnonzero(self.positive)

    @once
    def _running_weights(self) -> Floats:
        sums = np.zeros((2, self.sample.rows + 1))
        np.multiply([self.positive, ~self.positive], self._weights, out=sums[:, 1:])
        return np.cumsum(sums, axis=1, out=sums)

    def above(self, places: Ints) -> tuple[Floats, Floats]:
        """The weight of the positives and of the negatives before some places."""
        if self.sample.weights is not None:
            return self._running_weights[0, places], self._running_weights[1, places]
        tp = np.searchsorted(self._positive_places, places).astype(np.float64)
        return tp, places - tp

    def reach(self, thresholds: Floats, side: Literal["left", "right"] = "left") -> Ints:
        """How many scores are at least each threshold or, from the right, above it."""
        return self.sample.rows - np.searchsorted(self.scores[::-1], thresholds.astype(self.scores.dtype), side)

    def crossing(self, rising: Callable[[Floats, Floats], Floats], levels: Floats) -> tuple[Ints, Ints]:
        """By bisection, the equal scores in which a function of the true and false positives passes each level.

        It gives the places at which they start, and those at which the next scores do.
        """
        places, last = np.zeros(len(levels), np.intp), self.sample.rows - 1
        for bit in reversed(range(last.bit_length())):
            ahead = np.minimum(places + (1 << bit), last)
            np.copyto(places, ahead, where=rising(*self.above(ahead)) <= levels)
        return self.reach(self.scores[places], "right"), self.reach(self.scores[places])

    def flagged_at(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """True and false positives at any thresholds."""
        return self.above(self.reach(thresholds))

    def cut_at(self, places: Ints) -> Counts:
        """The counts of a few long blocks, which end before some places and at the last row."""
        ends = np.unique(np.append(places[places > 0], self.sample.rows))
        tp, fp = self.above(ends)
        return Counts(self.scores[ends - 1], np.diff([fp, tp], prepend=0))
