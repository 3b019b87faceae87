"""The models' results side by side, as the verdict, the notes and the report read them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from reportgen.arrays import exceeds, without_rounding_error
from reportgen.comparison.pairs import compare_pair
from reportgen.results import Change, Comparison, Gate, ModelResult
from reportgen.stats.difference import Difference
from reportgen.stats.intervals import Value
from reportgen.stats.metric import Metric
from reportgen.wording import number

MOST_DRAWN = 8


@dataclass(frozen=True, eq=False)
class Leaderboard:
    metrics: Mapping[str, Metric[Any]]
    ranked_by: str
    models: dict[str, ModelResult]
    differences: Mapping[str, Mapping[tuple[str, str], Difference]]
    """By metric and pair, for the metrics that are tested in pairs. The ranking one is first."""
    confidence: float
    size: float
    """The effective sample size of the ranking metric."""
    baseline: str | None = None
    columns: Sequence[str] = ()
    """The metrics on page one, after the one that ranks."""
    failing: Sequence[str] = ()
    """The models that failed the gate."""
    most_drawn: int = MOST_DRAWN
    prefer: str | None = None
    choice: str | None = None
    """The model with the least of the preferred fact, among those as good as the best."""
    chosen: Sequence[str] | None = None
    """The models to draw, where the mean over several test sets settles that."""
    noise: str = "the noise of this test set"
    """What its tests allow for, in words."""
    geometric: Sequence[str] = ()
    """The metrics whose values are geometric means over test sets. Only their ratios mean much."""
    _decimals: dict[str, int] = field(default_factory=dict, init=False)
    _winners: dict[str, str | None] = field(default_factory=dict, init=False)

    def after(self, gate: Gate | None) -> "Leaderboard":
        return replace(self, failing=[check.model for check in gate.failures if check.model] if gate else [])

    def value(self, model: str, key: str) -> Value:
        return self.models[model].metrics[key]

    def values(self, key: str) -> dict[str, float]:
        """The models for which a metric is defined."""
        return self._values[key]

    @cached_property
    def _values(self) -> dict[str, dict[str, float]]:
        return {
            key: {name: value for name in self.models if (value := self.value(name, key).value) is not None}
            for key in self.metrics
        }

    def ranking(self, key: str) -> list[str]:
        """Best first. Ties, rounding error aside, keep the config's order."""
        values, merit = self.values(key), self.metrics[key].merit
        return sorted(values, key=lambda name: -(without_rounding_error(merit(values[name])) or 0))

    def is_better(self, key: str, a: str, b: str) -> bool:
        values, merit = self.values(key), self.metrics[key].merit
        return bool(exceeds(merit(values[a]), merit(values[b])))

    @cached_property
    def order(self) -> list[str]:
        """Every model: the ranked ones, then those without the ranking metric."""
        return list(dict.fromkeys([*self.ranking(self.ranked_by), *self.models]))

    @cached_property
    def drawn(self) -> list[str]:
        """Those that failed the gate, the choice and the contenders, then the best of the rest, and the baseline."""
        failing = [name for name in self.order if name in self.failing]
        wanted = [*failing[: MOST_DRAWN // 2], *filter(None, [self.choice]), *self.contenders, *failing, *self.order]
        chosen = self.chosen or {*list(dict.fromkeys(wanted))[: self.most_drawn], self.baseline}
        return [name for name in self.order if name in chosen]

    def reference(self, key: str) -> str | None:
        """The model that differences are shown against."""
        having = self.values(key)
        return next((name for name in [self.baseline, *self.order] if name in having), None)

    def difference(self, key: str, a: str, b: str) -> Difference | None:
        """a minus b, if both have the metric."""
        pairs = self.differences[key]
        return pairs[b, a].reversed() if (b, a) in pairs else pairs.get((a, b))

    def p_value(self, key: str, a: str, b: str, comparisons: int = 1) -> float | None:
        difference = self.differences[key].get((a, b)) or self.differences[key].get((b, a))
        return difference.p_value(self.confidence, comparisons) if difference else None

    def significant(self, p: float | None) -> bool:
        return p is not None and p < 1 - self.confidence

    def unbeaten(self, key: str) -> list[str]:
        """The rivals that the leader does not beat in a test of the pair on its own."""
        leader, *rivals = self.ranking(key)
        return [rival for rival in rivals if not self.significant(self.p_value(key, leader, rival))]

    def winner(self, key: str) -> str | None:
        """The leader, if it beats every rival. Having to pass all of those tests, it needs no adjustment of them."""
        if key not in self._winners:
            ranking = self.ranking(key)
            self._winners[key] = ranking[0] if len(ranking) > 1 and not self.unbeaten(key) else None
        return self._winners[key]

    def comparisons(self, key: str, a: str, b: str) -> int:
        """How many comparisons a claim about a pair must allow for: a model's with each of the others."""
        return 1 if self.winner(key) in (a, b) else max(len(self.values(key)) - 1, 1)

    def differ(self, key: str, a: str, b: str) -> bool:
        return self.significant(self.p_value(key, a, b, self.comparisons(key, a, b)))

    def pair(self, key: str, a: str, b: str, *, adjusted: bool = True) -> Comparison:
        """As the report shows it. The p-value and the interval allow for `comparisons`, so both agree with `differ`."""
        comparisons = self.comparisons(key, a, b) if adjusted else 1
        pair = compare_pair(key, a, b, self.difference(key, a, b), self.confidence, comparisons)
        # Where no difference could be shown, Student's interval might seem to show one.
        return pair if pair.p is not None else pair.model_copy(update={"low": None, "high": None})

    @cached_property
    def ruled_out(self) -> dict[str, str]:
        """Each model that cannot be the best, and the best-placed one that shows it."""
        key, ranking = self.ranked_by, self.ranking(self.ranked_by)
        beaten = {
            name: rival
            for place, name in enumerate(ranking)
            for rival in islice((rival for rival in ranking[:place] if self.differ(key, rival, name)), 1)
        }
        # A leader that is left alone, but has not won, keeps the rivals that it failed to beat.
        kept = self.unbeaten(key) if ranking and len(beaten) == len(ranking) - 1 else []
        return {name: rival for name, rival in beaten.items() if name not in kept}

    @cached_property
    def contenders(self) -> list[str]:
        return [name for name in self.ranking(self.ranked_by) if name not in self.ruled_out]

    def decimals(self, key: str) -> int:
        """Three significant digits, and up to two more where the test set is large enough to support them."""
        if key not in self._decimals:
            floor, ceiling = self.metrics[key].range
            sizes = [abs(value) for value in self.values(key).values() if value] or [1.0]
            if ceiling == 1:
                usual = 4 if (floor == 0 and max(sizes) < 0.1) or 0.99 < min(sizes) < 1 else 3
            else:
                usual = 2 - math.floor(math.log10(max(sizes) if floor < 0 else max(min(sizes), max(sizes) / 100)))
            errors = [se for name in self.models if (se := self.value(name, key).se)]
            steps = [2 * max(errors)] if errors else []
            # The closest gaps that are beyond the noise must not have intervals that seem to reach 0.
            for name, rival in islice(self.ruled_out.items(), 2 * (key == self.ranked_by)):
                pair = self.pair(key, rival, name)
                steps += [2 * abs(end) for end in (pair.low, pair.high) if end]
            needed = -math.floor(math.log10(min(steps))) if steps else 0
            self._decimals[key] = max(0, min(max(usual, needed), usual + 2))
        return self._decimals[key]

    def show(self, key: str, value: float | None, *, signed: bool = False) -> str:
        if value is None:
            return "—"
        if self.metrics[key].percent:
            return number(100 * value, max(self.decimals(key) - 2, 0), signed=signed) + "%"
        return number(value, self.decimals(key), signed=signed)

    def show_gap(self, key: str, gap: float) -> str:
        """The size of a difference, which is never shown as 0."""
        shown = self.show(key, abs(gap))
        return shown if shown.strip("0.%") else f"less than {self.show(key, 10 ** -self.decimals(key))}"

    def show_span(self, key: str, span: Value | Comparison | Change) -> str:
        if span.low is None or span.high is None:
            return ""
        signed = not isinstance(span, Value)
        ends = [self.show(key, end, signed=signed) for end in (span.low, span.high)]
        return (" to " if signed or span.low < 0 else " – ").join(ends)

    def show_limit(self, key: str, limit: float) -> str:
        """A number from the config, in the digits that it was given in."""
        return (f"{100 * limit:g}%" if self.metrics[key].percent else f"{limit:g}").replace("-", "−")
