"""How well probabilities match what happened."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Floats, Ints, dot
from reportgen.metrics.chain import mean
from reportgen.metrics.evidence import Finding, assess
from reportgen.metrics.sample import Cells, Estimate, Sample
from reportgen.metrics.tally import POSITIVE, Counts, Tally

EPSILON = float(np.finfo(np.float64).eps)
BINS = 10
DECISION_POINTS: Floats = np.arange(100) / 100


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


def observed_shares(tally: Tally, bins: Bins, size: float) -> list[Finding]:
    """The share of positives in each bin, as a proportion that weights and groups bear on like any other."""
    mass, count = np.add.reduceat(tally.mass, bins.first_blocks, axis=1), len(bins.mass)
    cells = Cells(tally.sample, mass, lambda: tally.locate(tally.last_ranks[np.append(bins.first_blocks[1:], 0) - 1]))

    def share(place: int) -> Estimate:
        slopes = np.zeros(mass.shape)
        slopes[:, place] = (np.array([0, 1]) - bins.observed[place]) / bins.mass[place]
        return Estimate(float(bins.observed[place]), slopes, cells, lambda: cells.index % count == place)

    return [assess(share(place), tally.sample, size) for place in range(count)]


def net_benefit(true_share: Floats | float, false_share: Floats | float) -> Floats:
    """At each decision point, from the shares of all rows that are true and false alarms (Vickers and Elkin)."""
    return true_share - false_share * DECISION_POINTS / (1 - DECISION_POINTS)
