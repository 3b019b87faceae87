"""The gate: one-sided rules that fail on evidence, and whenever they cannot be evaluated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.arrays import exceeds
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.config.schema import GateRule
from reportgen.errors import suggest
from reportgen.nightly.drops import Ruling, between, gravest, rule_on_drop
from reportgen.nightly.history_rule import HistoryRule
from reportgen.nightly.record import Run
from reportgen.results import Check, Gate
from reportgen.stats.estimate import Estimate, with_borrowed_run_variance
from reportgen.stats.metric import Metric
from reportgen.wording import named, quoted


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
        key = rule.metric or default
        if rule.metric and key not in metrics:
            raise job.error(
                ("gate", place, "metric"), f"this task has no metric {quoted(key)}. {suggest(key, metrics)}"
            )
        if rule.max_drop is not None and key in metrics and metrics[key].better == "nearer 0":
            raise job.error(("gate", place), f"{key} has no better direction to drop from. Use `min` and `max`.")
        keys.append(key)
    return keys


@dataclass(frozen=True, eq=False)
class Gatekeeper:
    board: Leaderboard
    estimates: dict[str, dict[str, Estimate]]
    history_rule: HistoryRule | None

    def gate(self, rules: list[GateRule], keys: list[str]) -> Gate:
        rulings, checks = [], []
        for rule, key in zip(rules, keys, strict=True):
            for model in self._models(rule):
                rulings.append(ruling := self._rule(rule, model, key))
                text = f"{named(model)}: {ruling.text}."
                checks.append(
                    Check(
                        model=model, metric=key, rule=rule.kind, status=ruling.status, change=ruling.change, text=text
                    )
                )
        return Gate(status=gravest(rulings).status, checks=checks)

    def _models(self, rule: GateRule) -> list[str]:
        if rule.model:
            return [rule.model]
        pinned = self.history_rule.pinned_models if self.history_rule and rule.kind == "history" else []
        return [name for name in dict.fromkeys([*self.board.models, *pinned]) if name != rule.against]

    def _rule(self, rule: GateRule, model: str, key: str) -> Ruling:
        if model not in self.board.models:
            return Ruling("fail", "it is in the pinned run but not in this one. Restore it, or run reportgen pin")
        if key not in self.board.metrics:
            return Ruling("fail", f"the pinned run was ranked by {key}, which this task lacks. Run reportgen pin")
        own, term = self.estimates[model][key], self.board.metrics[key].term
        if own.undefined:
            return Ruling("fail", f"{term} is undefined, since {own.undefined}")
        if rule.max_drop is None:
            return self._within_limits(rule, key, own.value)
        if rule.against is None:
            assert self.history_rule is not None
            return self.history_rule.apply(model, key, rule.max_drop)
        rival = self.estimates[rule.against][key]
        if rival.undefined:
            return Ruling("fail", f"{term} is undefined for {named(rule.against)}, since {rival.undefined}")
        alike = with_borrowed_run_variance({name: each[key] for name, each in self.estimates.items()})
        moved = between(alike[model], alike[rule.against])
        return rule_on_drop(self.board, key, moved, rule.max_drop, named(rule.against))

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
