"""The weight of each class in blocks of scores."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Floats
from reportgen.metrics.once import once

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

    def swapped(self) -> "Counts":
        """The classes swapped, and the blocks from the lowest score up."""
        return Counts(self.thresholds[::-1], self.mass[::-1, ::-1])
