"""Average precision with the classes reweighted to any prevalence."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.ranking import POSITIVE, Counts

_GROWTH = 1.005
_MOST_STEPS = 4000


@dataclass(frozen=True, eq=False)
class PrecisionSteps:
    recall: Floats
    """What each step adds."""
    ratio: Floats
    """Its FPR over its recall, which no prevalence changes."""

    @classmethod
    def of(cls, counts: Counts) -> "PrecisionSteps":
        """Blocks over which neither count grows by half a percent make one step. That moves an area by under 1e-5."""
        starts = [np.zeros(1, np.intp)]
        for running in (counts.tp, counts.fp):
            least, most = running[np.searchsorted(running, 0, "right")], running[-1]
            steps = min(int(np.log(most / least) / np.log(_GROWTH)) + 2, _MOST_STEPS)
            starts.append(np.searchsorted(running, np.geomspace(least, most, steps)).clip(max=len(running) - 1))
        firsts, found = np.unique(np.concatenate(starts)), counts.mass[POSITIVE]
        mass, tp, fp = (np.add.reduceat(each, firsts) for each in (found, found * counts.tp, found * counts.fp))
        held = mass > 0
        return cls(mass[held] / counts.positives, fp[held] / tp[held] * counts.positives / counts.negatives)

    def area(self, prevalence: Floats) -> Floats:
        areas: Floats = (self.recall / (1 + np.outer(1 / prevalence - 1, self.ratio))).sum(axis=1)
        return areas
