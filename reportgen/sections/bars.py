"""Charts of intervals, with slices or classes down the side."""

import math
from collections.abc import Sequence
from statistics import median

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Bar, BarColumn, Block, Cell, Intervals, Key
from reportgen.sections.cells import even_batches
from reportgen.wording import tick, when

MOST_NUMBERED = 4
"""With more models, bars are packed too close for each to have its figure."""
_MOST_COLUMNS = 6
_LONG_FIGURE = 7
"""Characters. Figures that are longer leave too little room for so many columns."""


def _ticks(bars: Sequence[Bar], line: float | None) -> list[float]:
    """Round numbers that hold every value. The long bar of a tiny slice is cut short, so as not to squash the rest."""
    values = [value for value in (line, *(bar.value for bar in bars)) if value is not None] or [0.0]
    spans = [bar.span for bar in bars if bar.span]
    room = 1.5 * median([high - low for low, high in spans] or [0.0])
    ends = [*values, *(end for span in spans for end in span)]
    low, high = max(min(ends), min(values) - room, -1e300), min(max(ends), max(values) + room, 1e300)
    width = max(high - low, 1e-6 * abs(high), 1e-280) if high > low else abs(high) / 10 or 1.0
    unit = 10.0 ** math.floor(math.log10(width / 6))
    step = next(unit * size for size in (1, 2, 5, 10, 20) if width <= 6 * unit * size)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    return [float(f"{place * step:.12g}") for place in range(first, last + 1)]


def bar_column(
    board: Leaderboard, key: str, name: str, label: str, rows: list[list[Bar]], line: float | None = None
) -> BarColumn:
    ticks = _ticks([bar for row in rows for bar in row], line)
    labels = [f"{text}%" for text in tick([100 * own for own in ticks])] if board.metrics[key].percent else tick(ticks)
    return BarColumn(name, label, ticks, labels, rows, line)


def intervals(
    title: str, names: Sequence[Cell], columns: Sequence[BarColumn], models: Sequence[str], caption: str
) -> list[Block]:
    """One chart, or with many metrics several of even width."""
    bars = [bar for column in columns for row in column.rows for bar in row]
    if not bars:
        return []
    present = {bar.model for bar in bars}
    legend = [Key(model, model, "circle") for model in models if model in present]
    most = _MOST_COLUMNS if max(len(bar.cell.text) for bar in bars) <= _LONG_FIGURE else _MOST_COLUMNS - 2
    batches = even_batches(columns, most)
    return [
        Intervals(
            f"{title}, continued" if place else title,
            names,
            batch,
            legend,
            when(batch is batches[-1], caption),
            numbered=len(legend) <= MOST_NUMBERED,
        )
        for place, batch in enumerate(batches)
    ]
