"""Logistic regression of the labels on the logit of a model's probabilities (Cox)."""

import numpy as np
from scipy.special import expit

from reportgen.arrays import Bools, Floats, pieces
from reportgen.stats.sample import Sample, Statistic, Undefined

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
            residuals = positive - expit(coefficients[0] + coefficients[1] * logits)
            residuals *= inverse[-1, 0] + (inverse[1, 1] * logits if free == 2 else 0)
            return Statistic(float((coefficients + step)[free - 1]), residuals)
        step /= max(np.abs(step).max() / (5 + np.abs(coefficients).max()), 1)
    raise Undefined("the logistic regression does not converge")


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
