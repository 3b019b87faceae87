"""Binary classification."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from reportgen.comparison import notes
from reportgen.comparison.board import Board
from reportgen.comparison.disagreements import Decisions
from reportgen.comparison.recommendation import for_two_classes
from reportgen.content import Balance, Outline, Panels, Section
from reportgen.inputs.by_task.binary import read_binary
from reportgen.inputs.dataset import HeldOut, Output
from reportgen.inputs.roles.sources import Sources
from reportgen.metrics.arrays import Bools, Ints, pick
from reportgen.metrics.by_task.binary import DEFAULT_MAX_FPR, BinaryCase, binary_metrics
from reportgen.metrics.scores import points
from reportgen.metrics.scores.confusion import Matrix
from reportgen.metrics.sketches.binary import ScoreSketch, sketch_scores
from reportgen.results import Mistake, ModelResult, Note, OperatingPoint, as_count
from reportgen.sections import calibration, curves, scores, thresholds
from reportgen.tasks.refusals import refuse_inverted_scores
from reportgen.tasks.task import Details, Task
from reportgen.tasks.threshold_rules import (
    apply_rule,
    is_rule,
    missed_targets,
    rule_name,
    threshold_setting,
    unused_validation,
    validation_rows,
)
from reportgen.wording import listing, named, percent, quoted, when

Sketches = dict[str, ScoreSketch | None]


class Binary(Task[BinaryCase, ScoreSketch | None]):
    def __init__(self, sources: Sources) -> None:
        self.job, config = sources.job, sources.job.config
        self.dataset, classes, held_out = read_binary(sources)
        self.classes = classes.names
        truth, sample = self.dataset.truth, self.dataset.sample
        self.prevalence = min(sample.total(truth) / sample.weight, 1.0)
        self.positives = int(np.count_nonzero(truth))
        self.data = self.dataset.summary(positive=self.classes[1], positives=self.positives, prevalence=self.prevalence)
        self.costs = config.costs.pair if config.costs else None
        self.metrics = binary_metrics(config.beta, config.max_fpr or DEFAULT_MAX_FPR, self.costs)
        self.recommendation = for_two_classes(self.prevalence, config.focus, config.imbalance)
        self.compared = self.dataset.comparable_by([self.recommendation.metric, "auroc", "aupr"], "balanced_accuracy")
        self.thresholds = {name: self._threshold(name, held_out.get(name)) for name in self.dataset.models}

    def _threshold(self, model: str, held_out: HeldOut | None) -> float | None:
        """In the scores' own units. None where the file's predictions decide, or nothing does."""
        output, setting = self.dataset.models[model][0], threshold_setting(self.job, model, self.dataset)
        if setting is None:
            return output.scale.even_odds if output.predictions is None else None
        if is_rule(setting):
            rows = validation_rows(self.job, model, self.dataset, held_out)
            assert rows.output.scores is not None
            return output.scale.orient_one(apply_rule(self.job, model, rows, rows.truth, rows.output.scores))
        if isinstance(setting, dict):
            advice = "give a number, a rule, or one of min_recall, min_precision and max_fpr."
            raise self.job.setting_error(model, "threshold", f"a binary task has no threshold by class: {advice}")
        return float(setting)

    def _flag(self, model: str, output: Output) -> Bools | None:
        if (threshold := self.thresholds[model]) is None or output.scores is None:
            return output.predictions
        return output.scores >= output.scale.orient_one(threshold)

    def decisions(self, model: str) -> Decisions | None:
        output, truth = self.dataset.models[model][0], self.dataset.truth
        if (flagged := self._flag(model, output)) is None:
            return None
        scores, cut = output.scores, self.thresholds[model]
        cut = output.scale.orient_one((output.scale.even_odds or 0.0) if cut is None else cut)
        return Decisions(
            flagged == truth,
            lambda rows: np.zeros(len(rows)) if scores is None else np.abs(scores[rows] - cut),
            lambda row: Mistake(
                id=self.dataset.row_name(row),
                label=self.classes[int(truth[row])],
                predicted=self.classes[int(flagged[row])],
                score=None if scores is None else output.scale.orient_one(float(scores[row])),
            ),
        )

    def case(self, model: str, run: int, rows: Ints | None) -> BinaryCase:
        output = self.dataset.models[model][run].take(rows)
        positive, sample, flagged = (
            pick(self.dataset.truth, rows),
            self.dataset.sample_of(rows),
            self._flag(model, output),
        )
        matrix = None if flagged is None else Matrix.count(positive, flagged, sample)
        return BinaryCase(positive, sample, output.scores, output.scale, matrix)

    def details(self, model: str, case: BinaryCase) -> Details[ScoreSketch | None]:
        confusion = None
        if case.confusion:
            tn, fp, fn, tp = map(as_count, case.confusion.cells.mass)
            confusion = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        operating_points: dict[str, OperatingPoint | None] = dict.fromkeys(points.ALWAYS_REPORTED)
        for rule in () if case.scores is None else (*points.ALWAYS_REPORTED, *(["min_cost"] if self.costs else [])):
            point = points.choose(case.ranking, case.tally, rule, beta=self.job.config.beta, costs=self.costs)
            operating_points[rule] = _recorded(point, case) if point else None
        result = ModelResult(
            metrics={}, threshold=self.thresholds[model], confusion=confusion, operating_points=operating_points
        )
        if case.scores is None:
            return Details(result, None)
        negatives_too = "aupr_negative" in (self.recommendation.metric, self.job.config.metric)
        sketch = sketch_scores(case, self.job.config.confidence, negatives_too=negatives_too)
        return Details(result.model_copy(update={"gain": sketch.top_shares}), sketch)

    def refuse_misread(self, board: Board) -> None:
        cause = f"the scores are probably not those of the positive class {quoted(self.classes[1])}. Check `positive`"
        refuse_inverted_scores(self.job, board, "auroc", cause)

    def review(self, board: Board, sketches: Sketches) -> Iterator[Note]:
        yield from notes.below_chance(board, "auroc", "If its low scores mean positive, set direction: lower.")
        yield from notes.too_good(board, self.compared[0])
        yield from notes.few_cases(board, self.dataset.unit_name("in the rarer class"))
        area = "aupr_negative" if self.recommendation.metric == "aupr_negative" else "aupr"
        why = "AUPR dwells on the most confident rows, while AUROC weighs the whole ranking."
        yield from notes.ranking_differs(board, "auroc", area, why)
        rule = f"calling every row {'positive' if self.prevalence > 0.5 else 'negative'}"
        yield from notes.accuracy_paradox(board, max(self.prevalence, 1 - self.prevalence), rule, 0.5)
        yield from notes.identical_models(board, ("auroc", "aupr"), self._alike, "order the rows alike")
        yield from unused_validation(self.job)
        yield from missed_targets(self.job, board)
        yield from notes.unranked(board)
        for name, sketch in sketches.items():
            if sketch and sketch.distinct == 2:
                text = (
                    f"{named(name)} has only two different scores, so its curves rest on one point. Supply finer "
                    "scores."
                )
                yield Note(code="hard_scores", model=name, text=text)
            yield from notes.clipped_log_loss(name, sketch.clipped if sketch else 0)

    def _alike(self, one: str, other: str) -> bool:
        a, b = self.dataset.models[one][0], self.dataset.models[other][0]
        if a.scores is not None and b.scores is not None:
            return notes.order_alike(a.scores, b.scores)
        return self.dataset.predict_alike(one, other)

    def outline(self, board: Board, sketches: Sketches) -> Outline:
        drawn = {name: sketch for name in board.drawn if (sketch := sketches[name])}
        negatives = self.data.rows - self.positives
        share = f"{percent(self.prevalence)}{when(self.data.weighted, ' by weight')}"
        has_scores = any(sketches.values())
        beta = "f1" if self.job.config.beta == 1 else "fbeta"
        columns = ["auroc", "aupr", "precision", "recall", beta, "brier"]
        if self.recommendation.metric == "aupr_negative":
            columns = ["auroc", "aupr_negative", "aupr", "npv", "specificity", "brier"]
        if "balanced_accuracy" in self.compared:
            columns = (
                [*columns[:2], "balanced_accuracy", *columns[2:5]] if has_scores else ["accuracy", *columns[2:5], "mcc"]
            )
        if self.costs:
            columns.insert(2, "cost")
        overview = curves.binary_overview(board, drawn, self.prevalence, self.recommendation.metric)
        return Outline(
            facts=[f"positive class “{named(self.classes[1])}”"],
            balance=Balance(
                [self.prevalence, 1 - self.prevalence],
                f"{self.positives:,} positive ({share}) · {negatives:,} negative",
            ),
            columns=columns,
            footnote=self._flagging_rule(board),
            overview=Section("Curves", [Panels(overview)] if overview else []),
            sections=[
                thresholds.operating_points(board, drawn, self.prevalence, self.job.config.beta),
                thresholds.sweeps(drawn, self.job.config.beta, self.costs),
                thresholds.confusion_matrices(
                    board,
                    drawn,
                    self.classes,
                    {name: self._basis(name) for name in board.drawn},
                    weighted=self.data.weighted,
                ),
                calibration.calibration(board, drawn, self.prevalence),
                scores.distributions(board, drawn, self.classes),
            ],
        )

    def _basis(self, model: str) -> str:
        """How a model's rows are flagged."""
        threshold, output = self.thresholds[model], self.dataset.models[model][0]
        if threshold is None:
            return "" if output.predictions is None else "the file’s own predictions"
        setting = self.job.setting(model, "threshold")
        origin = f" ({rule_name(setting)} on validation rows)" if is_rule(setting) else ""
        return thresholds.flagging_rule(threshold, output.scale) + origin

    def _flagging_rule(self, board: Board) -> str:
        bases = [basis for basis in dict.fromkeys(map(self._basis, board.order)) if basis]
        if not bases:
            return "Set a threshold to see precision and recall."
        rules = {rule_name(own) if is_rule(own := self.job.setting(name, "threshold")) else "" for name in board.order}
        if len(rules) == 1 and all(rules):
            return f"Each model’s threshold is chosen by {rules.pop()} on its validation rows."
        if len(bases) > 2 or sum(map(len, bases)) > 80:
            return "Each model flags rows at its own threshold."
        return f"Rows are flagged by {listing(bases, 'or')}."


def _recorded(point: points.Point, case: BinaryCase) -> OperatingPoint:
    counts = {key: as_count(amount) for key, amount in asdict(point).items() if key != "threshold"}
    return OperatingPoint(threshold=case.scale.orient_one(point.threshold), **counts)
