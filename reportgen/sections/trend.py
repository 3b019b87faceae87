"""The recent runs by date, and the changes since the last and the pinned one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from reportgen.arrays import Floats, Limits
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Chart, Guide, Key, Line, Mark, Panels, Section, Shape, TableBlock
from reportgen.results import Change, Trend
from reportgen.sections.cells import metric_label, model_cell, model_keys, value_cell, words
from reportgen.sections.switchable import switchable
from reportgen.wording import days, level, when

_MARKS: list[tuple[str, Shape]] = [("Pinned", "star"), ("Failed the gate", "cross")]


@dataclass(frozen=True)
class Point:
    """One run."""

    number: int
    moment: str
    test_set: str
    rows: int
    prevalence: float | None
    values: Mapping[str, tuple[float, float | None, float | None]]
    """Each model's, with its interval."""
    failed: Collection[str]
    adjusted: bool
    """Whether the values are at the pinned run's class balance, and not as measured."""


@dataclass(frozen=True)
class Timeline:
    metric: str
    where: str
    """The test set or slice that it is about, in words."""
    pinned: int
    points: Sequence[Point]
    """In the order in which they were made, ending with this run."""


def recent_changes(board: Leaderboard, trend: Trend | None) -> Section:
    if trend is None or trend.run == 1:
        return Section(
            "Changes", ["This is the first run in the history. Later runs are compared with it."] * bool(trend)
        )
    key = trend.metric

    def change(each: Change | None) -> Cell:
        if each is None:
            return Cell("—")
        if not each.difference and each.low is None:
            return Cell("no change", order=0)
        span = board.show_span(key, each) + when(not each.paired and each.low is not None, ", unpaired")
        return Cell(board.show(key, each.difference, signed=True), span, order=each.difference)

    rows = [
        [model_cell(model), value_cell(board, key, board.value(model, key)), change(own.last), change(own.pinned)]
        for model, own in ((model, trend.models[model]) for model in board.order)
    ]
    header = [
        words("Model"),
        Cell(metric_label(board, key)),
        Cell("Since the last run"),
        Cell(f"Since the pinned run ({trend.pinned})"),
    ]
    unpaired = any(each and not each.paired for own in trend.models.values() for each in (own.last, own.pinned))
    caption = (
        f"Small figures are {level(board.confidence)} intervals for the test set. "
        + when(unpaired and trend.adjusted, "Unpaired changes are at the pinned run’s class balance. ")
        + f"The gate also allows for run-to-run noise{when(unpaired, ', and for rows that two runs share')}."
    )
    return Section("Changes", [TableBlock(header, rows, caption, "dense")])


def trend_charts(board: Leaderboard, timeline: Timeline | None) -> Section:
    if timeline is None or len(timeline.points) < 2:
        return Section("Trend", [])
    return switchable(board, lambda board: [_trend(board, timeline)])[0]


def _trend(board: Leaderboard, timeline: Timeline) -> Section:
    points = sorted(timeline.points, key=lambda point: point.moment[:10])
    x, chart = _places(points), _values_chart(board, timeline, points)
    beneath = [
        _strip("prevalence", "% positive", x, [point.prevalence and 100 * point.prevalence for point in points]),
        _strip("rows", "Rows", x, [point.rows for point in points]),
    ]
    named_models = [line.model for line in chart.lines if line.model and line.model in board.drawn]
    keys = [Key(text, None, shape) for text, shape in _MARKS if any(mark.shape == shape for mark in chart.marks)]
    keys += [Key("Other models that failed")] * (len(named_models) < len(chart.lines))
    where = when(timeline.where, f" {timeline.where}")
    caption = (
        f"{chart.y_label}{where} in each run {days([point.moment for point in points])}, with its interval shaded."
        + when(any(point.adjusted for point in points), " Runs after the pinned one are taken at its class balance.")
        + when(chart.guides, " An upright line marks a change of test set.")
    )
    return Section("Trend", [Panels([chart, *filter(None, beneath)], caption, [*model_keys(named_models), *keys])])


def _values_chart(board: Leaderboard, timeline: Timeline, points: Sequence[Point]) -> Chart:
    x, lines, marks = _places(points), [], []
    for model in (model for model in board.order if model in board.drawn or model in timeline.points[-1].failed):
        having = [(place, point) for place, point in zip(x.tolist(), points, strict=True) if model in point.values]
        at, y, low, high = _with_gaps(x, *np.array([each.values.get(model, [None] * 3) for each in points], float).T)
        lines += [Line(at, y, model, band=(low, high), dotted=True)] if having else []
        marks += [
            Mark(place, point.values[model][0], model, "cross" if model in point.failed else "star")
            for place, point in having
            if model in point.failed or point.number == timeline.pinned
        ]
    limits = _around([each for line in lines for each in (line.y, *(line.band or ()))])
    changed = np.array([one.test_set != other.test_set for one, other in pairwise(points)])
    # On a rolling window every run would have one.
    changes = ((x[1:] + x[:-1]) / 2)[changed].tolist() if changed.sum() <= max(len(changed) / 4, 1) else []
    return Chart(
        "trend",
        "",
        "",
        board.metrics[timeline.metric].label,
        lines,
        marks,
        guides=[Guide((place, limits[0]), (place, limits[1])) for place in changes],
        x_limits=(x[0], x[-1]),
        y_limits=limits,
        dated=True,
        size="wide",
    )


def _strip(name: str, label: str, x: Floats, amounts: Sequence[float | None]) -> Chart | None:
    if None in amounts:
        return None
    at, y = _with_gaps(x, np.array(amounts, float))
    line, limits = Line(at, y, dotted=True), (0, 1.15 * float(np.nanmax(y)))
    return Chart(
        f"trend-{name}", "", "", label, [line], x_limits=(x[0], x[-1]), y_limits=limits, dated=True, size="strip"
    )


def _places(points: Sequence[Point]) -> Floats:
    """Each run's day as an ordinal. The runs of one day are spread over it."""
    ordinals = [date.fromisoformat(point.moment[:10]).toordinal() for point in points]
    runs = Counter(ordinals)
    return np.array([day + (place - ordinals.index(day)) / runs[day] for place, day in enumerate(ordinals)])


def _with_gaps(x: Floats, *others: Floats) -> tuple[Floats, ...]:
    """With a NaN wherever a run is missed, by the usual time between them."""
    steps = np.diff(np.floor(x))
    usual = np.quantile(steps[steps > 0], 0.5, method="lower") if steps.any() else 1
    missed = np.flatnonzero(steps > 1.5 * usual) + 1
    return tuple(np.insert(values, missed, np.nan) for values in (x, *others))


def _around(heights: list[Floats]) -> Limits:
    known = np.concatenate([[0.0] * (not heights), *heights])
    bottom, top = float(np.nanmin(known)), float(np.nanmax(known))
    return bottom - 0.05 * (top - bottom), top + 0.05 * (top - bottom)
