"""The metrics of a classifier that picks one of several classes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Floats, Ints, split_rows, totals
from reportgen.config.metric_names import TOP, MetricName
from reportgen.kernels import calibration
from reportgen.kernels.confusion import count_confusion
from reportgen.kernels.scale import Scale
from reportgen.parallel import once
from reportgen.stats.chain import chain, mean, share_of_rows
from reportgen.stats.metric import SIGNED_UNIT, UNIT, Metric, catalogue
from reportgen.stats.sample import Sample, Statistic, Undefined
from reportgen.tasks.binary.metrics import NO_SCORES, BinaryCase
from reportgen.tasks.by_class.averages import Pooled, other_average
from reportgen.tasks.by_class.metrics import AREAS, DECISIONS, OneClass, OverClasses, averaged, only, recast


@dataclass(frozen=True, eq=False)
class MulticlassCase:
    truth: Ints
    predicted: Ints
    classes: int
    sample: Sample
    per_class: Mapping[str, Metric[BinaryCase]]
    scores: Floats | None = None
    scale: Scale = field(default_factory=Scale)
    named: Collection[str] = ()
    grades: Ints | None = None
    """Each class's place in their order, if they have one."""

    @property
    def probabilities(self) -> bool:
        return self.scale.kind == "probability"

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
        return OverClasses(only(self.per_class, AREAS), self.sample, self.named).over(
            map(self._one_class, range(self.classes))
        )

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

        return OverClasses(only(self.per_class, DECISIONS), self.sample, self.named).over(
            map(decided, range(self.classes))
        )

    def accuracy(self) -> Statistic:
        return share_of_rows(self.sample, self.truth == self.predicted)

    @once
    def _pooled(self) -> Pooled:
        return Pooled.of(map(self._one_class, range(self.classes)), self.sample)

    def micro(self, metric: Metric[BinaryCase]) -> Statistic:
        """A wrong row is one false alarm and one miss, so micro precision, recall and F are all accuracy."""
        return self._pooled.measure(metric) if metric.key in AREAS else self.accuracy()

    def top_accuracy(self, places: int) -> Statistic:
        if self.scores is None:
            raise Undefined(NO_SCORES)
        of_truth = np.take_along_axis(self.scores, self.truth[:, None], axis=1)
        above, level = (np.count_nonzero(each(self.scores, of_truth), axis=1) for each in (np.greater, np.equal))
        return share_of_rows(self.sample, np.clip((places - above) / level, 0, 1))

    def ece(self) -> Statistic:
        self.probability_of_truth()
        assert self.scores is not None
        top = BinaryCase(self.scores.argmax(axis=1) == self.truth, self.sample, self.scores.max(axis=1), self.scale)
        return top.ece_to_test()

    def quadratic_kappa(self) -> Statistic:
        """One minus the mean squared distance, over what it would be if the predictions were shuffled."""
        assert self.grades is not None
        if np.count_nonzero(self.true_shares + self.predicted_shares) < 2:
            raise Undefined("the labels and the predictions are all of one class")
        true, predicted = (self.grades[each].astype(np.float64) for each in (self.truth, self.predicted))
        return chain(
            lambda distance, squares, true, predicted: 1 - distance / (squares - 2 * true * predicted),
            *(mean(self.sample, each) for each in ((true - predicted) ** 2, true**2 + predicted**2, true, predicted)),
        )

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


def named_multiclass_metric(
    name: MetricName, binary: Mapping[str, Metric[BinaryCase]]
) -> Metric[MulticlassCase] | None:
    if name.key.startswith(f"accuracy@{TOP}=") and name.counted:
        places = int(name.target)
        meaning = f"The share of rows whose class is among the {places:,} highest scores. Ties share the places left."
        return Metric(
            name.key, f"top-{places} accuracy", meaning, lambda case: case.top_accuracy(places), "higher", UNIT
        )
    if name.key == "ece":
        meaning = "Expected calibration error of the top class: the mean gap between its probability and being right."
        return recast(binary["ece"], MulticlassCase.ece, meaning)
    if name.key == "quadratic_kappa":
        meaning = "Cohen’s kappa for ordered classes, in which a miss counts as the square of its distance."
        return Metric(name.key, "quadratic kappa", meaning, MulticlassCase.quadratic_kappa, "higher", SIGNED_UNIT)
    return other_average(name, only(binary, (*AREAS, *DECISIONS)), "class")
