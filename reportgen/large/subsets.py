"""Running the usual code on rows that are spread over partitions.

Each call of `Sample.whole` needs a sum over them all. The code is run up to the first sum that is not yet known, every
partition gives its part of that, and the code is run again with one more known. The last run, on any one row, gives the
result. An inquiry is a generator of such questions, and those that run together share their passes over the rows.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, split_rows, totals
from reportgen.inputs.dataset import Dataset
from reportgen.large.reading import rows_of
from reportgen.stats.sample import Sample, effective_size
from reportgen.tasks.task import Task

T = TypeVar("T")

ROWS, WEIGHT, SQUARES = range(3)


def class_sums(dataset: Dataset, codes: Ints | None = None, slices: int = 1) -> Floats:
    """The rows, weight and squared weights of each slice's negatives and positives. Other tasks have only the first."""
    cells = np.zeros(dataset.sample.rows, np.intp) if codes is None else 2 * codes.astype(np.intp)
    cells += dataset.truth if dataset.truth.dtype == bool else 0
    rows, weights = totals(cells, None, 2 * slices), dataset.sample.weights
    sums = (
        [rows] * 3 if weights is None else [rows, *(totals(cells, each, 2 * slices) for each in (weights, weights**2))]
    )
    return np.reshape(sums, (3, slices, 2)).swapaxes(0, 1)


class _Unknown(Exception):
    """Holds what the rows at hand give toward a sum."""


@dataclass(frozen=True, eq=False)
class _Share(Sample):
    """Some of a subset's rows."""

    sums: Floats = field(kw_only=True)
    known: Iterator[Any] = field(kw_only=True)

    def whole(self, own: Callable[[], T]) -> T:
        for found in self.known:
            return found  # type: ignore[no-any-return]
        raise _Unknown(own())

    @property
    def all_rows(self) -> int:
        return int(self.sums[ROWS].sum())

    @cached_property
    def weight(self) -> float:
        return float(self.sums[WEIGHT].sum())

    @property
    def square_weight(self) -> float:
        return float(self.sums[SQUARES].sum())

    def size(self, among: Bools | None = None) -> float:
        assert among is None
        return effective_size(self.weight, self.square_weight)

    def positives(self, truth: Bools) -> tuple[int, float]:
        return int(self.sums[ROWS, 1]), float(self.sums[WEIGHT, 1])

    def minority(self, among: Bools) -> float:
        """`among` are the positives."""
        return min(map(effective_size, *self.sums[WEIGHT:].tolist()))

    def take(self, rows: Ints) -> Sample:
        """Its own sums are not known."""
        return replace(self, rows=len(rows), weights=super().take(rows).weights, sums=self.sums * np.nan)


@dataclass(eq=False)
class Local:
    """A subset's rows in one partition."""

    task: Task[Any, Any]
    dataset: Dataset
    sums: Floats
    found: dict[Any, Any] = field(default_factory=dict)
    """What several questions of one pass need."""

    def knowing(self, known: Sequence[Any] = ()) -> Task[Any, Any]:
        plain = self.dataset.sample
        sample = _Share(plain.rows, plain.weights, sums=self.sums, known=iter(known))
        return self.task.on(replace(self.dataset, sample=sample))


@dataclass(frozen=True, eq=False)
class Subset:
    """The test set or one slice, perhaps with its classes reweighted."""

    sums: Floats
    """As `class_sums` gives them."""
    code: int = 0
    factors: Floats | None = None

    def reweighted(self, factors: Floats | None) -> "Subset":
        return self if factors is None else Subset(self.sums * factors ** np.arange(3)[:, None], self.code, factors)

    def local(self, task: Task[Any, Any], dataset: Dataset) -> Local:
        if self.factors is not None:
            weights = self.factors.take(dataset.truth) * dataset.sample.by_row
            dataset = replace(dataset, sample=replace(dataset.sample, weights=weights))
        return Local(task, dataset, self.sums)


Question = Callable[[Local], Any]
Inquiry = Generator[Question, Any, T]


def together(inquiries: Mapping[Any, Inquiry[Any]]) -> Inquiry[dict[Any, Any]]:
    results, running = dict.fromkeys(inquiries), dict(inquiries)
    questions = advance(running, {}, results)
    while questions:
        questions = advance(running, (yield partial(_ask_all, questions)), results)
    return results


def advance(running: dict[Any, Inquiry[Any]], answers: dict[Any, Any], results: dict[Any, Any]) -> dict[Any, Question]:
    """Each inquiry's next question. One that has none left moves to the results."""
    questions = {}
    for key in list(running):
        try:
            questions[key] = running[key].send(answers.pop(key, None))
        except StopIteration as end:
            results[key] = end.value
            del running[key]
    return questions


def _ask_all(questions: Mapping[Any, Question], local: Local) -> dict[Any, Any]:
    return {key: question(local) for key, question in questions.items()}


def answers_of(
    task: Task[Any, Any], dataset: Dataset, column: str | None, asked: Iterable[tuple[Subset, Question]]
) -> dict[int, Any]:
    """What one partition gives, for each subset that it has rows of."""
    rows = [] if column is None else split_rows((slicing := dataset.slices[column]).codes, len(slicing.names))
    return {
        subset.code: question(subset.local(task, rows_of(dataset, rows[subset.code]) if rows else dataset))
        for subset, question in asked
        if not rows or len(rows[subset.code])
    }


def replayed(work: Callable[[Local, Sequence[Any]], T], stand_in: Local) -> Inquiry[tuple[T, list[Any]]]:
    """The result of some work that is given the sums that are known, and all the sums that it needed."""
    known: list[Any] = []
    while True:
        try:
            return work(stand_in, known), known
        except _Unknown:
            pass
        known = [*known, (yield partial(_next_sum, work, known))]


def _next_sum(work: Callable[[Local, Sequence[Any]], Any], known: Sequence[Any], local: Local) -> Any:
    try:
        work(local, known)
    except _Unknown as unknown:
        return unknown.args[0]
    raise AssertionError("a partition took another path than the rest")


def of_task(work: Callable[[Task[Any, Any]], T], stand_in: Local) -> Inquiry[T]:
    result, _ = yield from replayed(lambda local, known: work(local.knowing(known)), stand_in)
    return result
