"""The test set's rows, as the evaluation asks about them. These are in memory, and those of `large/` on a cluster."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from reportgen.arrays import Ints, pick, split_rows
from reportgen.measure import Measured, measure
from reportgen.parallel import Progress, in_parallel, side_by_side
from reportgen.tasks.task import Task

T = TypeVar("T")
Work = Callable[[Task[Any, Any]], T]

WHOLE = ""
"""The name of the one part that holds every row."""


@dataclass(frozen=True)
class Census:
    """Of the test set, or of one slice."""

    rows: int
    positives: int | None
    balance: dict[str, float]
    """Each class's share of the weight, for the history."""


@dataclass(frozen=True)
class Request:
    """What to measure of every model."""

    keys: Collection[str]
    tested: Collection[str]
    """Those that need a variance, even if that takes resampling."""
    paired: Collection[str]
    """Those of them whose differences will be asked for."""
    column: str | None = None
    """Each of its slices is measured, and not the whole."""
    detailed: bool = False
    optional: Collection[str] = ()
    """Those that are tested only by default. A cluster may leave a costly one undefined."""
    balance: Mapping[str, Mapping[str, float]] | None = None
    """For each part, the class shares to reweight it to. Nothing is measured if that would change nothing."""


class Rows:
    def __init__(self, task: Task[Any, Any], progress: Progress) -> None:
        self.task, self.progress = task, progress

    def ask(self, work: Work[T]) -> T:
        """Whatever the work finds in the rows must pass through `Sample.whole`."""
        return self.ask_each([work])[0]

    def ask_each(self, works: Sequence[Work[T]], *, sliced: bool = False) -> list[T]:
        """`sliced` says that they look at the rows' slices."""
        return side_by_side(lambda work: work(self.task), works, len(works) * self.task.dataset.sample.rows)

    def _parts(self, column: str | None) -> Mapping[str, Ints | None]:
        if column is None:
            return {WHOLE: None}
        slicing = self.task.dataset.slices[column]
        return {name: rows for name, rows in zip(slicing.names, split_rows(slicing.codes), strict=False) if len(rows)}

    def census(self, column: str | None = None) -> dict[str, Census]:
        """Of each slice that has rows."""
        task, dataset, found = self.task, self.task.dataset, {}
        for name, rows in self._parts(column).items():
            positives = None
            if task.data.positives is not None:
                positives = int(np.count_nonzero(pick(dataset.truth, dataset.each_once(rows))))
            found[name] = Census(dataset.count_once(rows), positives, task.balance(rows) if task.config.history else {})
        return found

    def measure(self, request: Request, then: Callable[[dict[str, Measured]], T]) -> dict[str, T]:
        """What `then` makes of each part's models. It is called as they are done, so their influences can be let go."""
        parts, task = self._parts(request.column), self.task
        if request.balance is not None:
            if (balanced := task.at_balance((parts[name], own) for name, own in request.balance.items())) is None:
                return {}
            task = balanced

        def of_model(rows: Ints | None, model: str) -> Measured:
            found = measure(task, model, request.keys, request.tested, rows, detailed=request.detailed)
            kept = {key: own if key in request.paired else own.without_units() for key, own in found.estimates.items()}
            return replace(found, estimates=kept)

        def of_part(rows: Ints | None) -> T:
            return then({model: of_model(rows, model) for model in models})

        models, size = list(task.dataset.models), task.dataset.sample.rows
        if request.column is None:
            measured = in_parallel(self.progress, "Measuring", partial(of_model, None), models, size)
            return {WHOLE: then(dict(zip(models, measured, strict=True)))}
        largest = max(size if rows is None else len(rows) for rows in parts.values())
        sliced = in_parallel(self.progress, "Slicing", of_part, list(parts.values()), largest)
        return dict(zip(parts, sliced, strict=True))
