"""The multilabel task: its options, notes and part of the report."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from statistics import median
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, pick
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.metric_names import MetricName
from reportgen.config.schema import Config
from reportgen.content import Balance, Footnotes, Outline
from reportgen.errors import suggest
from reportgen.inputs.dataset import UNKNOWN, HeldOut
from reportgen.inputs.roles.opening import Files
from reportgen.results import ModelResult, Note
from reportgen.stats.metric import Metric
from reportgen.tasks.binary.metrics import binary_metrics
from reportgen.tasks.by_class import sections
from reportgen.tasks.by_class.averages import other_average
from reportgen.tasks.by_class.metrics import AREAS, CurvesByClass, only
from reportgen.tasks.by_class.task import ByClass
from reportgen.tasks.multilabel.metrics import PER_LABEL, MultilabelCase, multilabel_metrics
from reportgen.tasks.multilabel.read import read_multilabel
from reportgen.tasks.recommendation import for_many_labels
from reportgen.tasks.threshold_rules import (
    apply_rule,
    is_rule,
    rule_in_words,
    threshold_setting,
    unused_validation,
    validation_rows,
)
from reportgen.wording import count, listing, names, percent, quoted, score, when


class Multilabel(ByClass[MultilabelCase]):
    options = (*ByClass.options, "threshold", "validation")
    unit, units = "label", "labels"
    columns = ("auroc", "aupr", "precision", "recall", "f1", "accuracy")
    nameable = ("f1_micro", "f1_weighted")

    @staticmethod
    def catalogue(config: Config) -> dict[str, Metric[MultilabelCase]]:
        return multilabel_metrics(binary_metrics(config.beta))

    @staticmethod
    def named_metric(config: Config, name: MetricName) -> Metric[MultilabelCase] | None:
        return other_average(name, only(binary_metrics(config.beta), (*AREAS, *PER_LABEL)), "label")

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.dataset, self._lookup, held_out = read_multilabel(files.sources)
        self.classes, (truth, sample) = self._lookup.names, self.dataset.distinct()
        positive, known = truth == 1, truth != UNKNOWN
        self.rows_by_class = dict(zip(self.classes, positive.sum(axis=0).tolist(), strict=True))
        weights = [(sample.total(own), sample.total(among)) for own, among in zip(positive.T, known.T, strict=True)]
        self.shares = [own / among for own, among in weights if own] or [0.0]
        self._always = [name for name, (own, among) in zip(self.classes, weights, strict=True) if 0 < own == among]
        self._reweighting: list[tuple[Ints | None, Floats]] = []
        self._partly_known = self.dataset.truth.dtype != bool
        self.data = self.dataset.summary(classes=self.rows_by_class)
        self.share = min(float(np.median(self.shares)), 0.5)
        self.recommendation = for_many_labels(self.shares, self.config.focus, self.config.imbalance)
        self.compared = self.dataset.comparable_by([self.recommendation.metric, "auroc", "aupr"], "f1")
        self.thresholds = {name: self._thresholds(name, held_out.get(name)) for name in self.dataset.models}

    def _thresholds(self, model: str, held_out: HeldOut | None) -> list[float] | None:
        output, setting = self.dataset.models[model][0], threshold_setting(self.job, model, self.dataset)
        if is_rule(setting):
            rows = validation_rows(self.job, model, self.dataset, held_out)
            return [output.scale.orient_one(self._by_rule(model, rows, place)) for place in range(len(self.classes))]
        if not isinstance(setting, dict):
            common = output.scale.even_odds if setting is None else float(setting)
            return None if common is None else [common] * len(self.classes)
        by_place = dict.fromkeys(range(len(self.classes)), output.scale.even_odds)
        for name, threshold in setting.items():
            if (place := self._lookup.find(name)) is None:
                raise self.job.setting_error(
                    model, "threshold", f"there is no label {quoted(name)}. {suggest(name, self.classes)}"
                )
            by_place[place] = threshold
        if None in by_place.values():
            raise self.job.setting_error(
                model, "threshold", "raw scores have no default threshold. Give one for every label."
            )
        return [threshold for threshold in by_place.values() if threshold is not None]

    def _by_rule(self, model: str, rows: HeldOut, place: int) -> float:
        assert rows.output.scores is not None
        known, subject = rows.truth[:, place] != UNKNOWN, f" for {quoted(self.classes[place])}"
        if not known.any():
            raise rows.source.table.error(f"no validation row has a label{subject}. Add some.")
        own = replace(rows, weights=None if rows.weights is None else rows.weights[known])
        return apply_rule(
            self.job, model, own, rows.truth[known, place] == 1, rows.output.scores[known, place], subject
        )

    def case(self, model: str, run: int, rows: Ints | None) -> MultilabelCase:
        output, thresholds = self.dataset.models[model][run].take(rows), self.thresholds[model]
        flagged = output.predictions
        if thresholds is not None and output.scores is not None:
            flagged = output.scores >= output.scale.orient(np.array(thresholds, output.scores.dtype))
        truth, sample = pick(self.dataset.truth, rows), self.dataset.sample_of(rows)
        truth, known = (truth == 1, truth != UNKNOWN) if self._partly_known else (truth, None)
        first = 0 if rows is None else rows[0]
        reweighting = next((factors for among, factors in self._reweighting if among is None or first in among), None)
        return MultilabelCase(
            truth, flagged, sample, self.per_class, output.scores, output.scale, known, reweighting, self.metrics
        )

    def arguments(self, case: MultilabelCase) -> tuple[Ints, Floats | Ints]:
        truth = case.truth.astype(np.int64) if case.known is None else np.where(case.known, case.truth, UNKNOWN)
        return truth, np.asarray(case.flagged, np.int64) if case.scores is None else case.scale.orient(case.scores)

    def flags(self, model: str, place: int, rows: Ints | None) -> Bools | None:
        output, thresholds = self.dataset.models[model][0], self.thresholds[model]
        if thresholds is None or output.scores is None:
            return super().flags(model, place, rows)
        return pick(output.scores[:, place], rows) >= output.scale.orient(
            np.array(thresholds[place], output.scores.dtype)
        )

    def balance(self, rows: Ints | None) -> dict[str, float]:
        """Each label's share of the rows on which it is known."""
        columns, sample = pick(self.dataset.truth, rows).T, self.dataset.sample_of(rows)
        weights = ((sample.total(column == 1), sample.total(column != UNKNOWN)) for column in columns)
        return {name: own / known for name, (own, known) in zip(self.classes, weights, strict=True) if 0 < own < known}

    def at_balance(self, wanted: Iterable[tuple[Ints | None, Mapping[str, float]]]) -> Self | None:
        """Each label is reweighted on its own."""
        task = copy.copy(self)
        task._reweighting = []
        for rows, shares in wanted:
            own, factors = self.balance(rows), np.ones((len(self.classes), 2))
            for place, name in enumerate(self.classes):
                if name in own and 0 < shares.get(name, 0) < 1:
                    factors[place] = (1 - shares[name]) / (1 - own[name]), shares[name] / own[name]
            task._reweighting += [] if np.allclose(factors, 1, rtol=1e-9) else [(rows, factors)]
        return task if task._reweighting else None

    def details(self, model: str, case: MultilabelCase) -> tuple[ModelResult, CurvesByClass]:
        by_label = self.class_results(case, scored=True)
        thresholds = self.thresholds[model] or []
        for name, threshold in zip(self.classes, thresholds, strict=False):
            by_label[name] = by_label[name].model_copy(update={"threshold": threshold})
        common = thresholds[0] if len(set(thresholds)) == 1 else None
        return ModelResult(threshold=common, classes=by_label), case.areas.curves

    def review(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> Iterator[Note]:
        yield from self.score_notes(board, "with the rarer value of some label")
        if self._always:
            text = f"Mean AUROC and AUPR skip {names(self._always)}, which no row is known to lack."
            yield Note(code="empty_classes", text=text)
        yield from unused_validation(self.job)
        yield from self.class_notes(board, "f1")

    def footnotes(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> Footnotes:
        used = {threshold for own in self.thresholds.values() for threshold in own or []}
        rule = f" The threshold is {score(min(used), 9)}." if len(used) == 1 else " Thresholds vary." if used else ""
        means = super().footnotes(board, summaries).brief
        aims = dict.fromkeys(rule_in_words(self.config, self.job.setting(model, "threshold")) for model in board.order)
        chosen = when(any(aims), f"chosen on validation rows for {listing(list(filter(None, aims)), 'or')}")
        how = listing(list(filter(None, [chosen, when("" in aims, "fixed in advance")])), "or")
        return Footnotes(
            means + rule, means + (f" Each label has its own threshold, {how}." if len(used) > 1 or chosen else rule)
        )

    def outline(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> Outline:
        typical = median(self.shares)
        spread = (
            f"Labels are on {percent(min(self.shares))} to {percent(max(self.shares))} of the "
            f"{when(self._partly_known, 'known ')}rows · median {percent(typical)}"
        )
        means, by_class = self.curves(board, summaries)
        return Outline(
            facts=[count(len(self.classes), "label")],
            balance=Balance([typical, 1 - typical], spread),
            overview=means,
            sections=[
                sections.by_class(board, self.rows_by_class, "label", "labels"),
                sections.label_thresholds(board),
                by_class,
            ],
        )
