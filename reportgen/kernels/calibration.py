"""How well probabilities match what happened."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, dot, exceeds, look_up, totals
from reportgen.kernels.ranking import POSITIVE, Ranking
from reportgen.kernels.scale import Scale
from reportgen.stats.chain import mean
from reportgen.stats.estimate import Estimate, with_variance
from reportgen.stats.sample import Cells, Sample, Statistic

EPSILON = float(np.finfo(np.float64).eps)
BINS = 10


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


def linear_error(bins: Bins, probabilities: Floats, positive: Bools) -> Statistic:
    """ECE, with the derivatives that it has while no bin's gap changes sign. Where one might, they are too large.

    The bins' edges matter only where the sign changes between two bins, and there the gap is near 0.
    """
    signs = look_up(np.tile(np.sign(bins.predicted - bins.observed), 2), bins.cells.index)
    return replace(mean(bins.cells.sample, signs * (probabilities - positive)), value=bins.expected_error)


def observed_share(bins: Bins, places: list[int], size: float) -> Estimate:
    """The share of positives in some bins, as a proportion that weights and groups bear on like any other."""
    cells, gradient = bins.cells, np.zeros(bins.cells.mass.shape)
    mass = cells.mass[:, places].sum(axis=1)
    share = float(mass[POSITIVE] / mass.sum())
    gradient[:, places] = (np.array([[0], [1]]) - share) / mass.sum()
    among = [*places, *(len(bins.observed) + place for place in places)]
    return with_variance(Statistic(share, gradient, cells, lambda: cells.size(among)), cells.sample, size)


def net_benefit(true_share: Floats | float, false_share: Floats | float, points: Floats) -> Floats:
    """At each decision point, from the shares of all rows that are true and false alarms (Vickers and Elkin)."""
    return true_share - false_share * points / (1 - points)
