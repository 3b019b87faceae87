"""Classification into one of several classes."""

from collections.abc import Iterator

import numpy as np

from reportgen.comparison import notes
from reportgen.comparison.board import Board
from reportgen.comparison.disagreements import Decisions
from reportgen.comparison.recommendation import for_many_classes
from reportgen.content import Balance, Outline
from reportgen.inputs.by_task.multiclass import read_multiclass
from reportgen.inputs.roles.sources import Sources
from reportgen.metrics.arrays import Ints, pick, totals
from reportgen.metrics.by_task.binary import binary_metrics
from reportgen.metrics.by_task.classes import CurvesByClass
from reportgen.metrics.by_task.multiclass import MulticlassCase, multiclass_metrics
from reportgen.metrics.scores.calibration import EPSILON
from reportgen.results import Count, Mistake, ModelResult, Note, as_count
from reportgen.sections import classes as sections
from reportgen.sections.class_curves import curves_by_class, mean_curves
from reportgen.tasks.by_class import class_notes, class_results
from reportgen.tasks.refusals import refuse_inverted_scores, refuse_keys, refuse_negative_focus
from reportgen.tasks.task import Details, Task
from reportgen.wording import count, named, percent

_EMPTY_CELLS_UP_TO = 100
_PARTS_OF_THE_BAR = 40


class Multiclass(Task[MulticlassCase, CurvesByClass]):
    def __init__(self, sources: Sources) -> None:
        self.job, config = sources.job, sources.job.config
        refuse_keys(self.job, "multiclass", "positive", "threshold", "costs", "max_fpr", "validation")
        refuse_negative_focus(self.job)
        self.dataset, classes = read_multiclass(sources)
        self.classes, truth, sample = classes.names, self.dataset.truth, self.dataset.sample
        self.rows_by_class = dict(zip(self.classes, np.bincount(truth, minlength=len(classes)).tolist(), strict=True))
        shares = (totals(truth, sample.weights, len(classes)) / sample.weight).tolist()
        self.shares = {name: share for name, share in zip(self.classes, shares, strict=True) if share}
        self.data = self.dataset.summary(classes=self.rows_by_class)
        self.per_class = binary_metrics(config.beta)
        self.metrics = multiclass_metrics(self.per_class)
        self.recommendation = for_many_classes(self.shares, config.focus, config.imbalance)
        self.compared = self.dataset.comparable_by([self.recommendation.metric, "auroc", "aupr"], "balanced_accuracy")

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
            output.scale.kind == "probability",
        )

    def decisions(self, model: str) -> Decisions:
        case = self.case(model, 0, None)
        scores, predicted, scale = case.scores, case.predicted, self.dataset.models[model][0].scale
        return Decisions(
            predicted == case.truth,
            lambda rows: np.zeros(len(rows)) if scores is None else scores[rows, predicted[rows]],
            lambda row: Mistake(
                id=self.dataset.row_name(row),
                label=self.classes[case.truth[row]],
                predicted=self.classes[predicted[row]],
                score=None if scores is None else scale.orient_one(float(scores[row, predicted[row]])),
            ),
        )

    def details(self, model: str, case: MulticlassCase) -> Details[CurvesByClass]:
        empty: dict[str, Count] = dict.fromkeys(self.classes if len(self.classes) <= _EMPTY_CELLS_UP_TO else [], 0)
        confusion = {name: dict(empty) for name in self.classes}
        for (true, predicted), amount in case.confusion().items():
            confusion[self.classes[true]][self.classes[predicted]] = as_count(amount)
        scored = case.scores is not None
        by_class = class_results(case, self.classes, self.per_class, self.job.config.confidence, scored=scored)
        result = ModelResult(metrics={}, confusion=confusion, classes=by_class)
        return Details(result, case.areas.curves if scored else {})

    def refuse_misread(self, board: Board) -> None:
        refuse_inverted_scores(
            self.job, board, "auroc", "the scores and the classes probably do not line up. Check `classes`"
        )

    def review(self, board: Board, sketches: dict[str, CurvesByClass]) -> Iterator[Note]:
        yield from notes.below_chance(board, "auroc", "Check that its scores and the classes line up.")
        yield from notes.too_good(board, self.compared[0])
        yield from notes.few_cases(board, self.dataset.unit_name("outside the largest class"))
        largest = max(self.shares, key=lambda name: self.shares[name])
        rule = f"always answering “{named(largest)}”"
        yield from notes.accuracy_paradox(board, self.shares[largest], rule, 1 / len(self.shares))
        yield from class_notes(board, self.rows_by_class, "class", "classes")
        yield from notes.identical_models(
            board, ("auroc", "accuracy"), self.dataset.predict_alike, "give the same output"
        )
        for name in board.models:
            case = self.case(name, 0, None)
            if case.probabilities:
                yield from notes.clipped_log_loss(name, int((case.probability_of_truth() < EPSILON).sum()))
            elif (
                case.scores is not None
                and self.job.setting(name, "scale") is None
                and self.job.setting(name, "direction") != "lower"
            ):
                text = (
                    f"The scores of {named(name)} do not add up to 1, so each class’s are ranked as they stand. "
                    "If they are logits, set scale: logit."
                )
                yield Note(code="raw_scores", model=name, text=text)

    def outline(self, board: Board, sketches: dict[str, CurvesByClass]) -> Outline:
        rarest_first = sorted(self.shares, key=lambda name: self.shares[name])
        ends = " · ".join(
            f"{word} “{named(name)}” {self.rows_by_class[name]:,} ({percent(self.shares[name])})"
            for word, name in (("rarest", rarest_first[0]), ("largest", rarest_first[-1]))
        )
        parts = [self.shares[name] for name in rarest_first]
        return Outline(
            facts=[count(len(self.classes), "class", "classes")],
            balance=Balance(parts if len(parts) <= _PARTS_OF_THE_BAR else [], ends),
            columns=["auroc", "aupr", "accuracy", "balanced_accuracy", "f1", "log_loss", "mcc", "precision"],
            footnote="Means count each class alike.",
            overview=mean_curves(board, sketches, self.recommendation.metric),
            sections=[
                sections.by_class(board, self.rows_by_class, "class", "classes"),
                sections.confusion(board, self.classes),
                curves_by_class(board, sketches, self.classes, "class"),
            ],
        )
