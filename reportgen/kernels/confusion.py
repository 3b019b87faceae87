"""The two-by-two confusion matrix, and the formulas of its counts."""

from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Bools, Floats, totals
from reportgen.stats.sample import Cells, Sample

TP, FP, FN, TN = range(4)


class Confusion(NamedTuple):
    """Each count is a number, or an array with one number for each threshold."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    def accuracy(self) -> Any:
        return (self.tp + self.tn) / sum(self)

    def precision(self) -> Any:
        return self.tp / (self.tp + self.fp)

    def recall(self) -> Any:
        return self.tp / (self.tp + self.fn)

    def specificity(self) -> Any:
        return self.tn / (self.tn + self.fp)

    def fpr(self) -> Any:
        return self.fp / (self.tn + self.fp)

    def npv(self) -> Any:
        return self.tn / (self.tn + self.fn)

    def balanced_accuracy(self) -> Any:
        return (self.recall() + self.specificity()) / 2

    def fbeta(self, beta: float = 1.0) -> Any:
        return (1 + beta**2) * (self.tp / (self.tp + self.fp + beta**2 * (self.tp + self.fn)))

    def mcc(self) -> Any:
        tp, fp, fn, tn = self
        return (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5

    def kappa(self) -> Any:
        tp, fp, fn, tn = self
        return 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))

    def cost(self, of_fp: float, of_fn: float) -> Any:
        return (self.fp * of_fp + self.fn * of_fn) / sum(self)


def count_confusion(positive: Bools, flagged: Bools, sample: Sample) -> Cells:
    """The rows in four cells, in the order of `Confusion`."""
    index = 3 - 2 * flagged.view(np.int8) - positive.view(np.int8)
    if sample.weights is not None:
        return Cells(sample, totals(index, sample.weights, 4), lambda: index)
    return Cells(sample, np.array([np.count_nonzero(index == cell) for cell in range(4)], float), lambda: index)


def largest_step(cells: Cells, gradient: Floats) -> float:
    """How far a metric of the counts moves when a typical row of either class is decided the other way."""
    partials, mass, squares = gradient.tolist(), cells.mass.tolist(), cells.square_mass.tolist()
    return float(
        max(
            abs(partials[right] - partials[wrong])
            * (squares[right] + squares[wrong])
            / (mass[right] + mass[wrong] or 1)
            for right, wrong in ((TP, FN), (TN, FP))
        )
    )
