"""How often the curves' bands cover the truth, and how often the note `miscalibrated` appears.

Usage: python benchmarks/figures.py [REPEATS]
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from reportgen.kernels.bands import Bands
from reportgen.kernels.scale import Scale
from reportgen.stats.sample import Sample
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.binary.miscalibration import miscalibration

FPRS, RECALLS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8]), np.array([0.05, 0.2, 0.5, 0.8, 0.95])


@dataclass(frozen=True)
class Setting:
    """Normal scores, whose probabilities are true."""

    rows: int
    prevalence: float
    separation: float = 1.5
    weights: float = 0
    """The standard deviation of their logarithms."""
    groups: int = 0
    """A group shares a third of its scores' variance, and a third of that behind its labels."""
    drawn_at: float = 0
    """The prevalence of the rows, which are then weighted back."""

    def case(self, rng, shift=0.0, stretch=1.0):
        groups = rng.permutation(self.rows) % self.groups if self.groups else None

        def noise():
            own = rng.normal(size=self.rows)
            return own if groups is None else (2 / 3) ** 0.5 * own + rng.normal(size=self.groups)[groups] / 3**0.5

        y = ndtr(noise()) < (self.drawn_at or self.prevalence)
        if y.all() or not y.any():
            return self.case(rng, shift, stretch)
        weights = rng.lognormal(0, self.weights, self.rows) if self.weights else None
        if self.drawn_at:
            weights = np.where(y, self.prevalence / self.drawn_at, (1 - self.prevalence) / (1 - self.drawn_at))
        evidence = self.separation * (noise() + self.separation * (y - 0.5))
        scores = expit(stretch * evidence + logit(self.prevalence) + shift)
        return BinaryCase(y, Sample(self.rows, weights, groups), scores, Scale("probability"))

    def coverage(self, repeats, seed=0):
        """At each of the FPRs, and at each of the recalls."""
        rng, found = np.random.default_rng(seed), self.prevalence * RECALLS
        recall = ndtr(ndtri(FPRS) + self.separation)
        precision = found / (found + (1 - self.prevalence) * ndtr(ndtri(RECALLS) - self.separation))
        truth, covered = np.append(recall, precision), []
        for _ in range(repeats):
            case = self.case(rng)
            bands = Bands.of(case.ranking, case.tally, case.size, 0.95)
            low, high = np.hstack([bands.roc(FPRS), bands.precision_recall(RECALLS)])
            covered.append((low <= truth) & (truth <= high))
        return np.mean(covered, axis=0)

    def alarms(self, repeats, seed=0, **distortion):
        rng = np.random.default_rng(seed)
        return np.mean([miscalibration(self.case(rng, **distortion)) is not None for _ in range(repeats)])


SETTINGS = [
    Setting(60, 0.4),
    Setting(400, 0.3, 0.5),
    Setting(400, 0.3, 3),
    Setting(5000, 0.3),
    Setting(10_000, 0.005, 2),
    Setting(5000, 0.98),
    Setting(300, 0.2, weights=1),
    Setting(5000, 0.05, weights=1),
    Setting(2000, 0.005, 2, drawn_at=0.3),
    Setting(5000, 0.3, drawn_at=0.02),
    Setting(2000, 0.3, groups=20),
    Setting(5000, 0.05, groups=100),
    Setting(3000, 0.2, weights=0.7, groups=500),
]

if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"Coverage in % at FPRs {FPRS}, then at recalls {RECALLS}.")
    print("Notes in % for true probabilities, for three times the odds, and for logits twice too large.")
    for setting in SETTINGS:
        notes = [setting.alarms(repeats), setting.alarms(100, shift=np.log(3)), setting.alarms(100, stretch=2)]
        print(
            *vars(setting).values(),
            "\t",
            np.round(100 * setting.coverage(repeats), 1),
            np.round(100 * np.array(notes), 1),
        )
