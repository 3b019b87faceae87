"""The evaluation's questions, answered by passes over the partitions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any, TypeVar

from reportgen.arrays import Floats
from reportgen.large.binary import binary
from reportgen.large.cluster import Cluster
from reportgen.large.measuring import by_row, with_pairs
from reportgen.large.partitions import Partition
from reportgen.large.reading import Reading
from reportgen.large.subsets import (
    ROWS,
    WEIGHT,
    Inquiry,
    Local,
    Question,
    Subset,
    advance,
    answers_of,
    class_sums,
    of_task,
    together,
)
from reportgen.measure import Measured
from reportgen.rows import WHOLE, Census, Request, Rows, Work
from reportgen.tasks.binary.task import Binary
from reportgen.tasks.task import Task

T = TypeVar("T")


class ClusterRows(Rows):
    """Its task holds one row, which stands in for the rest."""

    def __init__(
        self, task: Task[Any, Any], cluster: Cluster, reading: Reading, partitions: Sequence[Any], sums: Floats
    ) -> None:
        super().__init__(task, cluster.progress)
        self._cluster, self._reading, self._partitions, self._passes = cluster, reading, partitions, count(1)
        self._subsets: dict[str | None, dict[str, Subset]] = {None: {WHOLE: Subset(sums)}}
        self.task = self.ask(_described).on(task.dataset)

    def ask_each(self, works: Sequence[Work[T]], *, sliced: bool = False) -> list[T]:
        def inquiry(stand_in: Local) -> Inquiry[dict[int, T]]:
            return together({place: of_task(work, stand_in) for place, work in enumerate(works)})

        columns = list(self.task.dataset.slices) if sliced else []
        return list(self._answer(inquiry, self._subsets[None], None, columns)[WHOLE].values())

    def census(self, column: str | None = None) -> dict[str, Census]:
        binary = self.task.data.positives is not None
        return {
            name: Census(int(own[ROWS].sum()), int(own[ROWS, 1]) if binary else None, self.task.shares_of(own[WEIGHT]))
            for name, subset in self._subsets_of(column).items()
            for own in [subset.sums]
        }

    def measure(self, request: Request, then: Callable[[dict[str, Measured]], T]) -> dict[str, T]:
        subsets, census = self._subsets_of(request.column), self.census(request.column)
        if request.balance is not None:
            factors = {name: self.task.factors(census[name].balance, own) for name, own in request.balance.items()}
            if all(each is None for each in factors.values()):
                return {}
            subsets = {name: subset.reweighted(factors[name]) for name, subset in subsets.items()}

        def inquiry(stand_in: Local) -> Inquiry[dict[str, Measured]]:
            models, of_model = self.task.dataset.models, binary if isinstance(self.task, Binary) else by_row
            found = yield from together({name: of_model(name, request, stand_in) for name in models})
            paired = [key for key in request.keys if key in request.paired]
            sketched = bool(request.detailed and self.task.config.history)
            return (yield from with_pairs(found, paired, stand_in, sketched=sketched))

        sliced = [] if request.column is None else [request.column]
        return {name: then(own) for name, own in self._answer(inquiry, subsets, request.column, sliced).items()}

    def _subsets_of(self, column: str | None) -> dict[str, Subset]:
        if column not in self._subsets:
            assert column is not None
            names = self.task.dataset.slices[column].names
            sums = self._total(partial(_slice_sums, self._reading, column))
            self._subsets[column] = {names[code]: Subset(own, code) for code, own in enumerate(sums) if own.any()}
        return self._subsets[column]

    def _total(self, work: Callable[[Partition], T]) -> T:
        """A pass starts where the last one ended, since the system still has those files in memory."""
        number = next(self._passes)
        return self._cluster.total(f"Measuring, pass {number}", work, self._partitions, backwards=number % 2 == 1)

    def _answer(
        self,
        inquiry: Callable[[Local], Inquiry[T]],
        subsets: Mapping[str, Subset],
        column: str | None,
        sliced: Collection[str],
    ) -> dict[str, T]:
        """One inquiry about each subset. `column` is the one whose slices they are."""
        running = {each.code: inquiry(each.local(self.task, self.task.dataset)) for each in subsets.values()}
        results: dict[int, T] = {}
        answers: dict[int, Any] = {}
        while questions := advance(running, answers, results):
            asked = [(each, questions.pop(each.code)) for each in subsets.values() if each.code in questions]
            answers = self._total(partial(_answers, self._reading, self.task, column, sliced, asked))
            del asked
        return {name: results[each.code] for name, each in subsets.items()}


def _described(task: Task[Any, Any]) -> Task[Any, Any]:
    task.describe()
    return task


def _slice_sums(reading: Reading, column: str, partition: Partition) -> Floats:
    dataset = reading.dataset(partition, [column])
    return class_sums(dataset, dataset.slices[column].codes, len(dataset.slices[column].names))


def _answers(
    reading: Reading,
    task: Task[Any, Any],
    column: str | None,
    sliced: Collection[str],
    asked: Sequence[tuple[Subset, Question]],
    partition: Partition,
) -> dict[int, Any]:
    return answers_of(task, reading.dataset(partition, sliced), column, asked)
