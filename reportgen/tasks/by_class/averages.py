"""The other ways to average over classes, as in scikit-learn: micro and weighted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats
from reportgen.config.metric_names import MetricName
from reportgen.kernels.confusion import FP, TP, count_confusion
from reportgen.stats.metric import Metric
from reportgen.stats.sample import Sample, Statistic
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.by_class.metrics import AREAS, ClassesCaseT, OneClass, recast


@dataclass(frozen=True, eq=False)
class Pooled:
    """Every class's rows end to end, as one binary case."""

    case: BinaryCase
    sample: Sample
    parts: list[OneClass]

    @classmethod
    def of(cls, classes: Iterable[OneClass], sample: Sample) -> "Pooled":
        parts = list(classes)
        cases = [one.case for one in parts]
        positive = np.concatenate([case.positive for case in cases])
        weighted = any(case.sample.weights is not None for case in cases)
        cells = Sample(len(positive), np.concatenate([case.sample.by_row for case in cases]) if weighted else None)
        scores = [case.scores for case in cases if case.scores is not None]
        flagged = [np.isin(case.confusion.index, [TP, FP]) for case in cases if case.confusion]
        matrix = count_confusion(positive, np.concatenate(flagged), cells) if flagged else None
        case = BinaryCase(positive, cells, np.concatenate(scores) if scores else None, cases[0].scale, matrix)
        return cls(case, sample, [replace(one, case=BinaryCase(one.case.positive, one.case.sample)) for one in parts])

    def measure(self, metric: Metric[BinaryCase]) -> Statistic:
        """The row stays the unit, so its classes' gradients are added up."""
        pooled = metric.compute(self.case)
        starts = np.cumsum([one.case.sample.rows for one in self.parts])[:-1]

        def by_row(values: NDArray[Any]) -> Floats:
            total = np.zeros(self.sample.rows)
            for one, own in zip(self.parts, np.split(values, starts), strict=True):
                one.add_to(total, own)
            return total

        return Statistic(
            pooled.value,
            by_row(pooled.row_gradient()),
            basis=None if pooled.basis is None else by_row(pooled.basis),
            offset=None if pooled.offset is None else by_row(replace(pooled, gradient=pooled.offset).row_gradient()),
            step=pooled.step,
            bias=pooled.bias,
        )


def other_average(
    name: MetricName, per_class: Mapping[str, Metric[BinaryCase]], unit: str
) -> Metric[ClassesCaseT] | None:
    """`per_class` holds the metrics that the task takes a mean of."""
    if not name.average or name.condition or name.base not in per_class:
        return None
    metric = per_class[name.base]

    def compute(case: ClassesCaseT) -> Statistic:
        if name.average == "micro":
            return case.micro(metric)
        return (case.areas if metric.key in AREAS else case.other_means).mean(name.key)

    how = f"Taken for each {unit} on its own, then averaged in proportion to its positives."
    how = f"Taken once, with every pair of a row and a {unit} as a case." if name.average == "micro" else how
    return replace(
        recast(metric, compute, f"{metric.meaning} {how}"), key=name.key, term=f"{name.average} {metric.term}"
    )
