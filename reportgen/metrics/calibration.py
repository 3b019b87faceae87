"""How well probabilities match what happened."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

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
    losses = np.clip(probability_of_truth, EPSILON, 1 - EPSILON)
    return mean(sample, np.negative(np.log(losses, out=losses), out=losses), scratch=losses)


def brier(sample: Sample, probability_of_truth: Floats) -> Estimate:
    losses = 1 - probability_of_truth
    return mean(sample, np.square(losses, out=losses), scratch=losses)


@dataclass(frozen=True, eq=False)
class Bins:
    """Up to ten bins of equal mass, from the highest scores down. Equal scores always share a bin."""

    edges: Ints
    """Where each bin's blocks start, and where the last one's end."""
    mass: Floats
    """By class and bin."""
    predicted: Floats
    observed: Floats

    @property
    def expected_error(self) -> float:
        return dot(self.mass.sum(axis=0), np.abs(self.predicted - self.observed)) / float(self.mass.sum())


def reliability(counts: Counts, probabilities: Floats) -> Bins:
    """Bin a tally, given the probability that each of its blocks stands for."""
    blocks, whole = len(counts.tp), counts.positives + counts.negatives

    def middle(block: int) -> float:
        return float(counts.tp[block] + counts.fp[block] - counts.mass[:, block].sum() / 2)

    edges = sorted({blocks, *(bisect_left(range(blocks), whole * edge / BINS, key=middle) for edge in range(BINS))})
    mass = np.add.reduceat(counts.mass, edges[:-1], axis=1)
    sums = [sum(dot(row[start:end], probabilities[start:end]) for row in counts.mass) for start, end in pairwise(edges)]
    sizes = mass.sum(axis=0)
    return Bins(np.array(edges), mass, sums / sizes, mass[POSITIVE] / sizes)


def observed_shares(tally: Tally, bins: Bins, size: float) -> list[Finding]:
    """The share of positives in each bin, as a proportion that weights and groups bear on like any other."""
    mass, count = bins.mass, len(bins.observed)
    cells = Cells(tally.sample, mass, lambda: tally.locate(tally.thresholds[bins.edges[1:] - 1]))

    def share(place: int) -> Estimate:
        slopes = np.zeros(mass.shape)
        slopes[:, place] = (np.array([0, 1]) - bins.observed[place]) / mass[:, place].sum()
        return Estimate(float(bins.observed[place]), slopes, cells, lambda: cells.index % count == place)

    return [assess(share(place), tally.sample, size) for place in range(count)]


def net_benefit(true_share: Floats | float, false_share: Floats | float) -> Floats:
    """At each decision point, from the shares of all rows that are true and false alarms (Vickers and Elkin)."""
    return true_share - false_share * DECISION_POINTS / (1 - DECISION_POINTS)
