"""The metrics of a classifier that picks one of several classes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats, Ints, split_rows, totals
from reportgen.kernels import calibration
from reportgen.kernels.confusion import count_confusion
from reportgen.parallel import once
from reportgen.stats.chain import chain, mean, share_of_rows
from reportgen.stats.metric import Metric, catalogue
from reportgen.stats.sample import Sample, Statistic, Undefined
from reportgen.tasks.binary.metrics import NO_SCORES, BinaryCase
from reportgen.tasks.by_class.metrics import AREAS, DECISIONS, OneClass, OverClasses, averaged, only, recast


@dataclass(frozen=True, eq=False)
class MulticlassCase:
    truth: Ints
    predicted: Ints
    classes: int
    sample: Sample
    per_class: Mapping[str, Metric[BinaryCase]]
    scores: Floats | None = None
    probabilities: bool = False

    @once
    def true_shares(self) -> Floats:
        return totals(self.truth, self.sample.weights, self.classes) / self.sample.weight

    @once
    def predicted_shares(self) -> Floats:
        return totals(self.predicted, self.sample.weights, self.classes) / self.sample.weight

    @once
    def size(self) -> float:
        outside = self.truth != self.true_shares.argmax()
        return self.sample.size(outside) if self.sample.groups is None else self.sample.minority(outside)

    def _one_class(self, number: int) -> OneClass:
        scores = None if self.scores is None else np.ascontiguousarray(self.scores[:, number])
        case = BinaryCase(self.truth == number, self.sample, scores)
        return OneClass(case, case.size)

    @once
    def areas(self) -> OverClasses:
        if self.scores is None:
            raise Undefined(NO_SCORES)
        return OverClasses(only(self.per_class, AREAS), self.sample).over(map(self._one_class, range(self.classes)))

    @once
    def other_means(self) -> OverClasses:
        """True negatives move none of these metrics, so each class needs only its own rows and its false alarms."""
        wrong = np.flatnonzero(self.truth != self.predicted)
        own, mistaken = split_rows(self.truth, self.classes), split_rows(self.predicted[wrong], self.classes)

        def decided(number: int) -> OneClass:
            rows = np.concatenate([own[number], wrong[mistaken[number]]])
            sample, positive = self.sample.take(rows), self.truth[rows] == number
            matrix = count_confusion(positive, self.predicted[rows] == number, sample)
            return OneClass(BinaryCase(positive, sample, confusion=matrix), sample.size(positive), rows)

        return OverClasses(only(self.per_class, DECISIONS), self.sample).over(map(decided, range(self.classes)))

    def accuracy(self) -> Statistic:
        return share_of_rows(self.sample, self.truth == self.predicted)

    def _overlap(self, one: Floats, other: Floats) -> Statistic:
        """The sum over classes of two shares' product, given each share at the row's class in the other."""
        half = mean(self.sample, (one + other) / 2)
        return Statistic(half.value, 2 * half.row_gradient())

    @once
    def chance_agreement(self) -> Statistic:
        return self._overlap(self.predicted_shares[self.truth], self.true_shares[self.predicted])

    def kappa(self) -> Statistic:
        if np.count_nonzero(self.true_shares + self.predicted_shares) < 2:
            raise Undefined("the labels and the predictions are all of one class")
        return chain(lambda hits, chance: (hits - chance) / (1 - chance), self.accuracy(), self.chance_agreement)

    def mcc(self) -> Statistic:
        if min(np.count_nonzero(self.true_shares), np.count_nonzero(self.predicted_shares)) < 2:
            raise Undefined("the labels or the predictions are all of one class")
        of_truth, of_predicted = self.true_shares[self.truth], self.predicted_shares[self.predicted]
        return chain(
            lambda hits, chance, true, predicted: (hits - chance) / ((1 - true) * (1 - predicted)) ** 0.5,
            self.accuracy(),
            self.chance_agreement,
            self._overlap(of_truth, of_truth),
            self._overlap(of_predicted, of_predicted),
        )

    def probability_of_truth(self) -> Floats:
        if self.scores is None:
            raise Undefined(NO_SCORES)
        if not self.probabilities:
            raise Undefined("the scores are not probabilities that add up to 1")
        return self.scores[np.arange(self.sample.rows), self.truth].astype(np.float64)

    def brier(self) -> Statistic:
        of_truth = self.probability_of_truth()
        assert self.scores is not None
        squares = np.einsum("ij,ij->i", self.scores, self.scores, dtype=np.float64)
        loss = mean(self.sample, squares - of_truth**2 + (1 - of_truth) ** 2)
        return replace(loss, value=min(loss.value, 2.0))  # Rounded probabilities may add up to a little over 1.

    def confusion(self) -> dict[tuple[int, int], float]:
        """The cells that are not empty, by true and predicted class."""
        codes = self.truth.astype(np.int64) * self.classes + self.predicted
        cells = np.unique(codes)
        amounts = totals(np.searchsorted(cells, codes), self.sample.weights, len(cells))
        return {
            divmod(cell, self.classes): amount for cell, amount in zip(cells.tolist(), amounts.tolist(), strict=True)
        }


def multiclass_metrics(binary: Mapping[str, Metric[BinaryCase]]) -> dict[str, Metric[MulticlassCase]]:
    def whole(key: str, compute: Callable[[MulticlassCase], Statistic], meaning: str = "") -> Metric[MulticlassCase]:
        return recast(binary[key], compute, meaning)

    brier = whole("brier", MulticlassCase.brier, "The squared error of the probabilities, summed over the classes.")
    return catalogue(
        *(averaged(binary[key], "class") for key in AREAS),
        whole("accuracy", MulticlassCase.accuracy),
        whole("balanced_accuracy", lambda case: case.other_means.mean("recall"), "The mean of each class’s recall."),
        *(averaged(binary[key], "class") for key in DECISIONS),
        whole("mcc", MulticlassCase.mcc),
        whole("kappa", MulticlassCase.kappa),
        replace(brier, range=(0.0, 2.0)),
        whole("log_loss", lambda case: calibration.log_loss(case.sample, case.probability_of_truth())),
    )
