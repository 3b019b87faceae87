"""How well probabilities match what happened."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.arrays import Floats, Ints, dot, exceeds, totals
from reportgen.kernels.ranking import POSITIVE, Ranking
from reportgen.kernels.scale import Scale
from reportgen.stats.chain import mean
from reportgen.stats.estimate import Estimate, with_variance
from reportgen.stats.sample import Cells, Sample, Statistic

EPSILON = float(np.finfo(np.float64).eps)
BINS = 10
DECISION_POINTS: Floats = np.arange(100) / 100


def log_loss(sample: Sample, probability_of_truth: Floats) -> Statistic:
    """The probabilities are written over."""
    losses = np.clip(probability_of_truth, EPSILON, 1 - EPSILON, out=probability_of_truth)
    return mean(sample, np.negative(np.log(losses, out=losses), out=losses), scratch=losses)


def brier(sample: Sample, probability_of_truth: Floats) -> Statistic:
    """The probabilities are written over."""
    losses = np.subtract(1, probability_of_truth, out=probability_of_truth)
    return mean(sample, np.square(losses, out=losses), scratch=losses)


@dataclass(frozen=True, eq=False)
class Bins:
    """Up to ten bins of equal mass, from the highest scores down. Equal scores always share a bin."""

    cells: Cells
    """By class and bin."""
    predicted: Floats
    observed: Floats

    @property
    def expected_error(self) -> float:
        sizes = self.cells.mass.sum(axis=0)
        return dot(sizes, np.abs(self.predicted - self.observed)) / float(sizes.sum())


def reliability(ranking: Ranking, scale: Scale) -> Bins:
    ends, sums, masses = _bin_ends(ranking), [], []
    for places in (slice(*bounds) for bounds in pairwise([0, *ends.tolist()])):
        probabilities, weights = scale.probabilities(ranking.scores[places]), ranking.weights_at(places)
        sums.append(probabilities.sum() if weights is None else dot(weights, probabilities))
        masses.append(totals(ranking.positive[places].view(np.uint8), weights, 2))
    mass = np.stack(masses, axis=1)
    sizes = mass.sum(axis=0)
    return Bins(Cells(ranking.sample, mass, lambda: ranking.locate(ends)), sums / sizes, mass[POSITIVE] / sizes)


def _bin_ends(ranking: Ranking) -> Ints:
    """Equal scores that straddle a tenth of the weight go to the side that holds their middle."""
    tenths = ranking.sample.weight * np.arange(1, BINS) / BINS
    starts, ends = ranking.crossing(np.add, tenths)
    middles = (np.add(*ranking.above(starts)) + np.add(*ranking.above(ends))) / 2
    edges = np.unique(np.append(np.where(exceeds(tenths, middles), ends, starts), ranking.sample.rows))
    return edges[edges > 0]


def observed_shares(bins: Bins, size: float) -> list[Estimate]:
    """The share of positives in each bin, as a proportion that weights and groups bear on like any other."""
    cells, count = bins.cells, len(bins.observed)

    def share(place: int) -> Statistic:
        gradient = np.zeros(cells.mass.shape)
        gradient[:, place] = (np.array([0, 1]) - bins.observed[place]) / cells.mass[:, place].sum()
        return Statistic(float(bins.observed[place]), gradient, cells, lambda: cells.size([place, count + place]))

    return [with_variance(share(place), cells.sample, size) for place in range(count)]


def net_benefit(true_share: Floats | float, false_share: Floats | float) -> Floats:
    """At each decision point, from the shares of all rows that are true and false alarms (Vickers and Elkin)."""
    return true_share - false_share * DECISION_POINTS / (1 - DECISION_POINTS)
