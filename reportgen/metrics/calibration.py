"""How well probabilities match what happened."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Floats, Ints, dot
from reportgen.metrics.chain import mean
from reportgen.metrics.sample import Estimate, Sample
from reportgen.metrics.tally import POSITIVE, Counts

EPSILON = float(np.finfo(np.float64).eps)
BINS = 10


def log_loss(sample: Sample, probability_of_truth: Floats) -> Estimate:
    return mean(sample, -np.log(np.clip(probability_of_truth, EPSILON, 1 - EPSILON)))


@dataclass(frozen=True, eq=False)
class Bins:
    """Up to ten bins of equal mass, from the highest scores down. Equal scores always share a bin."""

    first_blocks: Ints
    mass: Floats
    predicted: Floats
    observed: Floats

    @property
    def expected_error(self) -> float:
        return dot(self.mass, np.abs(self.predicted - self.observed)) / float(self.mass.sum())


def reliability(counts: Counts, probabilities: Floats) -> Bins:
    """Bin a tally, given the probability that each of its blocks stands for."""
    mass = counts.mass.sum(axis=0)
    middles = np.cumsum(mass) - mass / 2
    starts = np.unique(np.searchsorted(middles, np.arange(BINS) * (counts.positives + counts.negatives) / BINS))
    starts = starts[starts < len(mass)]
    totals = np.add.reduceat(mass, starts)
    predicted = np.add.reduceat(mass * probabilities, starts) / totals
    return Bins(starts, totals, predicted, np.add.reduceat(counts.mass[POSITIVE], starts) / totals)
