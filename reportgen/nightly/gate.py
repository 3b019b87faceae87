"""The gate: one-sided rules that fail on evidence, and whenever they cannot be evaluated."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from reportgen.arrays import exceeds
from reportgen.comparison.dead_slices import FEW_CASES
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.config.schema import GateRule
from reportgen.errors import suggest
from reportgen.nightly.against import against
from reportgen.nightly.freshness import within_age
from reportgen.nightly.history_rule import HistoryRule
from reportgen.nightly.parts import Parts
from reportgen.nightly.record import Place, Run
from reportgen.nightly.rulings import Ruling
from reportgen.results import Check
from reportgen.stats.metric import Metric
from reportgen.wording import level, named, names, quoted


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
        if rule.slice is not None and rule.slice not in job.config.slices:
            raise job.error(("gate", place, "slice"), f"{quoted(rule.slice)} is not under `slices`. Add it there.")
        if rule.kind == "age" and job.in_memory is not None:
            raise job.error(("gate", place), "`max_age` needs files, and arrays have no age. Use reportgen.run.")
        key = rule.metric or default
        if rule.max_drop is not None and key in metrics and not metrics[key].ranks:
            raise job.error(("gate", place), f"{key} has no better direction to drop from. Use `min` and `max`.")
        keys.append(key)
    return keys


@dataclass(frozen=True, eq=False)
class Gatekeeper:
    board: Leaderboard
    parts: Parts
    history_rule: HistoryRule | None
    pinned: Run | None

    @property
    def pinned_models(self) -> Collection[str]:
        return self.pinned.results.models if self.pinned else ()

    def checks(self, keys: list[str]) -> Iterator[Check]:
        """`keys` are the rules' metrics."""
        task = self.parts.task
        for model, share in task.dataset.coverage.items():
            if task.config.gate and exceeds(task.config.min_coverage, share):
                scored, least = level(int(share * 10_000) / 10_000), level(task.config.min_coverage)
                text = f"it scored {scored} of the labelled rows, where min_coverage asks for {least}"
                yield self._check(Ruling("fail", text), model, rule="coverage")
        for rule, key in zip(task.config.gate, keys, strict=True):
            for model in self._models(rule):
                if rule.max_age:
                    yield self._check(within_age(task.job, model, rule.max_age), model, rule=rule.kind)
                elif obstacle := self._obstacle(rule, model, key):
                    yield self._check(Ruling("fail", obstacle), model, rule=rule.kind, metric=key)
                else:
                    for place in (places := self._places(rule)):
                        ruling = self._rule(rule, model, key, place, len(places))
                        yield self._check(ruling, model, place, rule=rule.kind, metric=key)

    def _models(self, rule: GateRule) -> list[str]:
        if rule.model:
            return [rule.model]
        pinned = self.pinned_models if rule.kind == "history" else []
        return [name for name in dict.fromkeys([*self.board.models, *pinned]) if name != rule.against]

    def _places(self, rule: GateRule) -> list[Place]:
        if rule.slice is None:
            return [None]
        pinned = self.pinned.slices.get(rule.slice, {}) if self.pinned and rule.kind == "history" else {}
        return [(rule.slice, name) for name in dict.fromkeys([*self.parts.rows[rule.slice], *pinned])]

    def _obstacle(self, rule: GateRule, model: str, key: str) -> str | None:
        """Why a rule cannot be evaluated for a model."""
        if model not in self.board.models:
            return "it is in the pinned run but not in this one. Restore it, or run reportgen pin"
        if key not in self.board.metrics:
            return f"the pinned run was ranked by {key}, which this run lacks. Add it to metrics, or run reportgen pin"
        if undefined := self._undefined(rule, model, key, None):
            return undefined
        if self.history_rule is None or rule.kind != "history":
            return None
        gone = [name for name in self.pinned_models if name not in self.board.models]
        if gone and rule.model and model not in self.pinned_models:
            return f"it is new, while {names(gone)} of the pinned run is gone. If that is meant, run reportgen pin"
        return self.history_rule.obstacle(key)

    def _undefined(self, rule: GateRule, model: str, key: str, place: Place) -> str | None:
        estimates, term = self.parts.estimates(place), self.board.metrics[key].term
        if reason := estimates[model][key].undefined:
            return f"{term} is undefined, since {reason}"
        if rule.against and (reason := estimates[rule.against][key].undefined):
            return f"{term} is undefined for {named(rule.against)}, since {reason}"
        return None

    def _rule(self, rule: GateRule, model: str, key: str, place: Place, places: int) -> Ruling:
        if place and place[1] not in self.parts.rows[place[0]]:
            return Ruling("inconclusive", "the pinned run has this slice, but this run does not")
        if place and (undefined := self._undefined(rule, model, key, place)):
            few = self.parts.sliced(place[0])[place[1]][model].size < FEW_CASES
            return Ruling("inconclusive" if few else "fail", undefined)
        estimates = {name: own[key] for name, own in self.parts.estimates(place).items()}
        if rule.max_drop is None:
            return self._within_limits(rule, key, estimates[model].value)
        if rule.against is not None:
            return against(self.board, key, estimates, (model, rule.against), rule.max_drop, places)
        assert self.history_rule is not None
        return self.history_rule.apply(place, key, model, estimates[model], rule.max_drop, places)

    def _within_limits(self, rule: GateRule, key: str, value: float) -> Ruling:
        shown = self.board.show(key, value)
        if shown in (self.board.show(key, rule.min), self.board.show(key, rule.max)):
            shown = self.board.show_limit(key, value)
        said = f"{self.board.metrics[key].term} is {shown}"
        if rule.min is not None and exceeds(rule.min, value):
            return Ruling("fail", f"{said}, below the floor of {self.board.show_limit(key, rule.min)}")
        if rule.max is not None and exceeds(value, rule.max):
            return Ruling("fail", f"{said}, above the ceiling of {self.board.show_limit(key, rule.max)}")
        ends = {"least": rule.min, "most": rule.max}
        met = [f"at {end} {self.board.show_limit(key, limit)}" for end, limit in ends.items() if limit is not None]
        return Ruling("pass", f"{said}, which is {' and '.join(met)}")

    def _check(self, ruling: Ruling, model: str, place: Place = None, **details: Any) -> Check:
        where = f", where {named(place[0])} is “{named(self.parts.title(*place))}”" if place else ""
        column, name = place or (None, None)
        fields: dict[str, Any] = asdict(ruling) | {"text": f"{named(model)}{where}: {ruling.text}."}
        return Check(model=model, slice=name, slice_column=column, **fields, **details)
