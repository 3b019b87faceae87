"""Means over classes, each taken against the rest. Multiclass and multilabel tasks share them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.kernels import curves
from reportgen.kernels.curves import Curve
from reportgen.kernels.ranking import Counts
from reportgen.kernels.stops import Stops
from reportgen.parallel import once
from reportgen.stats.estimate import Estimate, with_variance
from reportgen.stats.metric import Case, Metric
from reportgen.stats.sample import Sample, Statistic, Undefined
from reportgen.tasks.binary.metrics import BinaryCase

AREAS = ("auroc", "aupr")
DECISIONS = ("precision", "recall", "f1", "fbeta")

_LARGEST_STEP = 0.1
"""That of a class of ten rows. A disagreement imagined in one stray row would hide a lead on all other classes."""

# Denser near 0, where a good ROC curve does its climbing.
_FPR_GRID = np.linspace(0, 1, 121) ** 2
_RECALL_GRID = np.linspace(0, 1, 121)
_STOPS = 24


@dataclass(frozen=True, eq=False)
class OneClass:
    case: BinaryCase
    size: float
    rows: Ints | None = None
    """Where the case holds only some rows, since the rest cannot move its metrics or are not known."""
    factors: Floats | None = None
    """What the case multiplies each row's weight by."""

    def add_to(self, total: Floats, derivatives: NDArray[Any]) -> None:
        """Derivatives by the case's weights, as those by the weights of all the rows."""
        scaled = derivatives if self.factors is None else derivatives * self.factors
        total[slice(None) if self.rows is None else self.rows] += scaled


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """A class's ROC and PR curves on fixed grids, on which they can be averaged."""

    tpr: Floats
    precision: Floats
    share: float
    stops: Stops | None = None
    """A mean over classes has none."""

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


class _Mean:
    """One metric's mean over the classes, as they come."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.gradient, self.offset = np.zeros(sample.rows), np.zeros(sample.rows)
        self.classes: list[tuple[Statistic, Ints | None]] = []

    def add(self, statistic: Statistic, one: OneClass) -> None:
        for total, own in ((self.gradient, statistic.gradient), (self.offset, statistic.offset)):
            if own is not None:
                one.add_to(total, Statistic(0.0, own, statistic.cells).row_gradient())
        brief = Statistic(statistic.value, basis=statistic.basis, step=statistic.step, bias=statistic.bias)
        self.classes.append((brief, one.rows))

    @once
    def statistic(self) -> Statistic:
        """Each class's gradient is centred on its own value. The offsets share out its distance from the mean."""
        sample, count = self.sample, len(self.classes)
        value, bias = np.mean([(own.value, own.bias) for own, _ in self.classes], axis=0).tolist()
        basis, offset = np.zeros(sample.rows), self.offset
        offset /= count
        self.gradient /= count
        for own, held in self.classes:
            rows = held
            if own.basis is not None:
                rows = np.flatnonzero(own.basis) if held is None else held[np.flatnonzero(own.basis)]
            among = slice(None) if rows is None else rows
            share = 1 / (count * (sample.weight if rows is None else sample.weight_of(rows)))
            basis[among] += share
            offset[among] += share * (own.value - value)
        step = min(max(own.step for own, _ in self.classes), _LARGEST_STEP) / count
        return Statistic(value, self.gradient, basis=basis, offset=offset, step=step, bias=bias)


class _WeightedMean:
    """Each class counts for its positives, so a positive row also draws the mean toward its class's value."""

    def __init__(self, sample: Sample) -> None:
        self.gradient, self.offset, self.basis = np.zeros((3, sample.rows))
        self.classes: list[tuple[float, float, float, float]] = []

    def add(self, statistic: Statistic, one: OneClass) -> None:
        positive, support = one.case.positive, one.case.sample.total(one.case.positive)
        for total, own in ((self.gradient, statistic.gradient), (self.offset, statistic.offset)):
            if own is not None:
                one.add_to(total, Statistic(0.0, support * own, statistic.cells).row_gradient())
        one.add_to(self.gradient, statistic.value * positive)
        one.add_to(self.basis, positive)
        self.classes.append((support, statistic.value, statistic.bias, statistic.step))

    @once
    def statistic(self) -> Statistic:
        supports, *others = np.array(self.classes).T
        total = float(supports.sum())
        values, biases, steps = np.array(others) * supports / total
        gradient, offset = (self.gradient - values.sum() * self.basis) / total, self.offset / total
        return Statistic(values.sum(), gradient, basis=self.basis, offset=offset, step=steps.max(), bias=biases.sum())


@dataclass(eq=False)
class OverClasses:
    """Some metrics of every class, and their means. One class's tally is held at a time."""

    metrics: Mapping[str, Metric[BinaryCase]]
    sample: Sample
    named: Collection[str] = ()
    """The keys of the task's metrics. A weighted mean is kept only if it is among them."""
    by_class: list[dict[str, Estimate]] = field(default_factory=list)
    _means: dict[str, _Mean | _WeightedMean] = field(default_factory=dict)
    curves: CurvesByClass = field(default_factory=dict)

    def over(self, classes: Iterable[OneClass]) -> "OverClasses":
        for one in classes:
            has_rows = bool(one.case.positive.any())
            self.by_class.append({key: self._add(key, one, has_rows) for key in self.metrics})
            if has_rows and "auroc" in self.metrics and not self.by_class[-1]["auroc"].undefined:
                stops = Stops.of(one.case.tally, _STOPS, one.case.ranking)
                self.curves[len(self.by_class) - 1] = replace(ClassCurves.of(one.case.tally), stops=stops)
        return self

    def _add(self, key: str, one: OneClass, has_rows: bool) -> Estimate:
        if not one.case.sample.rows:
            return Estimate(undefined="the label is known on no row")
        try:
            statistic = self.metrics[key].compute(one.case)
        except Undefined as reason:
            if key == "precision" and has_rows and one.case.confusion:  # Never predicting a class must not pay.
                self._count(key, Statistic(0.0, basis=one.case.positive), one)
            return Estimate(undefined=str(reason))
        if has_rows:
            self._count(key, statistic, one)
        return with_variance(statistic, one.case.sample, one.size)

    def _count(self, key: str, statistic: Statistic, one: OneClass) -> None:
        for name, kind in ((key, _Mean), (f"{key}_weighted", _WeightedMean)):
            if name not in self._means and (name == key or name in self.named):
                self._means[name] = kind(self.sample)
            if name in self._means:
                self._means[name].add(statistic, one)

    def mean(self, key: str) -> Statistic:
        if key not in self._means:
            reasons = (each[key.removesuffix("_weighted")].undefined for each in self.by_class)
            raise Undefined(next(filter(None, reasons), "no class has rows"))
        mean = self._means[key].statistic
        if key != "recall":
            return mean
        # A mean of recalls is a share of the rows, each weighted by one over the size of its class.
        return replace(mean, denominator=lambda: 1 / self.sample.square_total(np.asarray(mean.basis)))


class ClassesCase(Case, Protocol):
    @property
    def areas(self) -> OverClasses: ...

    @property
    def other_means(self) -> OverClasses: ...

    def micro(self, metric: Metric[BinaryCase]) -> Statistic: ...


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
    return replace(recast(metric, compute, meaning), term=f"mean {metric.term}")
