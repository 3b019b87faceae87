"""The gate: one-sided rules that fail on evidence, and whenever they cannot be evaluated."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, NamedTuple

from reportgen.arrays import exceeds
from reportgen.comparison.dead_slices import FEW_IN_A_SLICE
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.config.schema import GateRule
from reportgen.errors import suggest
from reportgen.nightly.against import against
from reportgen.nightly.freshness import within_age
from reportgen.nightly.history_rule import HistoryRule
from reportgen.nightly.parts import Parts, Portion, where
from reportgen.nightly.record import TEST_SETS, Place, Run, place_of, slices_column
from reportgen.nightly.rulings import Ruling
from reportgen.results import Check
from reportgen.stats.metric import Metric
from reportgen.wording import level, named, names, quoted, when

_MEAN, _EACH = "mean", "each"


class Subject(NamedTuple):
    """What a check is about: one of several test sets, a slice, both, or else the whole."""

    dataset: str | None = None
    column: str | None = None
    name: str | None = None


def rule_metrics(job: Job, metrics: Mapping[str, Metric[Any]], default: str, pinned: Run | None) -> list[str]:
    """Each rule's metric, once the rules are seen to name real models and metrics."""
    keys = []
    for place, rule in enumerate(job.config.gate):
        gone = pinned.results.models if pinned and rule.kind == "history" else {}
        for role, name in (("model", rule.model), ("against", rule.against)):
            if name is not None and name not in job.config.models and name not in gone:
                raise job.error(
                    ("gate", place, role), f"there is no model {quoted(name)}. {suggest(name, job.config.models)}"
                )
        if rule.against is not None and (rule.against == rule.model or len(job.config.models) == 1):
            raise job.error(("gate", place), "a model cannot be held against itself. Name another.")
        if rule.kind == "history" and job.config.history is None:
            raise job.error(
                ("gate", place), "`max_drop` needs a model to be `against`, or a `history` folder. Add one."
            )
        _check_places(job, rule, place)
        if rule.kind == "age" and job.in_memory is not None:
            raise job.error(("gate", place), "`max_age` needs files, and arrays have no age. Use reportgen.run.")
        key = rule.metric or default
        if rule.max_drop is not None and key in metrics and not metrics[key].ranks:
            raise job.error(("gate", place), f"{key} has no better direction to drop from. Use `min` and `max`.")
        keys.append(key)
    return keys


def _check_places(job: Job, rule: GateRule, place: int) -> None:
    if rule.dataset and not job.sets and rule.dataset not in (_MEAN, _EACH, job.dataset):
        raise job.error(("gate", place, "dataset"), "there is only one test set, which every rule holds. Remove this.")
    if rule.dataset and job.sets and (rule.dataset in job.sets) == (rule.dataset in (_MEAN, _EACH)):
        advice = (
            "Rename that test set." if rule.dataset in job.sets else suggest(rule.dataset, [*job.sets, _MEAN, _EACH])
        )
        raise job.error(("gate", place, "dataset"), f"{quoted(rule.dataset)} does not name one test set. {advice}")
    jobs = [own for name, own in job.sets.items() if _holds(rule, name)] if job.sets else [job]
    if rule.slice is not None and not any(rule.slice in own.config.slices for own in jobs):
        advice = "Add it there." if jobs else "The mean has no slices, so remove `dataset`."
        raise job.error(("gate", place, "slice"), f"{quoted(rule.slice)} is not under `slices`. {advice}")


def _holds(rule: GateRule, dataset: str | None) -> bool:
    """Whether a rule is about one of several test sets or, with None, about their mean."""
    return rule.dataset in (None, *([_MEAN] if dataset is None else [_EACH, dataset]))


@dataclass(frozen=True, eq=False)
class Gatekeeper:
    job: Job
    parts: Parts
    history_rule: HistoryRule | None
    pinned: Run | None

    @property
    def board(self) -> Leaderboard:
        return self.parts.at[None].board

    @property
    def pinned_models(self) -> Collection[str]:
        return self.pinned.results.models if self.pinned else ()

    def checks(self, keys: list[str]) -> Iterator[Check]:
        """`keys` are the rules' metrics."""
        config = self.job.config
        for (dataset, model), share in self.parts.coverage.items():
            if config.gate and exceeds(config.min_coverage, share):
                scored, least = level(int(share * 10_000) / 10_000), level(config.min_coverage)
                text = f"it scored {scored} of the labelled rows, where min_coverage asks for {least}"
                yield self._check(Ruling("fail", text), model, Subject(dataset), rule="coverage")
        pinned_sets = self.pinned.slices.get(TEST_SETS, {}) if self.pinned and config.gate else {}
        for name in (name for name in pinned_sets if name not in self.job.sets):
            text = f"The test set “{named(name)}” of the pinned run is gone. Restore it, or run reportgen pin."
            yield Check(rule="coverage", dataset=name, status="fail", text=text)
        for rule, key in zip(config.gate, keys, strict=True):
            for model in self._models(rule):
                if rule.max_age:
                    yield self._check(within_age(self.job, model, rule.max_age), model, None, rule=rule.kind)
                elif obstacle := self._obstacle(rule, model, key):
                    yield self._check(Ruling("fail", obstacle), model, None, rule=rule.kind, metric=key)
                else:
                    yield from self._applied(rule, model, key)

    def _applied(self, rule: GateRule, model: str, key: str) -> Iterator[Check]:
        """What keeps a rule from one test set, or from the mean, does not keep it from the rest."""
        subjects = self._subjects(rule)
        for dataset, own in groupby(subjects, lambda subject: subject.dataset):
            if obstacle := self._obstacle_on(dataset, rule, model, key):
                yield self._check(Ruling("fail", obstacle), model, Subject(dataset), rule=rule.kind, metric=key)
                continue
            for subject in own:
                ruling = self._rule(rule, model, key, place_of(*subject), len(subjects))
                yield self._check(ruling, model, subject, rule=rule.kind, metric=key)

    def _models(self, rule: GateRule) -> list[str]:
        if rule.model:
            return [rule.model]
        pinned = self.pinned_models if rule.kind == "history" else []
        return [name for name in dict.fromkeys([*self.board.models, *pinned]) if name != rule.against]

    def _subjects(self, rule: GateRule) -> list[Subject]:
        sets = [name for name in (None, *self.job.sets) if not self.job.sets or _holds(rule, name)]
        if rule.slice is None:
            return list(map(Subject, sets))
        subjects = []
        for dataset in sets:
            column = slices_column(dataset, rule.slice)
            pinned = self.pinned.slices.get(column, {}) if self.pinned and rule.kind == "history" else {}
            names = [place[1] for place in self.parts.at if place and place[0] == column]
            subjects += [Subject(dataset, rule.slice, name) for name in dict.fromkeys([*names, *pinned])]
        return subjects

    def _obstacle(self, rule: GateRule, model: str, key: str) -> str | None:
        """Why a rule cannot be evaluated for a model."""
        if model not in self.board.models:
            return "it is in the pinned run but not in this one. Restore it, or run reportgen pin"
        if key not in self.board.metrics:
            return f"the pinned run was ranked by {key}, which this run lacks. Add it to metrics, or run reportgen pin"
        gone = [name for name in self.pinned_models if name not in self.board.models]
        if rule.kind == "history" and gone and rule.model and model not in self.pinned_models:
            return f"it is new, while {names(gone)} of the pinned run is gone. If that is meant, run reportgen pin"
        return None

    def _obstacle_on(self, dataset: str | None, rule: GateRule, model: str, key: str) -> str | None:
        if undefined := _undefined(rule, model, key, self.parts.at[place_of(dataset)]):
            return undefined
        return self.history_rule.obstacle(key, dataset) if self.history_rule and rule.kind == "history" else None

    def _rule(self, rule: GateRule, model: str, key: str, place: Place, places: int) -> Ruling:
        if (portion := self.parts.at.get(place)) is None:
            return Ruling("inconclusive", "the pinned run has this slice, but this run does not")
        if undefined := _undefined(rule, model, key, portion):
            return Ruling("inconclusive" if portion.size < FEW_IN_A_SLICE else "fail", undefined)
        board, estimates = portion.board, {name: own[key] for name, own in portion.estimates.items()}
        if rule.max_drop is None:
            return _within_limits(board, rule, key, estimates[model].value)
        if rule.against:
            return against(board, key, estimates, (model, rule.against), rule.max_drop, places)
        assert self.history_rule is not None
        return self.history_rule.apply(board, place, key, model, estimates[model], rule.max_drop, places)

    def _check(self, ruling: Ruling, model: str, subject: Subject | None, **details: Any) -> Check:
        """With no subject it is about the whole run."""
        dataset, column, name = subject or Subject()
        portion = self.parts.at.get(place_of(dataset, column, name))
        said = where(dataset, column, portion.title if portion else name or "")
        said = said or when(subject and self.job.sets, "over all test sets")
        fields: dict[str, Any] = asdict(ruling) | {"text": f"{named(model)}{when(said, ', ')}{said}: {ruling.text}."}
        return Check(model=model, dataset=dataset, slice=name, slice_column=column, **fields, **details)


def _undefined(rule: GateRule, model: str, key: str, portion: Portion) -> str | None:
    term = portion.board.metrics[key].term
    if reason := portion.estimates[model][key].undefined:
        return f"{term} is undefined, since {reason}"
    if rule.against and (reason := portion.estimates[rule.against][key].undefined):
        return f"{term} is undefined for {named(rule.against)}, since {reason}"
    return None


def _within_limits(board: Leaderboard, rule: GateRule, key: str, value: float) -> Ruling:
    shown = board.show(key, value)
    if shown in (board.show(key, rule.min), board.show(key, rule.max)):
        shown = board.show_limit(key, value)
    said = f"{board.metrics[key].term} is {shown}"
    if rule.min is not None and exceeds(rule.min, value):
        return Ruling("fail", f"{said}, below the floor of {board.show_limit(key, rule.min)}")
    if rule.max is not None and exceeds(value, rule.max):
        return Ruling("fail", f"{said}, above the ceiling of {board.show_limit(key, rule.max)}")
    ends = {"least": rule.min, "most": rule.max}
    met = [f"at {end} {board.show_limit(key, limit)}" for end, limit in ends.items() if limit is not None]
    return Ruling("pass", f"{said}, which is {' and '.join(met)}")
