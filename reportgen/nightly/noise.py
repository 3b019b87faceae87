"""How much a model's score moves from run to run when nothing is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Floats
from reportgen.metrics.intervals import Spread

_ENOUGH_STEPS = 5
_MAD_TO_SD = 1.4826
_OUTLIER = 5.0
_USUAL_NOISE = 0.01
_SURE = 30


@dataclass(frozen=True)
class Noise:
    """The variance of the difference between two runs, which is twice that of one."""

    observed: Spread
    feared: Spread
    """What a failure must also exceed. It is larger while the history is too short to show the noise."""


def run_to_run(values: Sequence[float], failed: Sequence[bool], max_drop: float) -> Noise:
    """From successive differences about their centre, so that a trend does not inflate it, less the outliers."""
    steps = np.diff(_without_broken_nights(values, failed, max_drop))
    falls = min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0))
    if len(steps) >= _ENOUGH_STEPS and falls >= len(steps) / 5:
        kept = _ordinary(steps)
        # Neighbouring differences share a run, which leaves two thirds of a degree of freedom to each.
        spread = Spread(float(np.var(kept)), 2 * len(kept) / 3)
        return Noise(spread, spread)
    # Too few steps, or nearly all one way: noise beyond what the user tolerates is taken for real change.
    most = 2 * max_drop**2
    squares = float(np.sum((steps - steps.mean()) ** 2)) if len(steps) > 1 else float(np.sum(steps**2))
    freedom = max(len(steps) - 1, len(steps) > 0)
    observed = min(squares / max(freedom, 1), most)
    assumed = min(2 * (_USUAL_NOISE * values[-1]) ** 2, most) if values else 0.0
    feared = max(observed, min((assumed + squares) / (1 + freedom), most))
    return Noise(Spread(observed, _SURE), Spread(feared, _SURE))


def _ordinary(steps: Floats) -> Floats:
    off_centre = np.abs(steps - np.median(steps))
    ordinary: Floats = steps[off_centre <= _OUTLIER * _MAD_TO_SD * np.median(off_centre)]
    return ordinary


def _without_broken_nights(values: Sequence[float], failed: Sequence[bool], max_drop: float) -> list[float]:
    """A night that failed narrowly stays in: if it was a false alarm, it is how the gate learns the real noise."""
    calm = np.diff([value for value, bad in zip(values, failed, strict=True) if not bad])
    reach = 4 * max(float(np.std(_ordinary(calm))) if len(calm) else 0.0, 2**0.5 * max_drop)
    kept: list[float] = []
    last_calm = values[0] if values else 0.0
    for value, bad in zip(values, failed, strict=True):
        last_calm = last_calm if bad else value
        kept += [value] * (abs(value - last_calm) <= reach)
    return kept
