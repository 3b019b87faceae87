"""Lumps in the place of rows, as the usual kernels take them."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.kernels.ranking import Ranking
from reportgen.parallel import once
from reportgen.stats.sample import Sample, effective_size
from reportgen.tasks.binary.metrics import BinaryCase


@dataclass(frozen=True, eq=False)
class LumpedSample(Sample):
    """Its `rows` are lumps, and its `weights` their rows' total weights."""

    sums: Floats = field(kw_only=True)
    """As in `Lumps`."""

    @classmethod
    def of(cls, sums: Floats) -> "LumpedSample":
        return cls(sums.shape[1], sums[0], sums=sums)

    @property
    def all_rows(self) -> int:
        return int(self.sums[-1].sum())

    @property
    def weighted(self) -> bool:
        return len(self.sums) > 1

    def squares(self, rows: Ints | Bools | slice = slice(None)) -> Floats:
        squares: Floats = self.sums[int(self.weighted)][rows]
        return squares

    def square_total(self, values: Floats) -> float:
        return float((self.squares() * values**2).sum())

    def count(self, among: Bools) -> int:
        return int(self.sums[-1].sum(where=among))

    def size(self, among: Bools | None = None) -> float:
        chosen = slice(None) if among is None else among
        return effective_size(float(self.by_row[chosen].sum()), float(self.squares(chosen).sum()))


class LumpedCase(BinaryCase):
    """Its lumps ascend, so they need no sort and no second copy."""

    @once
    def ranking(self) -> Ranking:
        assert self.scores is not None
        order = np.arange(self.sample.rows, dtype=np.int32)[::-1]
        return _Reversed(self.sample, self.scores[::-1], order, self.positive[::-1])


class _Reversed(Ranking):
    @once
    def _weights(self) -> Floats:
        return self.sample.by_row[::-1]
