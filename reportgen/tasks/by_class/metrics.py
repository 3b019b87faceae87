"""Means over classes, each taken against the rest. Multiclass and multilabel tasks share them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels import curves
from reportgen.kernels.curves import Curve
from reportgen.kernels.ranking import Counts
from reportgen.stats.estimate import Estimate, with_variance
from reportgen.stats.metric import Case, Metric
from reportgen.stats.sample import Statistic, Undefined
from reportgen.tasks.binary.metrics import BinaryCase

AREAS = ("auroc", "aupr")
DECISIONS = ("precision", "recall", "f1", "fbeta")

# Denser near 0, where a good ROC curve does its climbing.
_FPR_GRID = np.linspace(0, 1, 121) ** 2
_RECALL_GRID = np.linspace(0, 1, 121)


@dataclass(frozen=True, eq=False)
class OneClass:
    case: BinaryCase
    size: float
    rows: Ints | None = None
    """Where the case holds only some rows, since the rest cannot move its metrics."""


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """A class's ROC and PR curves on fixed grids, on which they can be averaged."""

    tpr: Floats
    precision: Floats
    share: float

    @classmethod
    def of(cls, counts: Counts) -> "ClassCurves":
        roc, pr = curves.roc(counts), curves.precision_recall(counts)
        share = counts.positives / (counts.positives + counts.negatives)
        return cls(np.interp(_FPR_GRID, roc.x, roc.y), pr.y[np.searchsorted(pr.x, _RECALL_GRID)], share)

    @classmethod
    def mean(cls, classes: Collection["ClassCurves"]) -> "ClassCurves":
        tpr, precision = np.mean([(each.tpr, each.precision) for each in classes], axis=0)
        return cls(tpr, precision, float(np.mean([each.share for each in classes])))

    @property
    def roc(self) -> Curve:
        return Curve(np.append(0, _FPR_GRID), np.append(0, self.tpr))

    @property
    def precision_recall(self) -> Curve:
        return Curve(_RECALL_GRID, self.precision)


CurvesByClass = dict[int, ClassCurves]
"""By each class's place, for those that have curves."""


@dataclass(eq=False)
class OverClasses:
    """Some metrics of every class, and their means. One class's tally is held at a time."""

    metrics: Mapping[str, Metric[BinaryCase]]
    rows: int
    by_class: list[dict[str, Estimate]] = field(default_factory=list)
    _values: dict[str, list[float]] = field(default_factory=dict)
    _gradients: dict[str, Floats] = field(default_factory=dict)
    curves: CurvesByClass = field(default_factory=dict)

    def over(self, classes: Iterable[OneClass]) -> "OverClasses":
        for one in classes:
            has_rows = bool(one.case.positive.any())
            self.by_class.append({key: self._add(key, one, has_rows) for key in self.metrics})
            if has_rows and "auroc" in self.metrics and not self.by_class[-1]["auroc"].undefined:
                self.curves[len(self.by_class) - 1] = ClassCurves.of(one.case.tally)
        return self

    def _add(self, key: str, one: OneClass, has_rows: bool) -> Estimate:
        try:
            statistic = self.metrics[key].compute(one.case)
        except Undefined as reason:
            if key == "precision" and has_rows and one.case.confusion:  # Never predicting a class must not pay.
                self._count(key, 0.0)
            return Estimate(undefined=str(reason))
        if has_rows:
            self._count(key, statistic.value)[slice(None) if one.rows is None else one.rows] += statistic.row_gradient()
        return with_variance(statistic, one.case.sample, one.size)

    def _count(self, key: str, value: float) -> Floats:
        if key not in self._values:
            self._values[key], self._gradients[key] = [], np.zeros(self.rows)
        self._values[key].append(value)
        return self._gradients[key]

    def mean(self, key: str) -> Statistic:
        if key not in self._values:
            raise Undefined(next(filter(None, (each[key].undefined for each in self.by_class)), "no class has rows"))
        values = self._values[key]
        return Statistic(float(np.mean(values)), self._gradients[key] / len(values))


class ClassesCase(Case, Protocol):
    @property
    def areas(self) -> OverClasses: ...

    @property
    def other_means(self) -> OverClasses: ...


ClassesCaseT = TypeVar("ClassesCaseT", bound=ClassesCase)


def only(metrics: Mapping[str, Metric[BinaryCase]], keys: Iterable[str]) -> dict[str, Metric[BinaryCase]]:
    return {key: metrics[key] for key in keys}


def recast(
    metric: Metric[BinaryCase], compute: Callable[[ClassesCaseT], Statistic], meaning: str = ""
) -> Metric[ClassesCaseT]:
    """A binary metric's record, for its counterpart on several classes."""
    return replace(metric, compute=compute, meaning=meaning or metric.meaning)  # type: ignore[arg-type, return-value]


def averaged(metric: Metric[BinaryCase], unit: str) -> Metric[ClassesCaseT]:
    def compute(case: ClassesCaseT) -> Statistic:
        return (case.areas if metric.key in AREAS else case.other_means).mean(metric.key)

    meaning = f"{metric.meaning} Taken for each {unit} on its own, then averaged."
    return replace(recast(metric, compute, meaning), label=f"Mean {metric.term}", uneven=True)
