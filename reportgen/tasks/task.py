"""What the pipeline asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from reportgen.comparison.board import Board
from reportgen.comparison.disagreements import Decisions
from reportgen.content import Outline
from reportgen.inputs.dataset import Dataset
from reportgen.metrics.arrays import Ints
from reportgen.metrics.estimates.metric import CaseT, Metric
from reportgen.results import Data, ModelResult, Note, Recommendation, Slice

SketchT = TypeVar("SketchT")


@dataclass(frozen=True)
class Details(Generic[SketchT]):
    """What is kept of one model besides its metrics."""

    result: ModelResult
    sketch: SketchT
    """Thinned curves and the like, small whatever the number of rows."""


class Task(ABC, Generic[CaseT, SketchT]):
    dataset: Dataset
    data: Data
    metrics: Mapping[str, Metric[CaseT]]
    recommendation: Recommendation
    compared: list[str]
    """The metrics that are always tested in pairs. The first ranks the models unless `metric` is set."""

    @abstractmethod
    def case(self, model: str, run: int, rows: Ints | None) -> CaseT:
        """One run of a model, on some rows or all. Only a task with folds or slices is asked for some."""

    @abstractmethod
    def details(self, model: str, case: CaseT) -> Details[SketchT]: ...

    @abstractmethod
    def review(self, board: Board, sketches: dict[str, SketchT]) -> Iterable[Note]:
        """What to be wary of, the gravest first."""

    @abstractmethod
    def outline(self, board: Board, sketches: dict[str, SketchT]) -> Outline: ...

    def refuse_misread(self, board: Board) -> None:
        """Raise if the results show that the input was misread."""
        return

    def decisions(self, model: str) -> Decisions | None:
        """Which rows a model gets right, in tasks where a row is right or wrong."""
        return None

    def breakdowns(self) -> dict[str, dict[str, Slice]]:
        """Slices that the task makes of its own accord."""
        return {}
