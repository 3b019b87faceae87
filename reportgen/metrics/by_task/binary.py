"""The metrics of a binary classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from reportgen.metrics.arrays import Bools, Floats, each_piece
from reportgen.metrics.estimates.metric import LOSS, SIGNED_UNIT, Metric, catalogue
from reportgen.metrics.estimates.sample import Estimate, Sample, Undefined
from reportgen.metrics.once import once
from reportgen.metrics.scores import areas, calibration
from reportgen.metrics.scores.confusion import Matrix
from reportgen.metrics.scores.counts import NEGATIVE, POSITIVE
from reportgen.metrics.scores.ranking import Ranking, Tally
from reportgen.metrics.scores.scale import Scale

DEFAULT_MAX_FPR = 0.1
NO_SCORES = "the model gives no scores"
NO_THRESHOLD = "raw scores have no default threshold"


@dataclass(frozen=True, eq=False)
class BinaryCase:
    positive: Bools
    sample: Sample
    scores: Floats | None = None
    """Oriented, so that higher means positive."""
    scale: Scale = field(default_factory=Scale)
    confusion: Matrix | None = None

    @once
    def size(self) -> float:
        return self.sample.minority(self.positive)

    @once
    def ranking(self) -> Ranking:
        if self.scores is None:
            raise Undefined(NO_SCORES)
        return Ranking.of(self.scores, self.positive, self.sample)

    @once
    def tally(self) -> Tally:
        return self.ranking.merged()

    @property
    def matrix(self) -> Matrix:
        if self.confusion is None:
            raise Undefined(NO_THRESHOLD)
        return self.confusion

    def probability_of_truth(self) -> Floats:
        if self.scores is None:
            raise Undefined(NO_SCORES)
        scores, of_truth = self.scores, np.empty(self.sample.rows)
        each_piece(
            lambda piece: np.abs(self.scale.probabilities(scores[piece]) - ~self.positive[piece], out=of_truth[piece]),
            len(of_truth),
        )
        return of_truth

    @once
    def bins(self) -> calibration.Bins:
        return calibration.reliability(self.ranking, self.scale)

    def auroc(self) -> Estimate:
        value, slopes = areas.roc_area(self.tally)
        positives = int(np.count_nonzero(self.positive))
        slopes[POSITIVE] *= self.sample.stratified(positives)
        slopes[NEGATIVE] *= self.sample.stratified(self.sample.rows - positives)
        return Estimate(value, slopes, self.tally.cells)

    def partial_auroc(self, max_fpr: float) -> Estimate:
        return Estimate(*areas.standardised_partial_roc_area(self.tally, max_fpr), self.tally.cells)

    def aupr(self) -> Estimate:
        return Estimate(*areas.average_precision(self.tally), self.tally.cells)

    def aupr_negative(self) -> Estimate:
        areas.require_both_classes(self.tally)
        return Estimate(*areas.average_precision_of_negatives(self.ranking), self.ranking.places)


def _of_matrix(estimate: Callable[[Matrix], Estimate]) -> Callable[[BinaryCase], Estimate]:
    return lambda case: estimate(case.matrix)


def binary_metrics(
    beta: float = 1.0, max_fpr: float = DEFAULT_MAX_FPR, costs: tuple[float, float] | None = None
) -> dict[str, Metric[BinaryCase]]:
    def cost(case: BinaryCase) -> Estimate:
        if costs is None:
            raise Undefined("no costs are given")
        return case.matrix.cost(*costs)

    return catalogue(
        Metric(
            "auroc",
            "AUROC",
            "Area under the ROC curve: the chance that a random positive outscores a random negative.",
            BinaryCase.auroc,
            widen_below=30,
        ),
        Metric(
            "aupr",
            "AUPR",
            "Area under the precision–recall curve, step-wise (average precision). Guessing scores the prevalence.",
            BinaryCase.aupr,
            widen_below=100,
        ),
        Metric(
            "aupr_negative",
            "AUPR (negatives)",
            "AUPR with the negative class as the one to find.",
            BinaryCase.aupr_negative,
            widen_below=100,
        ),
        Metric(
            "partial_auroc",
            "Partial AUROC",
            f"The ROC area up to a false positive rate of {max_fpr:g}, scaled so that guessing scores 0.5 (McClish).",
            lambda case: case.partial_auroc(max_fpr),
            widen_below=30,
        ),
        Metric("accuracy", "Accuracy", "The share of rows classified correctly.", _of_matrix(Matrix.accuracy)),
        Metric(
            "balanced_accuracy",
            "Balanced accuracy",
            "The mean of recall and specificity. Guessing scores 0.5 at any class balance.",
            _of_matrix(Matrix.balanced_accuracy),
        ),
        Metric("precision", "Precision", "The share of flagged rows that are positive.", _of_matrix(Matrix.precision)),
        Metric("recall", "Recall", "The share of positives that are flagged.", _of_matrix(Matrix.recall)),
        Metric(
            "specificity", "Specificity", "The share of negatives that are not flagged.", _of_matrix(Matrix.specificity)
        ),
        Metric(
            "fpr",
            "FPR",
            "False positive rate: the share of negatives that are flagged.",
            _of_matrix(Matrix.fpr),
            "lower",
        ),
        Metric(
            "npv",
            "NPV",
            "Negative predictive value: the share of unflagged rows that are negative.",
            _of_matrix(Matrix.npv),
        ),
        Metric("f1", "F1", "The harmonic mean of precision and recall.", lambda case: case.matrix.fbeta(1.0)),
        Metric(
            "fbeta",
            f"F{beta:g}",
            f"Like F1, with recall counting {beta:g} times as much as precision.",
            lambda case: case.matrix.fbeta(beta),
        ),
        Metric(
            "mcc",
            "MCC",
            "Matthews' correlation between predictions and labels. Guessing scores 0.",
            _of_matrix(Matrix.mcc),
            range=SIGNED_UNIT,
        ),
        Metric(
            "kappa",
            "Kappa",
            "Cohen's agreement with the labels beyond what guessing gives.",
            _of_matrix(Matrix.kappa),
            range=SIGNED_UNIT,
        ),
        Metric(
            "brier",
            "Brier",
            "The mean squared error of the probabilities.",
            lambda case: calibration.brier(case.sample, case.probability_of_truth()),
            "lower",
        ),
        Metric(
            "log_loss",
            "Log loss",
            "The mean of minus the natural log of the probability given to the true class.",
            lambda case: calibration.log_loss(case.sample, case.probability_of_truth()),
            "lower",
            LOSS,
        ),
        Metric(
            "ece",
            "ECE",
            "Expected calibration error: the mean gap between probability and outcome in ten bins of equal mass.",
            lambda case: Estimate(case.bins.expected_error),
            "lower",
        ),
        Metric("cost", "Cost", "The cost of false alarms and misses, per row.", cost, "lower", LOSS),
    )
