"""The sign-flip test of a paired difference, and the interval that comes from inverting it.

Unit i has a difference in influence e, and a share h of the metric's basis. If the true difference lies a gap t below
the observed one, its contribution c = e + t h is as likely to have either sign, and the contributions add up to t.
Every choice of signs is tried for the few units that carry most of the result, and the rest are taken as normal.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from reportgen.arrays import Floats, Ints, dot
from reportgen.stats.intervals import Variance, combine

_ENUMERATED = 10
_MOST_STEPS = 100
_SMALL = 0.1
"""A unit with less than this share of the rest's variance joins them, which saves time and moves no p-value by much."""
_TIE = 1e-13
"""A sum within this share of the observed one counts as reaching it."""
_NO_NOISE = Variance(0.0, math.inf)

Sums = tuple[float, float, float]
"""Σc², Σch and Σh²."""
Contributions = tuple[list[Floats], Floats]
"""The c, h and size of the largest units, and over the rest, the `Sums` and the total size."""


def contributions(influence: Floats, share: Floats, difference: float, variance: float) -> Contributions:
    """`share` is written over. The largest units are chosen at a gap of two standard errors."""
    size, c = influence**2 + (4 * variance or 1) * share**2, influence + difference * share
    chosen = _largest(size)
    largest = np.stack([c[chosen], share[chosen], size[chosen]])
    c[chosen] = share[chosen] = size[chosen] = 0
    return [largest], _sums(c, share, size)


def _largest(size: Floats) -> Ints:
    return np.argpartition(size, -min(_ENUMERATED, len(size)))[-_ENUMERATED:]


def _sums(c: Floats, share: Floats, size: Floats) -> Floats:
    return np.array([dot(c, c), dot(c, share), dot(share, share), size.sum()])


@cache
def _signs(units: int) -> Floats:
    """A column for every choice."""
    return 1.0 - 2 * (np.arange(2**units) >> np.arange(units)[:, None] & 1)


@dataclass(frozen=True, eq=False)
class SignTest:
    rest: Sums
    """Over the units that are taken as normal."""
    largest: Floats = field(default_factory=lambda: np.empty((2, 0)))
    """A row of c and a row of h, for the others."""
    at: float = 0.0
    """The gap at which c is taken. Beside a huge outlier, the rest's sums keep their digits only near it."""
    noise: Variance = _NO_NOISE
    """From elsewhere than the units, such as training."""

    @classmethod
    def of(cls, found: Contributions, difference: float) -> "SignTest":
        candidates = np.concatenate(found[0], axis=1)
        chosen = _largest(size := candidates[2])
        chosen = chosen[size[chosen] > _SMALL * (found[1][3] + np.delete(size, chosen).sum())]
        cc, ch, hh, _ = (found[1] + _sums(*np.delete(candidates, chosen, axis=1))).tolist()
        return cls((cc, ch, hh), candidates[:2, chosen], difference)

    def reversed(self) -> "SignTest":
        cc, ch, hh = self.rest
        return SignTest((cc, -ch, hh), self.largest * [[-1], [1]], -self.at, self.noise)

    def plus(self, variance: float, noise: Variance) -> "SignTest":
        """With a known variance and an estimated one."""
        cc, ch, hh = self.rest
        return SignTest((cc + variance, ch, hh), self.largest, self.at, combine([self.noise, noise]))

    @property
    def least_p(self) -> float:
        """The two-sided p-value of a difference far larger than its noise."""
        return 2 * SignTest((0.0, 0.0, self.rest[2]), self.largest * [[0], [1]]).tail()(1.0)

    def tail(self) -> Callable[[float], float]:
        """The one-sided p-value, as a function of the gap."""
        cc, ch, hh = self.rest
        enumerated = self.largest.shape[1]
        sums, shares = self.largest @ _signs(enumerated) if enumerated else (0.0, 0.0)

        def chance(gap: float) -> float:
            if not gap:
                return 0.5
            shift = gap - self.at
            variance = max(cc + 2 * shift * ch + shift * shift * hh, 0.0) + self.noise.value
            tie = _TIE * max(abs(gap), abs(self.at)) * bool(enumerated)
            z = (sums + shift * shares - (abs(gap) - tie)) / max(math.sqrt(variance), _TIE**2 * abs(gap))
            if not self.noise.value:
                return float(ndtr(z).sum() / (1 << enumerated))
            # Satterthwaite's degrees of freedom trust a few runs too much when they happen to agree. These are
            # Cochran's, and the sum's tail is no lighter than that of the noise alone.
            together = stdtr(self.noise.df * variance / self.noise.value, z).sum() / (1 << enumerated)
            return float(max(together, stdtr(self.noise.df, -abs(gap) / self.noise.se)))

        return chance


def reach(tail: Callable[[float], float], risk: float, start: float) -> float:
    """The size of the gap, on the side of `start`, at which the tail falls to `risk`. That gap must exist.

    It is found by false position (Illinois) on the normal scale, where the tail is nearly a straight line.
    """
    target = float(ndtri(risk))

    def excess(gap: float) -> float:
        return max(float(ndtri(tail(gap))), -10.0) - target

    near, of_near, far = 0.0, -target, start
    while (of_far := excess(far)) > 0 and math.isfinite(2 * far):
        near, of_near, far = far, of_far, 2 * far
    for _ in range(_MOST_STEPS):
        if of_near * of_far >= 0 or abs(of_far) < 1e-9 or abs(far - near) < 1e-9 * max(abs(far), abs(start)):
            break
        between = far - of_far * (far - near) / (of_far - of_near)
        of_between = excess(between)
        near, of_near = (far, of_far) if of_between * of_far < 0 else (near, of_near / 2)
        far, of_far = between, of_between
    return abs(far)
