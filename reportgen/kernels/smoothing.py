"""A smooth calibration curve: a penalised logistic spline of the outcome on the probability's logit."""

import numpy as np
from scipy.special import expit, logit

from reportgen.arrays import Floats
from reportgen.kernels.curves import Curve
from reportgen.kernels.ranking import POSITIVE, Ranking
from reportgen.kernels.scale import Scale

_KNOTS, _CELLS = 41, 400
_BEND = 0.04
"""How much the curve is expected to bend at a knot, in logits. More rows can show more."""
_FURTHEST = 14.0
"""The logit of about one in a million."""
_FEWEST = 10
"""Of cases, and of distinct probabilities. The curve also stops so many rows short of each end."""


def smooth_calibration(ranking: Ranking, scale: Scale, size: float) -> Curve | None:
    """The share of positives at each probability. `size` is the effective size of the rarer class.

    It is fitted to the counts in narrow cells of the sorted scores, so its cost does not grow with the rows.
    """
    if size < _FEWEST:
        return None

    def logits(scores: Floats) -> Floats:
        return logit(scale.probabilities(scores))

    # Probabilities of 0 and 1 have no logit, and are left to the bins.
    first, end = ranking.reach(scale.scores(expit(np.array([_FURTHEST, -_FURTHEST])))).tolist()
    if end - first < 3 * _FEWEST:
        return None
    high, low = logits(ranking.scores[[first + _FEWEST - 1, end - _FEWEST]]).clip(-_FURTHEST, _FURTHEST)
    edges = scale.scores(expit(np.linspace(high, low, _CELLS + 1)))
    places = np.unique(np.append(ranking.reach(edges[:1], "right"), ranking.reach(edges)).clip(first, end))
    if len(places) <= _FEWEST:
        return None
    mass = np.diff(ranking.above(places))[::-1]
    if not (rarer := mass.sum(axis=1).min()):
        return None
    centres = logits(ranking.scores[(places[:-1] + places[1:]) // 2]).clip(low, high)
    whole = np.min(ranking.above(np.array([ranking.sample.rows])))
    knots = np.linspace(low, high, _KNOTS)
    heights = _fit(knots, centres, mass * max(size / whole, 1 / rarer))
    x = np.linspace(low, high, 2 * _KNOTS - 1)
    return Curve(expit(x), expit(np.interp(x, knots, heights)))


def _fit(knots: Floats, x: Floats, cases: Floats) -> Floats:
    """The logit at each knot, by Newton's method. Where cases are few, the penalty keeps it straight."""
    basis = (1 - np.abs(x[:, None] - knots) / (knots[1] - knots[0])).clip(min=0)
    slopes, bends = (np.diff(np.eye(len(knots)), order, axis=0) for order in (1, 2))
    # The slight penalty on the slope keeps it finite when the classes do not overlap.
    penalty = bends.T @ bends / _BEND**2 + slopes.T @ slopes / 50
    sizes = cases.sum(axis=0)
    heights = np.full(len(knots), np.log(cases[POSITIVE].sum() / cases[1 - POSITIVE].sum()))
    for _ in range(50):
        fitted = expit(basis @ heights)
        curvature = (basis.T * (sizes * fitted * (1 - fitted) + 1e-9)) @ basis + penalty
        step = np.linalg.solve(curvature, basis.T @ (cases[POSITIVE] - sizes * fitted) - penalty @ heights)
        longest = float(np.abs(step).max())
        heights += step / max(longest / 3, 1)
        if longest < 1e-3:
            break
    return heights
