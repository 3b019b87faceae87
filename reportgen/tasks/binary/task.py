"""The binary task: its options, notes and part of the report."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, pick
from reportgen.comparison import notes
from reportgen.comparison.disagreements import Decisions
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.metric_names import MetricName, parse_metric
from reportgen.config.schema import Config
from reportgen.content import Balance, Footnotes, Outline, Section
from reportgen.inputs.dataset import HeldOut, Output
from reportgen.inputs.roles.opening import Files
from reportgen.kernels import points
from reportgen.kernels.confusion import FP, TP, Confusion, count_confusion
from reportgen.results import Count, ModelResult, Note, OperatingPoint, as_count
from reportgen.sections.switchable import offered, switchable
from reportgen.stats.metric import Metric
from reportgen.stats.sample import Undefined
from reportgen.tasks.binary import curve_sections, named_metrics, sections, threshold_sections
from reportgen.tasks.binary.explorer import explorer
from reportgen.tasks.binary.flagging import Criterion, Flagging, flagging_rule
from reportgen.tasks.binary.metrics import DEFAULT_MAX_FPR, BinaryCase, binary_metrics
from reportgen.tasks.binary.miscalibration import miscalibrated
from reportgen.tasks.binary.named_checks import coarse_targets, refuse_idle_settings
from reportgen.tasks.binary.prevalence import at_prevalence
from reportgen.tasks.binary.prevalence_section import aupr_by_prevalence
from reportgen.tasks.binary.read import read_binary
from reportgen.tasks.binary.stops import as_shown
from reportgen.tasks.binary.summary import ScoreSummary, summarise_scores
from reportgen.tasks.recommendation import for_two_classes
from reportgen.tasks.task import TABLE_OPTIONS, TRUTH_OPTIONS, Task
from reportgen.tasks.threshold_rules import (
    apply_rule,
    is_rule,
    missed_targets,
    rule_in_words,
    threshold_setting,
    unused_validation,
    validation_rows,
)
from reportgen.wording import level, named, percent, quoted, when

Summaries = dict[str, ScoreSummary | None]


class Binary(Task[BinaryCase, ScoreSummary | None]):
    options: ClassVar[tuple[str, ...]] = (
        *TABLE_OPTIONS,
        *TRUTH_OPTIONS,
        "positive",
        "classes",
        "scale",
        "direction",
        "focus",
        "imbalance",
    )
    options += ("threshold", "validation", "beta", "costs", "max_fpr", "prevalence")
    nameable = (*named_metrics.POINTS, *named_metrics.OTHERS)

    @staticmethod
    def catalogue(config: Config) -> dict[str, Metric[BinaryCase]]:
        return binary_metrics(
            config.beta, config.max_fpr or DEFAULT_MAX_FPR, config.costs.pair if config.costs else None
        )

    @staticmethod
    def named_metric(config: Config, name: MetricName) -> Metric[BinaryCase] | None:
        return named_metrics.named_metric(name)

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        refuse_idle_settings(self.job)
        self.dataset, classes, held_out = read_binary(files.sources)
        self.classes = classes.names
        self.describe(held_out)

    def describe(self, held_out: dict[str, HeldOut] | None = None) -> None:
        config, held_out, (truth, sample) = self.config, held_out or {}, self.dataset.distinct()
        self.positives, weight = sample.positives(truth)
        self.prevalence = 1.0 if self.positives == sample.all_rows else min(weight / sample.weight, 1.0)
        self.data = self.dataset.summary(
            positive=self.classes[1],
            positives=self.positives,
            prevalence=self.prevalence,
            assumed_prevalence=config.prevalence,
        )
        if config.prevalence is not None:
            self.prevalence = config.prevalence
            self.dataset, held_out = at_prevalence(self.job, self.dataset, held_out)
        self.share = self.prevalence
        self.costs = config.costs.pair if config.costs else None
        self.recommendation = for_two_classes(
            self.prevalence, config.focus, config.imbalance, assumed=config.prevalence is not None
        )
        self.compared = self.dataset.comparable_by([self.recommendation.metric, "auroc", "aupr"], "balanced_accuracy")
        self.thresholds = {name: self._threshold(name, held_out.get(name)) for name in self.dataset.models}
        self.columns = self._columns()

    def _columns(self) -> list[str]:
        beta = "f1" if self.config.beta == 1 else "fbeta"
        columns = ["auroc", "aupr", "precision", "recall", beta, "brier"]
        if self.recommendation.metric == "aupr_negative":
            columns = ["auroc", "aupr_negative", "aupr", "npv", "specificity", "brier"]
        if self.compared[0] == "balanced_accuracy":
            columns = ["accuracy", *columns[2:5], "mcc"]
        elif "balanced_accuracy" in self.compared:
            columns = [*columns[:2], "balanced_accuracy", *columns[2:5]]
        return [*columns[:2], *(["cost"] if self.costs else []), *columns[2:]]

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

    def flag(self, model: str, output: Output) -> Bools | None:
        if (threshold := self.thresholds[model]) is None or output.scores is None:
            return output.predictions
        return output.scores >= output.scale.orient_one(threshold)

    def decisions(self, model: str) -> Decisions | None:
        output, threshold = self.dataset.models[model][0], self.thresholds[model]
        if (flagged := self.flag(model, output)) is None:
            return None
        scores, cut = output.scores, (output.scale.even_odds or 0.0) if threshold is None else threshold
        score = None if scores is None else lambda rows: output.scale.orient(scores[rows])
        return Decisions(self.classes, flagged, score, lambda own: np.abs(own - cut))

    def case(self, model: str, run: int, rows: Ints | None) -> BinaryCase:
        output, sample = self.dataset.models[model][run].take(rows), self.dataset.sample_of(rows)
        positive, flagged = pick(self.dataset.truth, rows), self.flag(model, output)
        matrix = None if flagged is None else count_confusion(positive, flagged, sample)
        amounts = None if self.dataset.amounts is None else pick(self.dataset.amounts, rows)
        return BinaryCase(positive, sample, output.scores, output.scale, matrix, amounts)

    def arguments(self, case: BinaryCase) -> tuple[Ints, Floats | Ints]:
        if case.scores is not None:
            return case.positive.astype(np.int64), case.scale.orient(case.scores)
        assert case.confusion is not None
        return case.positive.astype(np.int64), np.isin(case.confusion.index, [TP, FP]).astype(np.int64)

    def details(self, model: str, case: BinaryCase) -> tuple[ModelResult, ScoreSummary | None]:
        confusion = _by_name(case.confusion.mass) if case.confusion else None
        operating_points: dict[str, OperatingPoint | None] = dict.fromkeys(points.ALWAYS_REPORTED)
        for rule in () if case.scores is None else (*points.ALWAYS_REPORTED, *(["min_cost"] if self.costs else [])):
            point = points.choose(case.ranking, case.tally, rule, beta=self.config.beta, costs=self.costs)
            operating_points[rule] = point and stored_point(point, case)
        result = ModelResult(
            threshold=self.thresholds[model],
            confusion=confusion,
            operating_points=operating_points,
            points=dict(self._points(case)),
        )
        if case.scores is None:
            return result, None
        negatives_too = "aupr_negative" in (self.recommendation.metric, self.config.metric)
        in_use = self.thresholds[model]
        summary = summarise_scores(
            case, self.config.confidence, negatives_too=negatives_too, in_use=in_use, brief=self.brief
        )
        chosen = [in_use, *(point.threshold for point in operating_points.values() if point)]
        shown = {each: as_shown(case, each) for each in chosen if each is not None}
        return result.model_copy(update={"gain": summary.top_shares}), replace(summary, shown=shown)

    def _points(self, case: BinaryCase) -> Iterator[tuple[str, OperatingPoint]]:
        for key in (key for key in self.metrics if "@" in key):
            with suppress(Undefined):
                yield key, stored_point(named_metrics.condition_of(parse_metric(key), case).point, case)

    def review(self, board: Leaderboard, summaries: Summaries) -> Iterator[Note]:
        cause = f"the scores are probably not those of the positive class {quoted(self.classes[1])}. Check `positive`"
        self.refuse_inverted_scores(board, "auroc", cause)
        yield from notes.below_chance(board, "auroc", "If its low scores mean positive, set direction: lower.")
        yield from notes.too_good(board, self.compared[0])
        yield from notes.few_cases(board, self.dataset.unit_name("in the rarer class"))
        yield from coarse_targets(board, self.positives, self.data.rows - self.positives)
        if leading := summaries[board.order[0]]:
            reweighted = self.data.assumed_prevalence is not None
            yield from miscalibrated(board.order[0], leading.miscalibration, reweighted=reweighted)
        area = "aupr_negative" if self.recommendation.metric == "aupr_negative" else "aupr"
        why = "AUPR dwells on the most confident rows, while AUROC weighs the whole ranking."
        yield from notes.ranking_differs(board, "auroc", area, why)
        rule = f"calling every row {'positive' if self.prevalence > 0.5 else 'negative'}"
        yield from notes.accuracy_paradox(board, max(self.prevalence, 1 - self.prevalence), rule, 0.5)
        yield from notes.identical_models(board, ("auroc", "aupr"), self._alike, "order the rows alike")
        yield from unused_validation(self.job)
        yield from missed_targets(self.job, board)
        yield from notes.unranked(board)
        for name, summary in summaries.items():
            if summary and summary.distinct == 2:
                text = (
                    f"{named(name)} has only two different scores, so its curves rest on one point. Supply finer "
                    "scores."
                )
                yield Note(code="hard_scores", model=name, text=text)
            yield from notes.clipped_log_loss(name, summary.clipped if summary else 0)

    def _alike(self, one: str, other: str) -> bool:
        a, b = self.dataset.models[one][0], self.dataset.models[other][0]
        if a.scores is not None and b.scores is not None:
            sample, scores = self.dataset.sample, (a.scores, b.scores)
            # Spaced rows compare one partition with another.
            return notes.order_alike(*sample.spaced(*scores)) and not sample.whole(
                lambda: int(not notes.order_alike(*scores))
            )
        return self.dataset.predict_alike(one, other)

    def overview(self, board: Leaderboard, summaries: Summaries) -> Section:
        return curve_sections.binary_overview(
            board, _scored(board, summaries), self.prevalence, self.recommendation.metric
        )

    def outline(self, board: Leaderboard, summaries: Summaries) -> Outline:
        def curves(board: Leaderboard) -> list[Section]:
            drawn, beta, recommended = _scored(board, summaries), self.config.beta, self.recommendation.metric
            return [
                self.overview(board, summaries),
                threshold_sections.operating_points(board, drawn, self.prevalence, beta),
                threshold_sections.sweeps(drawn, beta, self.costs),
                sections.calibration(board, drawn, self.prevalence),
                aupr_by_prevalence(board, drawn, self.data, recommended),
            ]

        overview, operating, sweeps, calibration, by_prevalence = switchable(board, curves)
        drawn, weighted = _scored(board, summaries), self.dataset.sample.weights is not None
        if operating.blocks:
            panels, table = operating.blocks
            controls = explorer(board, _scored(offered(board), summaries), self.config.beta, self.data)
            operating = Section(operating.title, [panels, controls, table])
        criteria = {name: str(criterion) for name, criterion in self._flagging(board, summaries).criteria.items()}
        negatives = self.data.rows - self.positives
        share = f"{percent(self.data.prevalence or 0)}{when(self.data.weighted, ' by weight')}"
        assumed = when(self.config.prevalence, f"reweighted to {level(self.prevalence)} positive")
        return Outline(
            facts=[f"positive class “{named(self.classes[1])}”", *filter(None, [assumed])],
            balance=Balance(
                [self.prevalence, 1 - self.prevalence],
                f"{self.positives:,} positive ({share}) · {negatives:,} negative"
                + when(assumed, f" · results {assumed}"),
            ),
            overview=overview,
            sections=[
                operating,
                sweeps,
                threshold_sections.confusion_matrices(board, drawn, self.classes, criteria, weighted=weighted),
                calibration,
                sections.distributions(board, drawn, self.classes),
                by_prevalence,
            ],
        )

    def _flagging(self, board: Leaderboard, summaries: Summaries) -> Flagging:
        def criterion(model: str) -> Criterion:
            threshold, summary = self.thresholds[model], summaries[model]
            if threshold is None or summary is None:
                return Criterion(
                    when(self.dataset.models[model][0].predictions is not None, "the file’s own predictions")
                )
            rule = rule_in_words(self.config, self.job.setting(model, "threshold"))
            return Criterion(flagging_rule(summary.shown[threshold], summary.scale), rule)

        return Flagging({model: criterion(model) for model in board.order})

    def footnotes(self, board: Leaderboard, summaries: Summaries) -> Footnotes:
        flagging = self._flagging(board, summaries)
        return Footnotes(flagging.in_brief(), flagging.in_full())


def _scored(board: Leaderboard, summaries: Summaries) -> dict[str, ScoreSummary]:
    return {name: summary for name in board.drawn if (summary := summaries[name])}


def stored_point(point: points.Point, case: BinaryCase) -> OperatingPoint:
    return OperatingPoint(threshold=case.scale.orient_one(point.threshold), **_by_name(point.counts))


def _by_name(counts: Iterable[float]) -> dict[str, Count]:
    return dict(zip(Confusion._fields, map(as_count, counts), strict=True))
