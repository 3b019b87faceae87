"""How much a model's score moves from run to run when nothing is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.stats.intervals import Variance

_ENOUGH_STEPS = 5
_OUTLIER_SDS = 5
_BROKEN_SDS = 4
_USUAL_NOISE = 0.01
"""Assumed of a young history, as a share of the value."""
_CAPPED_DF = 30
"""A variance that is capped is not estimated, so its few steps do not fatten the tails."""


@dataclass(frozen=True)
class Noise:
    """The variance of the difference between two runs, which is twice that of one."""

    observed: Variance
    feared: Variance
    """What a failure must also exceed. It is larger while the history is too short to show the noise."""


def run_to_run(values: Sequence[float], failed: Sequence[bool], max_drop: float) -> Noise:
    """From successive differences about their centre, so that a trend does not inflate it, less the outliers."""
    steps = np.diff(_without_broken_nights(values, failed, max_drop))
    against_the_trend = min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0))
    if len(steps) < _ENOUGH_STEPS or against_the_trend < np.count_nonzero(steps) / 5:
        return _capped(steps, values[-1] if values else 0.0, max_drop)
    kept = _ordinary(steps)
    # Neighbouring differences share a run, which leaves two thirds of a degree of freedom to each.
    variance = Variance(float(np.var(kept)), 2 * len(kept) / 3)
    return Noise(variance, variance)


def _capped(steps: Floats, value: float, max_drop: float) -> Noise:
    """With few steps, or nearly all one way, movement beyond what the user tolerates is taken for real change."""
    most = 2 * max_drop**2
    centre, df = (steps.mean(), len(steps) - 1) if len(steps) > 1 else (0.0, len(steps))
    squares = float(np.sum((steps - centre) ** 2))
    observed = min(squares / max(df, 1), most)
    assumed = min(2 * (_USUAL_NOISE * value) ** 2, most)
    feared = max(observed, min((assumed + squares) / (1 + df), most))
    return Noise(Variance(observed, _CAPPED_DF), Variance(feared, _CAPPED_DF))


def _ordinary(steps: Floats) -> Floats:
    """68% of normal steps lie within one SD. Where that many are equal, as with a coarse metric, none is an outlier."""
    off_centre = np.abs(steps - np.median(steps))
    sd = np.quantile(off_centre, 0.68, method="lower")
    return steps[off_centre <= _OUTLIER_SDS * sd] if sd else steps


def _without_broken_nights(values: Sequence[float], failed: Sequence[bool], max_drop: float) -> list[float]:
    """A night that failed narrowly stays in: if it was a false alarm, it is how the gate learns the real noise."""
    calm = np.diff([value for value, bad in zip(values, failed, strict=True) if not bad])
    reach = _BROKEN_SDS * max(float(np.std(_ordinary(calm))) if len(calm) else 0.0, 2**0.5 * max_drop)
    kept: list[float] = []
    last_calm = values[0] if values else 0.0
    for value, bad in zip(values, failed, strict=True):
        last_calm = last_calm if bad else value
        if abs(value - last_calm) <= reach:
            kept.append(value)
    return kept
