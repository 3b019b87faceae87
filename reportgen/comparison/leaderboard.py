"""The models' results side by side, as the verdict, the notes and the report read them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reportgen.arrays import exceeds, without_rounding_error
from reportgen.results import Change, Comparison, ModelResult
from reportgen.stats.intervals import Value
from reportgen.stats.metric import Metric
from reportgen.wording import number

MOST_DRAWN = 8


@dataclass(frozen=True, eq=False)
class Leaderboard:
    metrics: Mapping[str, Metric[Any]]
    ranked_by: str
    models: dict[str, ModelResult]
    comparisons: list[Comparison]
    confidence: float
    size: float
    """The effective sample size of the ranking metric."""
    baseline: str | None = None
    _decimals: dict[str, int] = field(default_factory=dict)

    def value(self, model: str, key: str) -> Value:
        return self.models[model].metrics[key]

    def values(self, key: str) -> dict[str, float]:
        """The models for which a metric is defined."""
        return {name: value for name in self.models if (value := self.value(name, key).value) is not None}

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
        return [name for place, name in enumerate(self.order) if place < MOST_DRAWN or name == self.baseline]

    @cached_property
    def tested(self) -> list[str]:
        """The metrics that are tested in pairs, the ranking one first."""
        return list(dict.fromkeys(pair.metric for pair in self.comparisons))

    def reference(self, key: str) -> str | None:
        """The model that differences are shown against."""
        having = self.values(key)
        return next((name for name in [self.baseline, *self.order] if name in having), None)

    @cached_property
    def _pairs(self) -> dict[tuple[str, str, str], Comparison]:
        return {(pair.metric, pair.a, pair.b): pair for pair in self.comparisons}

    def pair(self, key: str, a: str, b: str) -> Comparison:
        return self._pairs.get((key, a, b)) or self._pairs[key, b, a].reversed()

    def differ(self, key: str, a: str, b: str) -> bool:
        """Whether two models differ beyond noise: by the adjusted test, or with none by intervals that lie apart."""
        if (p := self.pair(key, a, b).p_holm) is not None:
            return p < 1 - self.confidence
        one, other = self.value(a, key), self.value(b, key)
        if one.low is None or one.high is None or other.low is None or other.high is None:
            return False
        return one.low > other.high or other.low > one.high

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
            # A lead that is beyond the noise must not have an interval that seems to reach 0.
            ranking = self.ranking(key)
            if key == self.ranked_by and len(ranking) > 1 and self.differ(key, *ranking[:2]):
                pair = self.pair(key, *ranking[:2])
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
