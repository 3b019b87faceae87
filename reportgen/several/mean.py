"""The models side by side on their means over the test sets, for these sets and for new ones."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_high
from typing import Any

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.notes import FEW_CASES
from reportgen.comparison.pairs import compare_all
from reportgen.evaluate import every_pair
from reportgen.measure import Estimates
from reportgen.nightly.parts import Portion
from reportgen.nightly.record import place_of
from reportgen.results import Beyond, Comparison, ModelResult
from reportgen.several.each import OneSet
from reportgen.several.units import matched_by_place, overlap_of
from reportgen.stats.difference import Difference
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import interval
from reportgen.stats.metric import Metric
from reportgen.stats.over_sets import FEWEST_SETS, Overlap, on_new_sets, over_sets
from reportgen.stats.ranks import mean_ranks
from reportgen.wording import named


@dataclass(frozen=True, eq=False)
class Mean:
    sets: Mapping[str, OneSet]
    """Those that count toward it."""

    @cached_property
    def _boards(self) -> list[Leaderboard]:
        return [own.evaluation.board for own in self.sets.values()]

    @cached_property
    def overlap(self) -> Overlap:
        orders = [own.parts.identity.units if own.parts.identity else None for own in self.sets.values()]
        key = self._boards[0].ranked_by
        estimates = [[each[key] for each in own.estimates.values()] for own in self.sets.values()]
        return overlap_of(matched_by_place([own.units for own in self.sets.values()], estimates), orders)

    @cached_property
    def _metrics(self) -> dict[str, Metric[Any]]:
        """Those that every set has, over the widest of their ranges."""
        metrics = {}
        for key, metric in self._boards[0].metrics.items():
            if all(key in board.metrics for board in self._boards):
                floors, ceilings = zip(*(board.metrics[key].range for board in self._boards), strict=True)
                metrics[key] = replace(metric, range=(min(floors), max(ceilings)))
        return metrics

    def _scales(self, key: str) -> Floats:
        return np.array([median_high(board.values(key).values()) or 1.0 for board in self._boards])

    def _over(self, sets: Mapping[str, Mapping[str, Estimates]]) -> dict[str, Estimates]:
        def mean(model: str, key: str) -> Estimate:
            own = {name: each[model][key] for name, each in sets.items()}
            for name, reason in ((name, each.undefined) for name, each in own.items() if each.undefined):
                everywhere = all(each.undefined == reason for each in own.values())
                return Estimate(undefined=reason if everywhere else f"on “{named(name)}”, {reason}")
            widened = [
                _as_wide_as_its_interval(each, board, key)
                for each, board in zip(own.values(), self._boards, strict=True)
            ]
            return over_sets(widened, self.overlap, self._scales(key) if self._metrics[key].in_units else None)

        return {model: {key: mean(model, key) for key in self._metrics} for model in self._boards[0].models}

    @cached_property
    def estimates(self) -> dict[str, Estimates]:
        return self._over({name: own.estimates for name, own in self.sets.items()})

    @cached_property
    def board(self) -> Leaderboard:
        first, metrics = self._boards[0], self._metrics
        key, confidence = first.ranked_by, first.confidence
        ranked = [model for model, own in self.estimates.items() if not own[key].undefined]
        merits = [[metrics[key].merit(board.values(key)[model]) for model in ranked] for board in self._boards]
        ranks = dict(zip(ranked, mean_ranks(merits).tolist() if ranked else [], strict=True))
        models = {
            model: ModelResult(
                metrics={key: interval(each, metrics[key], confidence) for key, each in own.items()},
                runs=min(board.models[model].runs for board in self._boards),
                mean_rank=ranks.get(model),
            )
            for model, own in self.estimates.items()
        }
        tested = [key for key in first.differences if all(key in board.differences for board in self._boards)]
        board = Leaderboard(
            metrics,
            key,
            models,
            {key: every_pair(self.estimates, key) for key in tested},
            confidence,
            self.estimates[ranked[0]][key].size if ranked else 0.0,
            first.baseline,
            noise="the noise of these test sets",
            geometric=[key for key, metric in metrics.items() if metric.in_units],
        )
        # Errors of both signs, in different units, have no mean that is worth a place on page one.
        asked = next(iter(self.sets.values())).evaluation.job.config.metrics is not None
        usual = [key for key in first.columns if key in metrics and metrics[key].ranks and board.values(key)]
        return replace(board, columns=first.columns if asked else usual)

    @cached_property
    def beyond(self) -> Leaderboard | None:
        if len(self.sets) < FEWEST_SETS or len(self.board.values(self.board.ranked_by)) < 2:
            return None

        def on_new(key: str, a: str, b: str, mean: Difference) -> Difference:
            pairs = [
                (board.values(key)[a], board.values(key)[b], board.differences[key][a, b].se or 0.0)
                for board in self._boards
            ]
            return on_new_sets(mean, pairs, geometric=self._metrics[key].in_units)

        differences = {
            key: {pair: on_new(key, *pair, each) for pair, each in own.items()}
            for key, own in self.board.differences.items()
        }
        return replace(self.board, differences=differences, noise="the variation between test sets")

    def comparisons(self) -> Iterator[Comparison]:
        board = self.board
        for key, own in board.differences.items():
            for pair in compare_all(key, board.models, own, board.confidence):
                yield pair if pair.difference is None else pair.model_copy(update=self._across(key, pair.a, pair.b))

    def _across(self, key: str, a: str, b: str) -> dict[str, Any]:
        signs = Counter(board.is_better(key, a, b) - board.is_better(key, b, a) for board in self._boards)
        found: dict[str, Any] = {"wins": signs[1], "ties": signs[0], "losses": signs[-1]}
        if self._metrics[key].in_units:
            found["ratio"] = self.board.values(key)[a] / self.board.values(key)[b]
        if self.beyond:
            new, confidence = self.beyond.differences[key][a, b], self.board.confidence
            low, high = new.interval(confidence) or (None, None)
            found["beyond"] = Beyond(se=new.se, low=low, high=high, p=new.p_value(confidence))
        return found

    def portion(self, rows: int) -> Portion:
        """For the gate and the history."""
        own = {name: each.parts.at[place_of(name)] for name, each in self.sets.items()}
        balanced = any(each.adjusted for each in own.values())
        adjusted = self._over({name: each.adjusted or each.estimates for name, each in own.items()}) if balanced else {}
        return Portion(self.board, rows, self.board.size, self.estimates, adjusted)


def _as_wide_as_its_interval(estimate: Estimate, board: Leaderboard, key: str) -> Estimate:
    """With few cases, a set's own interval knows more than its variance does. With one case, it has only a range."""
    if estimate.size >= FEW_CASES or estimate.variance is None:
        return estimate
    own, (floor, ceiling) = interval(estimate, board.metrics[key], board.confidence), board.metrics[key].range
    margin = max(
        estimate.value - (floor if own.low is None else own.low),
        (ceiling if own.high is None else own.high) - estimate.value,
    )
    hidden = (margin / float(ndtri((1 + board.confidence) / 2))) ** 2 - estimate.variance
    return (
        replace(estimate, hidden_variance=max(hidden, estimate.hidden_variance)) if math.isfinite(hidden) else estimate
    )
