"""Logistic regression of the labels on the logit of a model's probabilities (Cox)."""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import expit

from reportgen.arrays import Bools, Floats, dot, pieces
from reportgen.stats.sample import Sample, Statistic, Undefined

_MANY_ROWS = 2000
_MOST_STEPS = 100
_CLOSE = 1e-7
"""Newton's method squares its error, so a last step of this size leaves none."""


def slope(logits: Floats, positive: Bools, sample: Sample) -> Statistic:
    if logits[positive].min() >= logits[~positive].max() or logits[positive].max() <= logits[~positive].min():
        raise Undefined("the probabilities are all equal, or part the classes completely")
    return _fit(logits, positive, sample, free=2)


def intercept(logits: Floats, positive: Bools, sample: Sample) -> Statistic:
    """With the slope held at 1."""
    return _fit(logits, positive, sample, free=1)


def _fit(logits: Floats, positive: Bools, sample: Sample, free: int) -> Statistic:
    """The last of the `free` coefficients, which are the intercept and then the slope."""
    coefficients, step, least = np.array([0.0, 1.0]), np.zeros(2), np.inf
    for _ in range(_MOST_STEPS):
        loss, score, information = _sums(logits, positive, sample, coefficients + step)
        if loss > least * (1 + 1e-12):  # Far from the answer, a full step overshoots.
            step /= 2
            continue
        coefficients, least = coefficients + step, loss
        inverse = np.linalg.pinv(information[:free, :free], hermitian=True)
        step[:free] = inverse @ score[:free]
        if np.abs(step).max() < _CLOSE:
            return _statistic(logits, positive, sample, coefficients + step, inverse)
        step /= max(np.abs(step).max() / (5 + np.abs(coefficients).max()), 1)
    raise Undefined("the logistic regression does not converge")


def _statistic(logits: Floats, positive: Bools, sample: Sample, coefficients: Floats, inverse: Floats) -> Statistic:
    """A row with leverage draws the fit toward itself and so hides its residual, which the offsets restore."""
    free, fitted = len(inverse), expit(coefficients[0] + coefficients[1] * logits)
    gradient = (positive - fitted) * polyval(logits, inverse[-1])
    if min(positives := np.count_nonzero(positive), sample.rows - positives) > _MANY_ROWS:
        return Statistic(float(coefficients[free - 1]), gradient)
    spread = polyval(logits, [inverse[0, 0], 2 * inverse[0, 1], inverse[1, 1]] if free == 2 else inverse[0])
    leverage = np.minimum(sample.by_row * fitted * (1 - fitted) * spread, 0.9)
    value, few = float(coefficients[free - 1]), 2 * dot(leverage, leverage)
    # A slope that a few rows decide is too steep, by about two parts in their number.
    bias = value * few / (1 + few) if free == 2 else 0.0
    return Statistic(value, gradient, offset=gradient * leverage / (1 - leverage), bias=bias, step=abs(bias) / 3)


def _sums(logits: Floats, positive: Bools, sample: Sample, coefficients: Floats) -> tuple[float, Floats, Floats]:
    """Minus the log-likelihood, its score and its information."""
    sums = np.zeros(6)
    for piece in pieces(sample.rows, 4):
        x, sign, weights = (
            logits[piece],
            2.0 * positive[piece] - 1,
            None if sample.weights is None else sample.weights[piece],
        )
        margin = sign * (coefficients[0] + coefficients[1] * x)
        wrong = expit(-margin)
        loss = np.maximum(-margin, 0) - np.log(np.maximum(wrong, 1 - wrong))
        residuals, spread = sign * wrong, wrong * (1 - wrong)
        terms = loss, residuals, residuals * x, spread, spread * x, spread * x * x
        sums += [(term if weights is None else term * weights).sum() for term in terms]
    return float(sums[0]), sums[1:3], np.array([sums[3:5], sums[4:6]])
