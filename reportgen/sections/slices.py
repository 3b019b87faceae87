"""Results by slice, kept short however many slices there are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Bar, Block, Cell, Chart, Folded, Line, Panels, Section
from reportgen.inputs.columns.dates import period_start
from reportgen.results import Data, Results, Slice
from reportgen.sections.bars import MOST_NUMBERED, bar_column, intervals
from reportgen.sections.cells import across_models, compared_cells, metric_label, model_keys, span_of, words
from reportgen.sections.slice_gaps import largest_gaps
from reportgen.sections.switchable import offered
from reportgen.wording import count, level, named, names, when

_ALL_LISTED = 25
_WORST_LISTED = 10
_MOST_LINES = 3
_LONG_SERIES = 120
"""Over more periods than this, several models' lines hide each other."""


def by_slice(board: Leaderboard, results: Results, *, printed: bool = False) -> Section:
    if not results.slices:
        return Section("Slices", [])
    blocks: list[Block] = [_introduction(board, results)]
    for place, (name, slices) in enumerate(results.slices.items(), 1):
        column = _Column(board, results.data, name, slices)
        blocks += [*column.over_time(place), *column.chart(), *([] if printed else [column.numbers()])]
        blocks += largest_gaps(board, name, results.slice_gaps.get(name, {}), len(slices))
    return Section("Slices", blocks)


def _introduction(board: Leaderboard, results: Results) -> str:
    rivals = len(board.models) > 1
    text = f"Each bar is a model’s value within a slice, with its {level(board.confidence)} interval."
    text += when(rivals, " The best is in bold.")
    if results.data.regions is not None:
        return f"{text} Every slice shares the false positive rate of all the images, which is taken as known."
    text += " A dash means that the metric is undefined there, as when a slice has one class."
    if any("aupr" in key for key in (board.ranked_by, *board.columns)):
        text += " Compare AUPR within a slice, since its chance level differs between slices."
    marked = f"another model beats the overall leader in {board.metrics[board.ranked_by].term}"
    return text + when(rivals, f" A slice is marked where {marked}, allowing for the number of tests.")


@dataclass(frozen=True, eq=False)
class _Column:
    board: Leaderboard
    data: Data
    name: str
    slices: Mapping[str, Slice]

    @cached_property
    def keys(self) -> list[str]:
        """The metrics, the ranking one first."""
        return list(next(iter(self.slices.values())).models[self.board.order[0]].metrics)

    @property
    def unit(self) -> str:
        return "row" if self.data.regions is None else "region"

    @property
    def many(self) -> bool:
        return len(self.slices) > _ALL_LISTED

    def _cells(self, each: Slice, key: str) -> dict[str, Cell]:
        return compared_cells(self.board, key, {model: each.models[model].metrics[key] for model in self.board.drawn})

    def _notable(self) -> list[str]:
        """Where the leader is beaten, and then where it is worst even at the kind end of its interval."""
        leader, metric = self.board.order[0], self.board.metrics[self.keys[0]]

        def badness(name: str) -> tuple[bool, float]:
            span = span_of(self.slices[name].models[leader].metrics[metric.key])
            return not self.slices[name].ahead_of_leader, max(map(metric.merit, span or ()), default=np.inf)

        chosen = set(sorted(self.slices, key=badness)[:_WORST_LISTED])
        return [name for name in self.slices if name in chosen]

    def chart(self) -> list[Block]:
        board, data, leader = self.board, self.data, named(self.board.order[0])
        whole = Slice(rows=data.regions or data.rows, positives=data.positives, models=dict(board.models))
        shown = [(name, self.slices[name]) for name in (self._notable() if self.many else self.slices)]
        shown.insert(0, (f"All {self.unit}s", whole))

        def label(name: str, each: Slice) -> Cell:
            positives = "" if each.positives is None or data.regions else f" · {each.positives:,}\u00a0positive"
            facts = count(each.rows, self.unit) + positives + when(_behind(each), f" · {_behind(each)}")
            return Cell(name, facts, words=True, shaded=each is whole, tone="bad" if _behind(each) else None)

        def bars(each: Slice, key: str) -> list[Bar]:
            values = {model: each.models[model].metrics[key] for model in board.drawn}
            return [
                Bar(model, values[model].value, span_of(values[model]), cell)
                for model, cell in self._cells(each, key).items()
            ]

        columns = [
            bar_column(
                board, key, f"slices-{self.name}-{key}", metric_label(board, key), [bars(own, key) for _, own in shown]
            )
            for key in self.keys
        ]
        caption = when(
            self.many,
            f"Of {len(self.slices):,} slices, these are where {leader} is most surely poor, so they look worse than "
            "they would on new rows. ",
        ) + when(len(board.drawn) > MOST_NUMBERED, f"The figures are those of {leader}, whose bar is on top.")
        title = f"By {named(self.name)}{when(self.many, ': the worst slices')}"
        return intervals(title, [label(*each) for each in shown], columns, board.drawn, caption.strip())

    def numbers(self) -> Folded:
        """With many slices, of the ranking metric alone."""
        counted = self.data.positives is not None and self.data.regions is None
        header = [words("Slice"), Cell(f"{self.unit.title()}s"), *([Cell("Positives")] if counted else [])]
        firsts = [
            [
                replace(words(name, _behind(each)), tone="bad" if _behind(each) else None, order=place),
                *(Cell(f"{amount:,}", order=amount) for amount in (each.rows, each.positives) if amount is not None),
            ]
            for place, (name, each) in enumerate(self.slices.items())
        ]
        tables: list[Block] = []
        for key in self.keys[: 1 if self.many else None]:
            rows = [(first, self._cells(each, key)) for first, each in zip(firsts, self.slices.values(), strict=True)]
            title = f"By {named(self.name)}: {self.board.metrics[key].term}"
            tables += across_models(self.board.drawn, header, rows, title=title)
        return Folded(f"Every slice of {named(self.name)}, in figures", tables)

    def over_time(self, place: int) -> list[Block]:
        """Lines for the first few models, where there are too many days, weeks or months to list."""
        dated = [(start.toordinal(), each) for name, each in self.slices.items() if (start := period_start(name))]
        if not self.many or len(dated) < len(self.slices) - 1:
            return []
        board, days = self.board, np.array([day for day, _ in dated], float)
        models = board.drawn[: 1 if len(dated) > _LONG_SERIES else _MOST_LINES]
        others = [model for model in offered(board).drawn if model not in models and len(dated) <= _LONG_SERIES]

        def line(model: str, key: str) -> Line:
            found = (each.models[model].metrics[key] for _, each in dated)
            values, lows, highs = np.array([(own.value, own.low, own.high) for own in found], float).T
            gaps = bool(np.isnan(values).any())
            return Line(days, values, model, band=(lows, highs) if model in models else None, dotted=gaps)

        charts = [
            Chart(
                f"slices-{place}-over-time-{number}",
                "",
                "",
                "Value",
                [line(model, key) for model in models],
                x_limits=(days[0], days[-1]),
                y_limits=None,
                dated=True,
                size="wide",
                heading=f"{metric_label(board, key)} by {named(self.name)}",
            )
            for number, key in enumerate(self.keys, 1)
        ]
        charts = [
            replace(chart, fuller=replace(chart, lines=[*chart.lines, *(line(model, key) for model in others)]))
            for chart, key in zip(charts, self.keys, strict=True)
        ]
        caption = f"Each of the {len(dated):,} periods is measured on its own, and shaded with its interval."
        caption += when(len(models) < len(board.drawn), " results.json holds the other models.")
        return [Panels(charts, caption, model_keys(models))]


def _behind(each: Slice) -> str:
    return f"{names(each.ahead_of_leader, 2)} ahead of the leader" if each.ahead_of_leader else ""
