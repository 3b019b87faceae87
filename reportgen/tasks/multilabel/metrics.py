"""The metrics of a classifier that may give a row several labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Bools, Floats, pick
from reportgen.kernels.confusion import count_confusion
from reportgen.kernels.scale import Scale
from reportgen.parallel import once
from reportgen.stats.chain import share_of_rows
from reportgen.stats.metric import Metric, catalogue
from reportgen.stats.sample import Sample, Statistic, Undefined
from reportgen.tasks.binary.metrics import NO_THRESHOLD, BinaryCase
from reportgen.tasks.by_class.averages import Pooled
from reportgen.tasks.by_class.metrics import AREAS, DECISIONS, OneClass, OverClasses, averaged, only, recast

PER_LABEL = (*DECISIONS, "balanced_accuracy", "specificity", "brier", "log_loss")


@dataclass(frozen=True, eq=False)
class MultilabelCase:
    truth: Bools
    flagged: Bools | None
    sample: Sample
    per_class: Mapping[str, Metric[BinaryCase]]
    scores: Floats | None
    scale: Scale
    known: Bools | None = None
    """The cells that have a label, if some do not. The truth is false in the others, and each row has one at least."""
    reweighting: Floats | None = None
    """For each label, what to multiply the weights of its negatives and of its positives by."""
    named: Collection[str] = ()

    @once
    def size(self) -> float:
        """The rows that hold the rarer value of some label."""
        known = len(self.truth) if self.known is None else self.known.sum(axis=0)
        rarer = self.truth != (2 * self.truth.sum(axis=0) > known)
        return self.sample.size((rarer if self.known is None else rarer & self.known).any(axis=1))

    def _one_class(self, number: int) -> OneClass:
        rows = None if self.known is None or self.known[:, number].all() else np.flatnonzero(self.known[:, number])
        sample = self.sample if rows is None else self.sample.take(rows)
        positive = np.ascontiguousarray(pick(self.truth[:, number], rows))
        factors = None if self.reweighting is None else self.reweighting[number][positive.astype(np.intp)]
        if factors is not None:
            sample = replace(sample, weights=factors if sample.weights is None else factors * sample.weights)
        scores = None if self.scores is None else np.ascontiguousarray(pick(self.scores[:, number], rows))
        flagged = None if self.flagged is None else pick(self.flagged[:, number], rows)
        matrix = None if flagged is None else count_confusion(positive, flagged, sample)
        case = BinaryCase(positive, sample, scores, self.scale, matrix)
        return OneClass(case, case.size, rows, factors)

    def _over_labels(self, keys: tuple[str, ...]) -> OverClasses:
        return OverClasses(only(self.per_class, keys), self.sample, self.named).over(
            map(self._one_class, range(self.truth.shape[1]))
        )

    @once
    def areas(self) -> OverClasses:
        return self._over_labels(AREAS)

    @once
    def other_means(self) -> OverClasses:
        return self._over_labels(PER_LABEL)

    @once
    def _pooled(self) -> Pooled:
        return Pooled.of(map(self._one_class, range(self.truth.shape[1])), self.sample)

    def micro(self, metric: Metric[BinaryCase]) -> Statistic:
        return self._pooled.measure(metric)

    def exact_match(self) -> Statistic:
        if self.flagged is None:
            raise Undefined(NO_THRESHOLD)
        wrong = self.flagged != self.truth
        return share_of_rows(self.sample, ~(wrong if self.known is None else wrong & self.known).any(axis=1))


def multilabel_metrics(binary: Mapping[str, Metric[BinaryCase]]) -> dict[str, Metric[MultilabelCase]]:
    exact = recast(binary["accuracy"], MultilabelCase.exact_match, "The share of rows with every known label right.")
    return catalogue(
        *(averaged(binary[key], "label") for key in (*AREAS, *PER_LABEL)), replace(exact, term="exact match")
    )
