"""What the pipeline asks of a task."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints, pick, totals
from reportgen.comparison import notes
from reportgen.comparison.disagreements import Decisions
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.metric_names import MetricName
from reportgen.config.schema import Config
from reportgen.content import Footnotes, Outline, Section
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.roles.opening import Files
from reportgen.results import Data, ModelResult, Note, Recommendation, Slice
from reportgen.stats.metric import CaseT, Metric
from reportgen.tasks.named_metrics import metrics_of

SummaryT = TypeVar("SummaryT")

TABLE_OPTIONS = ("columns", "encoding", "sheet", "rows", "repeats", "slices", "where")
"""The keys of any task that reads tables."""
TRUTH_OPTIONS = ("truth", "labels", "ignore")


class Task(ABC, Generic[CaseT, SummaryT]):
    """A task holds the rows. A summary is what it keeps of one model for drawing, such as thinned curves."""

    options: ClassVar[tuple[str, ...]]
    """The config keys that it takes, besides the common ones."""
    nameable: ClassVar[tuple[str, ...]] = ()
    """An example of each name that `named_metric` knows, for the docs and for errors."""
    dataset: Dataset
    data: Data
    recommendation: Recommendation
    compared: list[str]
    """The metrics that are always tested in pairs. The first ranks the models unless `metric` is set."""
    columns: Sequence[str] = ()
    """The metrics for page one, unless `metrics` is set. It shows the first few that some model has."""
    share: float | None = None
    """The class balance that the recommendation follows, if it follows one, as the positives' share of two classes."""
    brief = False
    """Only its overview will be drawn, and with no bands, so its summaries may lack the rest."""

    def __init__(self, files: Files) -> None:
        """A subclass goes on to read the files, and to set `dataset`, `data`, `recommendation` and `compared`."""
        self.job, self.config = files.job, files.job.config
        self.metrics = metrics_of(self)

    def describe(self) -> None:
        """Sets the attributes that follow from the rows, with no reading. Only a task for a cluster needs it."""
        raise NotImplementedError

    @staticmethod
    @abstractmethod
    def catalogue(config: Config) -> Mapping[str, Metric[CaseT]]:
        """The metrics that are always computed, by key."""

    @staticmethod
    def named_metric(config: Config, name: MetricName) -> Metric[CaseT] | None:
        """One that is computed only when it is named. None if the task has none of that name."""
        return None

    def arguments(self, case: CaseT) -> tuple[NDArray[Any] | None, NDArray[Any]]:
        """The truth and a model's output, as the user's own metric is given them."""
        raise self.job.error("metrics", "this task cannot take a metric of your own. Name a built-in one.")

    @abstractmethod
    def case(self, model: str, run: int, rows: Ints | None) -> CaseT:
        """One run of a model, on some rows or all. Only a task with folds or slices is asked for some."""

    @abstractmethod
    def details(self, model: str, case: CaseT) -> tuple[ModelResult, SummaryT]:
        """What results.json holds of a model besides its metrics, and its summary."""

    @abstractmethod
    def outline(self, board: Leaderboard, summaries: dict[str, SummaryT]) -> Outline:
        """Its part of the report, which must hold no array as long as the rows."""

    def overview(self, board: Leaderboard, summaries: dict[str, SummaryT]) -> Section:
        """Its first chart stands for the test set when there are several. Override it to save the outline's time."""
        return self.outline(board, summaries).overview

    def footnotes(self, board: Leaderboard, summaries: dict[str, SummaryT]) -> Footnotes:
        return Footnotes()

    def review(self, board: Leaderboard, summaries: dict[str, SummaryT]) -> Iterable[Note]:
        """What to be wary of, the gravest first. It raises if the results show that the input was misread."""
        return notes.few_cases(board, self.dataset.unit_name(""))

    def with_differences(self, board: Leaderboard) -> dict[str, ModelResult]:
        """The models' results, with any details that wait for the reference model to be known."""
        return board.models

    def decisions(self, model: str) -> Decisions | None:
        """Which rows a model gets right, in tasks where a row is right or wrong."""
        return None

    def wins(self, a: str, b: str) -> dict[str, int]:
        """The `wins`, `ties` and `losses` of one model against another, in tasks where each row has a score."""
        return {}

    def breakdowns(self) -> dict[str, dict[str, Slice]]:
        """Slices that the task makes of its own accord."""
        return {}

    def balance(self, rows: Ints | None) -> dict[str, float]:
        """Each class's share of the weight of some rows or all. Those of a binary task are called 0 and 1."""
        truth, weights = pick(self.dataset.truth, rows), self.dataset.sample.weights
        if not self._class_names:
            return {}
        return self.shares_of(totals(truth, None if weights is None else pick(weights, rows), len(self._class_names)))

    def shares_of(self, mass: Floats) -> dict[str, float]:
        return {name: float(own / mass.sum()) for name, own in zip(self._class_names, mass, strict=False) if own}

    @property
    def _class_names(self) -> list[str]:
        return list(self.data.classes or []) if self.data.positive is None else ["0", "1"]

    def factors(self, own: Mapping[str, float], wanted: Mapping[str, float]) -> Floats | None:
        """What to multiply each class's weights by, to get from one balance to another. None if they are alike."""
        ratios = [wanted[name] / own[name] if name in own and wanted.get(name) else 1.0 for name in self._class_names]
        return None if np.allclose(ratios, 1, rtol=1e-9) else np.array(ratios)

    def at_balance(self, wanted: Iterable[tuple[Ints | None, Mapping[str, float]]]) -> Self | None:
        """A copy with the classes reweighted to other shares, in some sets of rows. None if nothing would change."""
        sample, factors = self.dataset.sample, None
        for rows, shares in wanted:
            if (ratios := self.factors(self.balance(rows), shares)) is not None:
                factors = np.ones(sample.rows) if factors is None else factors
                factors[slice(None) if rows is None else rows] = ratios.take(pick(self.dataset.truth, rows))
        if factors is None:
            return None
        return self.on(replace(self.dataset, sample=replace(sample, weights=factors * sample.by_row, stratum=None)))

    def on(self, dataset: Dataset) -> Self:
        """A copy with other rows."""
        task = copy.copy(self)
        task.dataset = dataset
        return task

    def refuse_inverted_scores(self, board: Leaderboard, key: str, cause: str) -> None:
        """Ranking scores that point the wrong way would crown the worst model, and flipping them would be a guess."""
        highs = {name: board.value(name, key).high for name in board.values(key)}
        unstated = all(self.job.setting(name, "direction") is None for name in highs)
        if highs and unstated and all(high is not None and high < 0.5 for high in highs.values()):
            raise self.job.error(
                "models",
                f"every model ranks clearly worse than guessing (AUROC {max(board.values(key).values()):.3f} at best), "
                f"so {cause}. Set `direction: lower` if low scores mean positive, or `direction: higher` to take them "
                "as they are.",
            )
