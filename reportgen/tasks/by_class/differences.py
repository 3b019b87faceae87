"""Each model minus the reference within one class, paired. Only one class's rows are held at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Ints, pick, split_rows
from reportgen.inputs.dataset import UNKNOWN, Dataset
from reportgen.kernels.confusion import count_confusion
from reportgen.parallel import once
from reportgen.stats.difference import Difference, paired
from reportgen.stats.estimate import estimate_metric
from reportgen.stats.metric import Metric
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.by_class.metrics import DECISIONS


def of_class(values: NDArray[Any], place: int, rows: Ints | None) -> Bools:
    """Which of some rows hold a class, given each row's class or a column for each label."""
    held: Bools = pick(values, rows) == place if values.ndim == 1 else pick(values[:, place], rows) == 1
    return held


@dataclass(frozen=True, eq=False)
class ClassPairs:
    """Like the other results by class, it takes the first run, pools the folds and counts each row once."""

    dataset: Dataset
    classes: int
    flags: Callable[[str, int, Ints | None], Bools | None]
    """Which of some rows a model gives a class."""

    @once
    def _first(self) -> Ints | None:
        return self.dataset.each_once()

    @once
    def _involved(self) -> list[list[Ints]]:
        """With one class a row: each class's own rows, and then each model's false alarms for it."""
        truth = self.dataset.truth
        rows = np.arange(len(truth)) if self._first is None else self._first
        involved = [[rows[own] for own in split_rows(truth[rows], self.classes)]]
        for first, *_ in self.dataset.models.values():
            assert first.predictions is not None
            wrong = rows[first.predictions[rows] != truth[rows]]
            involved.append([wrong[own] for own in split_rows(first.predictions[wrong], self.classes)])
        return involved

    def _rows(self, key: str, place: int) -> Ints | None:
        """Those that can move a metric. True negatives move none of `DECISIONS`."""
        if self.dataset.truth.ndim == 1:
            few = key in DECISIONS
            return np.unique(np.concatenate([each[place] for each in self._involved])) if few else self._first
        truth = pick(self.dataset.truth[:, place], self._first)
        kept = truth != UNKNOWN
        if key in DECISIONS:
            flags = (self.flags(model, place, self._first) for model in self.dataset.models)
            kept &= np.logical_or.reduce([truth == 1, *(own for own in flags if own is not None)])
        return np.flatnonzero(kept) if self._first is None else self._first[kept]

    def against(self, reference: str, metric: Metric[BinaryCase], place: int) -> dict[str, Difference]:
        """For each other model that has the metric in this class."""
        if (rows := self._rows(metric.key, place)) is not None and not len(rows):
            return {}
        positive, sample = of_class(self.dataset.truth, place, rows), self.dataset.sample_of(rows)
        decided, estimates = metric.key in DECISIONS, {}
        for model, (output, *_) in self.dataset.models.items():
            scores = None if decided or output.scores is None else pick(output.scores[:, place], rows).copy()
            flagged = self.flags(model, place, rows)
            matrix = None if flagged is None else count_confusion(positive, flagged, sample)
            estimate = estimate_metric(metric, BinaryCase(positive, sample, scores, output.scale, matrix), paired=True)
            # Without the true negatives, the negatives may be the fewer, though they limit nothing.
            estimates[model] = replace(estimate, size=sample.size(positive)) if decided else estimate
        pairs = paired(estimates, [(model, reference) for model in estimates if model != reference])
        return {model: difference for (model, _), difference in pairs.items()}
