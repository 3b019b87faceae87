"""The multiclass task: its options, notes and part of the report."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Ints, pick, totals
from reportgen.comparison import notes
from reportgen.comparison.disagreements import Decisions
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.metric_names import MetricName
from reportgen.config.schema import Config
from reportgen.content import Balance, Outline
from reportgen.inputs.columns.labels import as_number
from reportgen.inputs.roles.opening import Files
from reportgen.kernels.calibration import EPSILON
from reportgen.results import Count, ModelResult, Note, as_count
from reportgen.stats.metric import Metric
from reportgen.tasks.binary.metrics import binary_metrics
from reportgen.tasks.by_class import sections
from reportgen.tasks.by_class.metrics import CurvesByClass
from reportgen.tasks.by_class.task import ByClass
from reportgen.tasks.multiclass.metrics import MulticlassCase, multiclass_metrics, named_multiclass_metric
from reportgen.tasks.multiclass.read import read_multiclass
from reportgen.tasks.multiclass.sections import confusion_matrices
from reportgen.tasks.recommendation import for_many_classes
from reportgen.wording import count, named, percent

_EMPTY_CELLS_UP_TO = 100
_PARTS_OF_THE_BAR = 40


class Multiclass(ByClass[MulticlassCase]):
    unit, units = "class", "classes"
    columns = ("auroc", "aupr", "accuracy", "balanced_accuracy", "f1", "log_loss", "mcc", "precision")
    nameable = ("accuracy@top=5", "ece", "quadratic_kappa", "f1_micro", "f1_weighted")

    @staticmethod
    def catalogue(config: Config) -> dict[str, Metric[MulticlassCase]]:
        return multiclass_metrics(binary_metrics(config.beta))

    @staticmethod
    def named_metric(config: Config, name: MetricName) -> Metric[MulticlassCase] | None:
        return named_multiclass_metric(name, binary_metrics(config.beta))

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.dataset, classes = read_multiclass(files.sources)
        self.classes, (truth, sample) = classes.names, self.dataset.distinct()
        self.rows_by_class = dict(zip(self.classes, np.bincount(truth, minlength=len(classes)).tolist(), strict=True))
        shares = (totals(truth, sample.weights, len(classes)) / sample.weight).tolist()
        self.shares = {name: share for name, share in zip(self.classes, shares, strict=True) if share}
        self.data = self.dataset.summary(classes=self.rows_by_class)
        self.share = min(self.shares.values()) * len(self.shares) / 2
        self.recommendation = for_many_classes(self.shares, self.config.focus, self.config.imbalance)
        self.compared = self.dataset.comparable_by([self.recommendation.metric, "auroc", "aupr"], "balanced_accuracy")
        self._grades = self._order() if "quadratic_kappa" in self.metrics else None

    def _order(self) -> Ints:
        numbers = list(map(as_number, self.classes))
        if self.config.classes:
            return np.arange(len(numbers))
        if None in numbers:
            raise self.job.error(
                "classes", "quadratic_kappa needs the classes’ order. List them in order with `classes: [LABEL, ...]`."
            )
        return np.argsort(np.argsort(np.array(numbers, float)))

    def case(self, model: str, run: int, rows: Ints | None) -> MulticlassCase:
        output = self.dataset.models[model][run].take(rows)
        assert output.predictions is not None
        return MulticlassCase(
            pick(self.dataset.truth, rows),
            output.predictions,
            len(self.classes),
            self.dataset.sample_of(rows),
            self.per_class,
            output.scores,
            output.scale,
            self.metrics,
            self._grades,
        )

    def arguments(self, case: MulticlassCase) -> tuple[NDArray[Any], NDArray[Any]]:
        """The scores' columns are in the order of the classes."""
        numbers = np.array(list(map(as_number, self.classes)), float)
        labels = np.array(self.classes) if (numbers % 1 != 0).any() else numbers.astype(np.int64)
        return labels[case.truth], labels[case.predicted] if case.scores is None else case.scale.orient(case.scores)

    def decisions(self, model: str) -> Decisions:
        case, scale = self.case(model, 0, None), self.dataset.models[model][0].scale
        scores, predicted = case.scores, case.predicted
        score = None if scores is None else lambda rows: scale.orient(scores[rows, predicted[rows]])
        return Decisions(self.classes, predicted, score, scale.orient)

    def details(self, model: str, case: MulticlassCase) -> tuple[ModelResult, CurvesByClass]:
        empty: dict[str, Count] = dict.fromkeys(self.classes if len(self.classes) <= _EMPTY_CELLS_UP_TO else [], 0)
        confusion = {name: dict(empty) for name in self.classes}
        for (true, predicted), amount in case.confusion().items():
            confusion[self.classes[true]][self.classes[predicted]] = as_count(amount)
        scored = case.scores is not None
        by_class = self.class_results(case, scored=scored)
        result = ModelResult(confusion=confusion, classes=by_class)
        return result, case.areas.curves if scored else {}

    def review(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> Iterator[Note]:
        yield from self.score_notes(board, "outside the largest class")
        largest = max(self.shares, key=lambda name: self.shares[name])
        rule = f"always answering “{named(largest)}”"
        yield from notes.accuracy_paradox(board, self.shares[largest], rule, 1 / len(self.shares))
        yield from self.class_notes(board, "accuracy")
        for name in board.models:
            case = self.case(name, 0, self.dataset.each_once())
            stated = self.job.setting(name, "scale") or self.job.setting(name, "direction") == "lower"
            if case.probabilities:
                yield from notes.clipped_log_loss(name, int((case.probability_of_truth() < EPSILON).sum()))
            elif case.scores is not None and not stated:
                text = (
                    f"The scores of {named(name)} do not add up to 1, so each class’s are ranked as they stand. "
                    "If they are logits, set scale: logit."
                )
                yield Note(code="raw_scores", model=name, text=text)

    def outline(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> Outline:
        rarest_first = sorted(self.shares, key=lambda name: self.shares[name])
        ends = " · ".join(
            f"{word} “{named(name)}” {self.rows_by_class[name]:,} ({percent(self.shares[name])})"
            for word, name in (("rarest", rarest_first[0]), ("largest", rarest_first[-1]))
        )
        parts = [self.shares[name] for name in rarest_first]
        means, by_class = self.curves(board, summaries)
        return Outline(
            facts=[count(len(self.classes), "class", "classes")],
            balance=Balance(parts if len(parts) <= _PARTS_OF_THE_BAR else [], ends),
            overview=means,
            sections=[
                sections.by_class(board, self.rows_by_class, "class", "classes"),
                confusion_matrices(board, self.classes),
                by_class,
            ],
        )
