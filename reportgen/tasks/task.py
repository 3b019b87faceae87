"""What the pipeline asks of a task. No later stage branches on which task it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from reportgen.comparison.board import Board
from reportgen.comparison.disagreements import Judged
from reportgen.config.job import Job
from reportgen.content import Outline
from reportgen.inputs.dataset import Dataset
from reportgen.metrics.arrays import Ints
from reportgen.metrics.metric import CaseT, Metric
from reportgen.results import Data, ModelResult, Note, Recommendation, Slice

SketchT = TypeVar("SketchT")


@dataclass(frozen=True)
class Examined(Generic[SketchT]):
    """What is kept of one model besides its metrics."""

    details: ModelResult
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
        """One run of a model, on some rows or all."""

    @abstractmethod
    def examine(self, model: str, case: CaseT) -> Examined[SketchT]: ...

    @abstractmethod
    def review(self, board: Board, sketches: dict[str, SketchT]) -> Iterable[Note]:
        """What to be wary of, the gravest first. It raises if the results show that the input was misread."""

    @abstractmethod
    def outline(self, board: Board, sketches: dict[str, SketchT]) -> Outline: ...

    def judge(self, model: str) -> Judged | None:
        """Which rows a model gets right, in tasks where a row is right or wrong."""
        return None

    def breakdowns(self) -> dict[str, dict[str, Slice]]:
        """Slices that the task makes of its own accord."""
        return {}


def refuse_keys(job: Job, task: str, *keys: str) -> None:
    """A setting that would do nothing is an error, since whoever wrote it expects it to count."""
    for key in keys:
        message = f"`{key}` does not apply to a {task} task. Remove it, or set `task`."
        if key in job.config.model_dump(exclude_defaults=True, include={key}):
            raise job.error(key, message)
        for name, model in job.config.models.items():
            if key in model.model_dump(exclude_defaults=True, include={key}):
                raise job.error(("models", name, key), message)


def refuse_negative_focus(job: Job) -> None:
    if job.config.focus == "negative":
        raise job.error("focus", "`focus: negative` needs a binary task. Use `positive` or `both`.")


def refuse_inverted_scores(job: Job, board: Board, key: str, cause: str) -> None:
    """Ranking scores that point the wrong way would crown the worst model, and flipping them would be a guess."""
    highs = {name: board.value(name, key).high for name in board.values(key)}
    unstated = all(job.setting(name, "direction") is None for name in highs)
    if highs and unstated and all(high is not None and high < 0.5 for high in highs.values()):
        raise job.error(
            "models",
            f"every model ranks clearly worse than guessing (AUROC {max(board.values(key).values()):.3f} at best), so "
            f"{cause}. Set `direction: lower` if low scores mean positive, or `direction: higher` to take them as "
            f"they are.",
        )
