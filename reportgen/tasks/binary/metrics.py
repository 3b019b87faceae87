"""The metrics of a binary classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reportgen.arrays import Bools, Floats, each_piece
from reportgen.kernels import areas, calibration
from reportgen.kernels.conditions import Condition
from reportgen.kernels.confusion import FN, FP, TN, TP, Confusion, largest_step
from reportgen.kernels.ranking import NEGATIVE, POSITIVE, Ranking, Tally
from reportgen.kernels.scale import Scale
from reportgen.parallel import once
from reportgen.stats.bootstrap import MOST_ROWS
from reportgen.stats.chain import differentiate
from reportgen.stats.metric import LOSS, SIGNED_UNIT, UNIT, Better, Metric, catalogue
from reportgen.stats.sample import Cells, Sample, Statistic, Undefined

DEFAULT_MAX_FPR = 0.1
NO_SCORES = "the model gives no scores"
NO_THRESHOLD = "raw scores have no default threshold"

_HEAVY = 1.5
"""Positives that weigh so many times a negative are worth a second sort, for the allowance that AUPR makes."""
_PROPORTIONS = {
    "accuracy": ("there are no rows", [TP, FP, FN, TN], None),
    "precision": ("no row is flagged", [TP, FP], "positive"),
    "recall": ("there are no positives", [TP, FN], "positive"),
    "specificity": ("there are no negatives", [TN, FP], "negative"),
    "fpr": ("there are no negatives", [TN, FP], "negative"),
    "npv": ("every row is flagged", [TN, FN], "negative"),
}
"""Why each may be undefined, the cells of its denominator, and the class that it rests on."""


@dataclass(frozen=True, eq=False)
class BinaryCase:
    positive: Bools
    sample: Sample
    scores: Floats | None = None
    """Oriented, so that higher means positive."""
    scale: Scale = field(default_factory=Scale)
    confusion: Cells | None = None
    amounts: Floats | None = None

    @once
    def size(self) -> float:
        return self.sample.minority(self.positive)

    @once
    def negative(self) -> Bools:
        return ~self.positive

    @once
    def positives(self) -> int:
        return self.sample.count(self.positive)

    @property
    def negatives(self) -> int:
        return self.sample.all_rows - self.positives

    @once
    def rarer(self) -> Bools:
        return self.positive if self.positives <= self.negatives else self.negative

    @once
    def ranking(self) -> Ranking:
        if self.scores is None:
            raise Undefined(NO_SCORES)
        return Ranking.of(self.scores, self.positive, self.sample)

    @once
    def tally(self) -> Tally:
        return self.ranking.merged()

    @once
    def _every_score(self) -> tuple[Tally, dict[tuple[str, float], Condition]]:
        areas.require_both_classes(self.tally)
        return self.ranking.tally(self.ranking.new_score), {}

    def condition(self, name: str, target: float) -> Condition:
        tally, known = self._every_score
        return known.setdefault((name, target), Condition(tally, name, target))

    def of_counts(self, formula: Callable[[Confusion], complex], otherwise: str, basis: Bools | None) -> Statistic:
        """`otherwise` is why the formula would divide by 0."""
        if (cells := self.confusion) is None:
            raise Undefined(NO_THRESHOLD)
        try:
            value, gradient = differentiate(lambda *counts: formula(Confusion(*counts)), cells.mass.tolist())
        except ZeroDivisionError:
            raise Undefined(otherwise) from None
        basis = basis if basis is not None and basis.any() else None
        return Statistic(value, gradient, cells, basis=basis, step=largest_step(cells, gradient))

    def proportion(self, key: str) -> Statistic:
        otherwise, among, basis = _PROPORTIONS[key]
        statistic = self.of_counts(getattr(Confusion, key), otherwise, getattr(self, basis) if basis else None)
        assert statistic.cells is not None
        return replace(statistic, denominator=partial(statistic.cells.size, among))

    def balanced_accuracy(self) -> Statistic:
        mean = self.of_counts(Confusion.balanced_accuracy, "only one class is present", self.rarer)
        return replace(mean, proportions=[self.proportion("recall"), self.proportion("specificity")])

    def probability_of_truth(self) -> Floats:
        if self.scores is None:
            raise Undefined(NO_SCORES)
        scores, of_truth = self.scores, np.empty(self.sample.rows)
        each_piece(
            lambda piece: np.abs(self.scale.probabilities(scores[piece]) - ~self.positive[piece], out=of_truth[piece]),
            len(of_truth),
        )
        return of_truth

    def clipped(self) -> int:
        """The rows whose true class has a probability so near 0 that log loss clips it."""
        return self.sample.count(self.probability_of_truth() < calibration.EPSILON)

    @once
    def bins(self) -> calibration.Bins:
        return calibration.reliability(self.ranking, self.scale)

    def ece_to_test(self) -> Statistic:
        """With a gradient, where the rows are too many to resample."""
        if self.scores is None or self.sample.rows <= MOST_ROWS:
            return Statistic(self.bins.expected_error)
        return calibration.linear_error(self.bins, self.scale.probabilities(self.scores), self.positive)

    def auroc(self) -> Statistic:
        value, gradient = areas.roc_area(self.tally)
        gradient[POSITIVE] *= self.sample.stratified(self.positives)
        gradient[NEGATIVE] *= self.sample.stratified(self.negatives)
        return Statistic(value, gradient, self.tally.cells, basis=self.rarer)

    def partial_auroc(self, max_fpr: float) -> Statistic:
        return Statistic(*areas.standardised_partial_roc_area(self.tally, max_fpr), self.tally.cells, basis=self.rarer)

    def aupr(self) -> Statistic:
        tally = self.tally
        area = replace(areas.average_precision(tally), cells=tally.cells, basis=self.positive)
        area = areas.leaving_one_out(
            area, self.positives, lambda: areas.average_precision(tally, tally.cells.square_mass[POSITIVE])
        )
        return areas.with_heavy_negatives(area, tally)

    def aupr_negative(self) -> Statistic:
        areas.require_both_classes(self.tally)
        if self.sample.weighted and np.divide(*self.tally.row_weights) < 1 / _HEAVY:
            return BinaryCase(self.negative, self.sample, -np.asarray(self.scores)).aupr()
        area = replace(areas.average_precision_of_negatives(self.ranking), basis=self.negative)
        return areas.leaving_one_out(
            area, self.negatives, lambda: areas.average_precision_of_negatives(self.ranking, left_out=True)
        )


def _proportion(key: str, term: str, meaning: str, better: Better) -> Metric[BinaryCase]:
    return Metric(key, term, meaning, lambda case: case.proportion(key), better, UNIT)


def binary_metrics(
    beta: float = 1.0, max_fpr: float = DEFAULT_MAX_FPR, costs: tuple[float, float] | None = None
) -> dict[str, Metric[BinaryCase]]:
    def cost(case: BinaryCase) -> Statistic:
        if costs is None:
            raise Undefined("no costs are given")
        return case.of_counts(lambda counts: counts.cost(*costs), "there are no rows", None)

    nothing_to_find = "there are no positives and no row is flagged"
    return catalogue(
        Metric(
            "auroc",
            "AUROC",
            "Area under the ROC curve: the chance that a random positive outscores a random negative.",
            BinaryCase.auroc,
            "higher",
            UNIT,
            widen_below=30,
        ),
        Metric(
            "aupr",
            "AUPR",
            "Area under the precision–recall curve, step-wise (average precision). Guessing scores the prevalence.",
            BinaryCase.aupr,
            "higher",
            UNIT,
            widen_below=100,
        ),
        Metric(
            "aupr_negative",
            "AUPR (negatives)",
            "AUPR with the negative class as the one to find.",
            BinaryCase.aupr_negative,
            "higher",
            UNIT,
            widen_below=100,
        ),
        Metric(
            "partial_auroc",
            "partial AUROC",
            f"The ROC area up to a false positive rate of {max_fpr:g}, scaled so that guessing scores 0.5 (McClish).",
            lambda case: case.partial_auroc(max_fpr),
            "higher",
            UNIT,
            widen_below=30,
            depends_on=("max_fpr", DEFAULT_MAX_FPR),
        ),
        _proportion("accuracy", "accuracy", "The share of rows classified correctly.", "higher"),
        Metric(
            "balanced_accuracy",
            "balanced accuracy",
            "The mean of recall and specificity. Guessing scores 0.5 at any class balance.",
            BinaryCase.balanced_accuracy,
            "higher",
            UNIT,
        ),
        _proportion("precision", "precision", "The share of flagged rows that are positive.", "higher"),
        _proportion("recall", "recall", "The share of positives that are flagged.", "higher"),
        _proportion("specificity", "specificity", "The share of negatives that are not flagged.", "higher"),
        _proportion("fpr", "FPR", "False positive rate: the share of negatives that are flagged.", "lower"),
        _proportion(
            "npv", "NPV", "Negative predictive value: the share of unflagged rows that are negative.", "higher"
        ),
        Metric(
            "f1",
            "F1",
            "The harmonic mean of precision and recall.",
            lambda case: case.of_counts(Confusion.fbeta, nothing_to_find, case.positive),
            "higher",
            UNIT,
        ),
        Metric(
            "fbeta",
            f"F{beta:g}",
            f"Like F1, with recall counting {beta:g} times as much as precision.",
            lambda case: case.of_counts(lambda counts: counts.fbeta(beta), nothing_to_find, case.positive),
            "higher",
            UNIT,
            depends_on=("beta", 1.0),
        ),
        Metric(
            "mcc",
            "MCC",
            "Matthews' correlation between predictions and labels. Guessing scores 0.",
            lambda case: case.of_counts(
                Confusion.mcc, "the labels or the predictions are all of one class", case.rarer
            ),
            "higher",
            SIGNED_UNIT,
        ),
        Metric(
            "kappa",
            "kappa",
            "Cohen's agreement with the labels beyond what guessing gives.",
            lambda case: case.of_counts(
                Confusion.kappa, "the labels and the predictions are all of one class", case.rarer
            ),
            "higher",
            SIGNED_UNIT,
        ),
        Metric(
            "brier",
            "Brier",
            "The mean squared error of the probabilities.",
            lambda case: calibration.brier(case.sample, case.probability_of_truth()),
            "lower",
            UNIT,
        ),
        Metric(
            "log_loss",
            "log loss",
            "The mean of minus the natural log of the probability given to the true class.",
            lambda case: calibration.log_loss(case.sample, case.probability_of_truth()),
            "lower",
            LOSS,
        ),
        Metric(
            "ece",
            "ECE",
            "Expected calibration error: the mean gap between probability and outcome in ten bins of equal mass.",
            lambda case: Statistic(case.bins.expected_error),
            "lower",
            UNIT,
            biased=True,
        ),
        Metric(
            "cost",
            "cost",
            "The cost of false alarms and misses, per row.",
            cost,
            "lower",
            LOSS,
            depends_on=("costs", None),
        ),
    )
