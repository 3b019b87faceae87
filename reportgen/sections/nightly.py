"""The gate's checks, and the trend over the history."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Chart, Guide, Key, Line, Mark, Panels, Section, Shape, TableBlock
from reportgen.nightly.record import Run
from reportgen.results import Change, Gate, Trend
from reportgen.sections.cells import metric_label, model_cell, model_keys, value_cell, words
from reportgen.wording import count, level, when

_TONES: dict[str, Literal["good", "bad"]] = {"pass": "good", "fail": "bad"}
_MARKS: list[tuple[str, Shape]] = [("Pinned", "star"), ("Failed the gate", "cross")]


def gate_summary(gate: Gate) -> tuple[str, list[str]]:
    """A headline, and the checks that it rests on."""
    deciding = [check.text for check in gate.checks if check.status == gate.status]
    if gate.status == "pass":
        return f"Gate passed: {count(len(deciding), 'check')}.", []
    outcome = "failed" if gate.status == "fail" else "inconclusive"
    return f"Gate {outcome}: {len(deciding)} of {count(len(gate.checks), 'check')}.", deciding


def gate_checks(gate: Gate | None) -> Section:
    checks = gate.checks if gate else []
    rows = [[Cell(check.status, words=True, tone=_TONES.get(check.status)), words(check.text)] for check in checks]
    return Section("Gate", [TableBlock([words("Outcome"), words("Check")], rows, style="prose")] if rows else [])


def trend(board: Leaderboard, summary: Trend | None, runs: Sequence[Run]) -> Section:
    if summary is None:
        return Section("Trend", [])
    if len(runs) == 1:
        return Section("Trend", ["This is the first run in the history. Later runs are compared with it."])
    key = summary.metric

    def change(each: Change | None) -> Cell:
        if each is None:
            return Cell("—")
        if not each.difference and each.low is None:
            return Cell("no change", order=0)
        span = board.show_span(key, each) + when(not each.paired and each.low is not None, ", unpaired")
        return Cell(board.show(key, each.difference, signed=True), span, order=each.difference)

    rows = [
        [
            model_cell(model),
            value_cell(board, key, board.value(model, key)),
            change(summary.models[model].last),
            change(summary.models[model].pinned),
        ]
        for model in board.order
    ]
    header = [
        words("Model"),
        Cell(metric_label(board, key)),
        Cell("Since the last run"),
        Cell(f"Since the pinned run ({summary.pinned})"),
    ]
    caption = (
        f"Small figures are {level(board.confidence)} intervals for the test set. The gate also allows for "
        "run-to-run noise."
    )
    blocks: list[Block] = [Panels([_chart(board, summary, runs)]), TableBlock(header, rows, caption, "dense")]
    return Section("Trend", blocks)


def _chart(board: Leaderboard, summary: Trend, runs: Sequence[Run]) -> Chart:
    key, lines, marks = summary.metric, [], []
    for model in board.drawn:
        having = [run for run in runs if run.value(model, key) is not None]
        values = [run.results.models[model].metrics[key] for run in having]
        x = np.array([run.number for run in having], dtype=float)
        y, low, high = (
            np.array([getattr(value, end) for value in values], dtype=float) for end in ("value", "low", "high")
        )
        lines += [Line(x, y, model, band=(low, high))] if having else []
        for run, height in zip(having, y.tolist(), strict=True):
            if run.failures(model) or run.number == summary.pinned:
                marks.append(Mark(run.number, height, model, "cross" if run.failures(model) else "star"))
    heights = np.concatenate([[0.0] * (not lines), *(each for line in lines for each in (line.y, *(line.band or ())))])
    bottom, top = float(np.nanmin(heights)), float(np.nanmax(heights))
    limits = bottom - 0.05 * (top - bottom), top + 0.05 * (top - bottom)
    changed = [after.number - 0.5 for before, after in pairwise(runs) if before.test_set != after.test_set]
    days = " to ".join(dict.fromkeys(run.results.provenance.time[:10] for run in (runs[0], runs[-1])))
    shapes = {mark.shape for mark in marks}
    keys = [Key(text, None, shape) for text, shape in _MARKS if shape in shapes]
    return Chart(
        "trend",
        f"Each run, {days}, with its interval shaded." + when(changed, " An upright line marks a change of test set."),
        "Run",
        board.metrics[key].label,
        lines,
        marks,
        guides=[Guide((place, limits[0]), (place, limits[1])) for place in changed],
        legend=[*model_keys(line.model for line in lines if line.model), *keys],
        x_limits=(runs[0].number, runs[-1].number),
        y_limits=limits,
        whole_x=True,
        size="full",
    )
