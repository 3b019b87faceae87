"""The mean of scores that are given for each example, and the rows on which one model beats another."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Limits
from reportgen.parallel import once
from reportgen.stats.chain import mean, share_of_rows
from reportgen.stats.metric import UNBOUNDED, Metric, catalogue
from reportgen.stats.sample import Sample, Statistic


@dataclass(frozen=True, eq=False)
class ScoresCase:
    scores: Floats
    """As they were given, whichever direction is better."""
    sample: Sample

    @once
    def size(self) -> float:
        return self.sample.size()


def _share(case: ScoresCase) -> Statistic:
    return share_of_rows(case.sample, case.scores == 1)


def _mean(case: ScoresCase) -> Statistic:
    return mean(case.sample, case.scores.astype(np.float64, copy=False))


def scores_metrics(
    *, lower: bool, zero_or_one: bool = False, span: Limits = UNBOUNDED
) -> dict[str, Metric[ScoresCase]]:
    return catalogue(
        Metric(
            "mean",
            "mean score",
            "The mean of the examples’ scores. Where each is 0 or 1, it is the share that score 1.",
            _share if zero_or_one else _mean,
            "lower" if lower else "higher",
            span,
            depends_on=("direction", "higher"),
            heavy_tailed=not zero_or_one,
        )
    )


def wins_ties_losses(a: Floats, b: Floats, *, lower: bool) -> tuple[int, int, int]:
    """
    >>> wins_ties_losses(np.array([0.1, 2, 3]), np.array([0.1, 1, 1], np.float32), lower=True)
    (0, 1, 2)
    """
    if a.dtype != b.dtype:  # Digits that only one file keeps decide nothing.
        a, b = (each.astype(np.float32, copy=False) for each in (a, b))
    above, below = int(np.count_nonzero(a > b)), int(np.count_nonzero(a < b))
    return below if lower else above, len(a) - above - below, above if lower else below
