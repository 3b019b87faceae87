"""How much a model's score moves from run to run when nothing is wrong."""

from collections.abc import Sequence

import numpy as np

from reportgen.metrics.intervals import Spread

_ENOUGH_STEPS = 5
_MAD_TO_SD = 1.4826
_OUTLIER = 5.0


def run_to_run(values: Sequence[float], max_drop: float) -> Spread:
    """The variance of the difference between two runs, which is twice that of one.

    It is taken from successive differences about their centre, so that a trend does not inflate it, less the outliers
    that a broken night or a real gain leaves.
    """
    steps = np.diff(values)
    if len(steps) < _ENOUGH_STEPS:
        # Too few to tell a real jump from noise. Noise beyond what the user tolerates is taken for a jump.
        observed = float(np.mean(steps**2)) if len(steps) else 0.0
        return Spread(min(observed, 2 * max_drop**2), 30)
    off_centre = np.abs(steps - np.median(steps))
    kept = steps[off_centre <= _OUTLIER * _MAD_TO_SD * np.median(off_centre)]
    # Neighbouring differences share a run, which leaves two thirds of a degree of freedom to each.
    return Spread(float(np.var(kept)), 2 * len(kept) / 3)
