"""When a binary task's figures take logarithmic axes: when what they must show would lie in an axis's first 2%."""

import math
from dataclasses import dataclass

from reportgen.arrays import exceeds

_SMALL = 0.02
_LOWEST_POWER = -9


def is_small(share: float) -> bool:
    return not exceeds(share, _SMALL)


def log_floor(share: float) -> float:
    """Where an axis starts, to leave a decade or two below a share.

    >>> log_floor(0.005), log_floor(0.01)
    (0.0001, 0.001)
    """
    return 10.0 ** max(math.floor(math.log10(share) - 1 + 1e-9), _LOWEST_POWER)


@dataclass(frozen=True)
class Sought:
    """The class that the figures are about: the positives, unless the negatives are rare."""

    negatives: bool = False
    floor: float = 0.0
    """Where logarithmic axes start, or 0 if the class is too common for them."""

    @classmethod
    def among(cls, positives: float, negatives: float) -> "Sought":
        share = min(positives, negatives) / (positives + negatives)
        return cls(negatives < positives, log_floor(share)) if share and is_small(share) else cls()

    @property
    def name(self) -> str:
        return "negative" if self.negatives else "positive"
