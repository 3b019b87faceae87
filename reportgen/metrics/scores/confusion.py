"""Metrics of a two-by-two confusion matrix."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.metrics.arrays import Bools, Floats, Ints, totals
from reportgen.metrics.estimates.chain import Formula, differentiate
from reportgen.metrics.estimates.sample import Cells, Estimate, Sample, Undefined

TN, FP, FN, TP = range(4)


def outcomes(positive: Bools, flagged: Bools) -> Ints:
    return 2 * positive.view(np.int8) + flagged.view(np.int8)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Four cells, in the order TN, FP, FN, TP."""

    cells: Cells

    @classmethod
    def count(cls, positive: Bools, flagged: Bools, sample: Sample) -> "Matrix":
        index = outcomes(positive, flagged)
        if sample.weights is None:
            mass: Floats = np.array([np.count_nonzero(index == cell) for cell in range(4)], dtype=np.float64)
        else:
            mass = totals(index, sample.weights, 4)
        return cls(Cells(sample, mass, lambda: index))

    def _estimate(self, formula: Formula, otherwise: str) -> Estimate:
        try:
            value, slopes = differentiate(formula, self.cells.mass.tolist())
        except ZeroDivisionError:
            raise Undefined(otherwise) from None
        return Estimate(value, slopes, self.cells)

    def _proportion(self, hits: list[int], among: list[int], otherwise: str) -> Estimate:
        share = self._estimate(lambda *cell: sum(cell[i] for i in hits) / sum(cell[i] for i in among), otherwise)
        return Estimate(share.value, share.slopes, self.cells, lambda: self.cells.size(among))

    def accuracy(self) -> Estimate:
        return self._proportion([TN, TP], [TN, FP, FN, TP], "there are no rows")

    def precision(self) -> Estimate:
        return self._proportion([TP], [TP, FP], "no row is flagged")

    def recall(self) -> Estimate:
        return self._proportion([TP], [TP, FN], "there are no positives")

    def specificity(self) -> Estimate:
        return self._proportion([TN], [TN, FP], "there are no negatives")

    def fpr(self) -> Estimate:
        return self._proportion([FP], [TN, FP], "there are no negatives")

    def npv(self) -> Estimate:
        return self._proportion([TN], [TN, FN], "every row is flagged")

    def balanced_accuracy(self) -> Estimate:
        mean = self._estimate(lambda tn, fp, fn, tp: (tp / (tp + fn) + tn / (tn + fp)) / 2, "only one class is present")
        return replace(mean, shares=[self.recall(), self.specificity()])

    def fbeta(self, beta: float) -> Estimate:
        return self._estimate(
            lambda tn, fp, fn, tp: (1 + beta**2) * tp / ((1 + beta**2) * tp + beta**2 * fn + fp),
            "there are no positives and no row is flagged",
        )

    def mcc(self) -> Estimate:
        return self._estimate(
            lambda tn, fp, fn, tp: (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5,
            "the labels or the predictions are all of one class",
        )

    def kappa(self) -> Estimate:
        return self._estimate(
            lambda tn, fp, fn, tp: 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
            "the labels and the predictions are all of one class",
        )

    def cost(self, of_fp: float, of_fn: float) -> Estimate:
        return self._estimate(
            lambda tn, fp, fn, tp: (fp * of_fp + fn * of_fn) / (tn + fp + fn + tp), "there are no rows"
        )
