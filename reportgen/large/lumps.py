"""A model's scores, with the rows lumped together wherever the ROC and PR curves cannot tell them apart.

Every distinct score of one class is collected. The other class's rows are counted at those scores and in the gaps
between them. Each lump then stands in the usual kernels as one row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, Ints, pieces
from reportgen.errors import InputError
from reportgen.kernels.scale import Scale

MAX_SCORES = 50_000_000


@dataclass(frozen=True, eq=False)
class Lumps:
    scores: Floats
    """Ascending. Each is at most its lump's lowest, and above every lower score of either class."""
    sums: Floats
    """A row of counts. With weights, rows of the weights, of their squares and of the counts."""

    @classmethod
    def of(cls, scores: Floats, weights: Floats | None) -> "Lumps":
        """One for each distinct score."""
        ranked, terms = _ranked(scores, weights)
        starts = _starts(ranked)
        return cls(ranked[starts], _sums(terms, starts, len(ranked)))

    @classmethod
    def within(cls, bounds: Floats, scores: Floats, weights: Floats | None, scale: Scale) -> "Lumps":
        """One for each distinct score in the stretches that `Counting.around` gave, and one between each two of those.

        The sums start with a further row, of the weights times the probabilities.
        """
        ranked, terms = _ranked(scores, weights)
        expected = np.zeros(len(ranked)) if scale.kind == "raw" else scale.probabilities(ranked)
        cuts = np.append(ranked.searchsorted(bounds), len(ranked))
        for bound, start, end in zip(bounds[::2], cuts[::2], cuts[1::2], strict=False):
            ranked[start:end] = bound
        starts = _starts(ranked)
        expected = np.add.reduceat(expected if terms is None else expected * terms, starts)
        return cls(ranked[starts], np.vstack([expected, _sums(terms, starts, len(ranked))]))

    @classmethod
    def joined(cls, parts: Sequence["Lumps"]) -> "Lumps":
        scores = np.concatenate([each.scores for each in parts])
        order = np.argsort(scores)
        starts, sums = _starts(scores := scores[order]), np.concatenate([each.sums for each in parts], axis=1)
        return cls(scores[starts], np.add.reduceat(sums[:, order], starts, axis=1))

    def take(self, among: Bools) -> "Lumps":
        return Lumps(self.scores[among], self.sums[:, among])

    def beside(self, others: "Lumps") -> tuple["Lumps", Bools]:
        """Both classes' in one order, and which are ours. At one score, ours comes last."""
        ours = np.zeros(len(self.scores) + len(others.scores), bool)
        ours[reached(others.scores, self.scores) + np.arange(len(self.scores))] = True
        both = Lumps(np.empty(len(ours), self.scores.dtype), np.empty((len(self.sums), len(ours))))
        for own, among in ((self, ours), (others, ~ours)):
            places = np.flatnonzero(among)
            both.scores[places], both.sums[:, places] = own.scores, own.sums
        return both, ours


def _ranked(scores: Floats, weights: Floats | None) -> tuple[Floats, Floats | None]:
    if weights is None:
        return np.sort(scores), None
    order = np.argsort(scores)
    return scores[order], weights[order]


def _starts(ranked: Floats | Ints) -> Ints:
    return np.flatnonzero(np.append(len(ranked) > 0, ranked[1:] != ranked[:-1]))


def _sums(weights: Floats | None, starts: Ints, rows: int) -> Floats:
    counts = np.diff(starts, append=rows)
    terms = [] if weights is None else [np.add.reduceat(each, starts) for each in (weights, weights**2)]
    return np.array([*terms, counts], np.float64)


@dataclass(eq=False)
class Collected:
    """Distinct scores as they arrive. They are merged only when they may be too many."""

    parts: list[Lumps]
    too_many: str
    """The error."""

    def __add__(self, other: "Collected") -> "Collected":
        self.parts += other.parts
        if sum(len(each.scores) for each in self.parts) > 1.2 * MAX_SCORES:
            self.merged()
        return self

    def merged(self) -> Lumps:
        self.parts = [Lumps.joined(self.parts)]
        if len(self.parts[0].scores) > MAX_SCORES:
            raise InputError(self.too_many)
        return self.parts[0]


def reached(edges: Floats, ranked: Floats) -> Ints:
    """How many edges each of some ascending scores is at or above. Short stretches keep the search in the cache."""
    found = np.empty(len(ranked), np.intp)
    for piece in pieces(len(ranked), 16):
        low, high = edges.searchsorted(ranked[[piece.start, piece.stop - 1]], "right")
        own, between = ranked[piece], edges[low:high]
        if len(between) < len(own):  # The fewer are sought among the more.
            found[piece] = low + np.bincount(own.searchsorted(between), minlength=len(own)).cumsum()
        else:
            found[piece] = low + between.searchsorted(own, "right")
    return found


@dataclass(eq=False)
class Counted:
    """Rows in cells: cell 2i is edge i itself, and the next is the gap above it. The edges span every score."""

    length: int
    cells: Ints | None
    """Those that one partition has rows in. None once there is a place for every cell."""
    sums: NDArray[Any]
    lowest: Floats | None
    """Each cell's lowest score. It is needed only where a threshold may fall on a gap."""

    @classmethod
    def of(cls, edges: Floats, scores: Floats, weights: Floats | None, rows: int, *, lowest: bool) -> "Counted":
        """`rows` is the most that a cell could come to hold."""
        ranked, terms = _ranked(scores, weights)
        below = reached(edges, ranked) - 1
        cells = 2 * below + (edges[below] != ranked)
        starts = _starts(cells)
        sums = _sums(terms, starts, len(ranked))
        sums = sums.astype(np.min_scalar_type(rows)) if weights is None else sums
        return cls(2 * len(edges), cells[starts], sums, ranked[starts] if lowest else None)

    def __add__(self, other: "Counted") -> "Counted":
        total, cells = self._in_full(), slice(None) if other.cells is None else other.cells
        for own, more in zip(total.sums, other.sums, strict=True):
            own[cells] += more
        if total.lowest is not None and other.lowest is not None:
            total.lowest[cells] = np.minimum(total.lowest[cells], other.lowest)
        return total

    def _in_full(self) -> "Counted":
        if self.cells is None:
            return self
        lowest = None if self.lowest is None else np.full(self.length, np.inf, self.lowest.dtype)
        return Counted(self.length, None, np.zeros((len(self.sums), self.length), self.sums.dtype), lowest) + self

    def lumps(self, edges: Floats) -> Lumps:
        total = self._in_full()
        held = np.flatnonzero(total.sums[-1])
        if total.lowest is None:
            scores = edges[held >> 1]
            np.nextafter(scores, np.inf, out=scores, where=held & 1 == 1)
        else:
            scores = total.lowest[held]
        return Lumps(scores, total.sums[:, held].astype(np.float64, copy=False))
