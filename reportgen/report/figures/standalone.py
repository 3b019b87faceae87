"""Figures that stand alone, each with its own legend, for papers and notebooks."""

import io
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from functools import cache

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reportgen.content import BarColumn, Chart, Forest, Guide, Intervals, Key, Line, Mark
from reportgen.report.figures.draw import MARKERS, draw, house_style, line_style
from reportgen.report.figures.style import NEUTRAL, Pen
from reportgen.wording import printable

_DPI = 300
_OTHER_SCRIPTS = re.compile(
    r"Noto Sans( CJK (SC|JP)| Arabic| Hebrew| Devanagari| Thai| Bengali| Tamil)"
    r"|PingFang SC|Microsoft YaHei|Arial Unicode MS"
)


class ShownFigure(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return save(self, "png", dpi=150)[0]


@cache
def _families() -> list[str]:
    """Users' names may be in any script, and matplotlib only falls back on fonts that it is told of."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *sorted(filter(_OTHER_SCRIPTS.fullmatch, installed))]


def _wrapped(text: str, width: int = 34) -> str:
    return textwrap.fill(printable(text).replace("\u2068", "").replace("\u2069", ""), width)


def standalone(item: Chart | Forest, shared_legend: Sequence[Key], pens: Mapping[str, Pen]) -> Figure:
    with house_style(), matplotlib.rc_context({"font.family": _families()}):
        axes = ShownFigure().add_axes((0, 0, 1, 1))
        if isinstance(item, Forest):
            return _forest(item, pens, axes)
        figure, keys = draw(item, pens, axes), [*shared_legend, *item.legend]
        if subject := item.model or item.heading:
            axes.set_title(_wrapped(subject), fontsize=8, y=1)
        _legend(axes, keys, pens)
        return figure


def standalone_bars(chart: Intervals, column: BarColumn, pens: Mapping[str, Pen]) -> Figure:
    """One metric of a chart of intervals."""
    models, names = [key.model for key in chart.legend], [_wrapped(cell.text, 45) for cell in chart.names]
    models = models or [column.rows[0][0].model]
    step, limits = 0.8 / len(models), (0.5 - len(names), 0.5)
    placed = [
        (bar, bar.value, 0.4 - place - step * (models.index(bar.model) + 0.5))
        for place, row in enumerate(column.rows)
        for bar in row
        if bar.value is not None
    ]
    guides = [] if column.line is None else [Guide((column.line, limits[0]), (column.line, limits[1]))]
    ends = column.ticks[0], column.ticks[-1]
    frame = Chart(column.name, "", _wrapped(column.label, 55), "", guides=guides, x_limits=ends, y_limits=limits)
    row_height = max(0.1 + 0.07 * len(models), 0.2 + 0.12 * max(name.count("\n") for name in names))
    with house_style(), matplotlib.rc_context({"font.family": _families()}):
        axes = ShownFigure().add_axes((0, 0, 1, 1))
        figure = draw(frame, pens, axes, (3.9, 0.55 + row_height * len(names)))
        for bar, value, y in placed:
            colour = pens.get(bar.model, NEUTRAL).colour
            axes.plot(bar.span or [], [y, y] if bar.span else [], color=colour, linewidth=1)
            axes.plot(value, y, "o", color=colour, markersize=3.2, markerfacecolor="white" if bar.hollow else colour)
        axes.set_yticks(-np.arange(len(names)), names)
        axes.set_yticks(-0.5 - np.arange(len(names) - 1), minor=True)
        axes.grid(False, axis="y")
        axes.grid(True, "minor", "y")
        _legend(axes, chart.legend, pens)
        return figure


def _legend(axes: Axes, keys: Sequence[Key], pens: Mapping[str, Pen]) -> None:
    if keys:
        handles = [_handle(key, pens.get(key.model or "", NEUTRAL)) for key in keys]
        legend = axes.legend(
            handles, ["-"] * len(keys), loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, handlelength=2.6
        )
        # Set afterwards, since matplotlib hides an entry that starts with an underscore.
        for text, key in zip(legend.get_texts(), keys, strict=True):
            text.set_text(_wrapped(key.text))


def _handle(key: Key, pen: Pen) -> Artist:
    if key.shape == "area":
        return Line2D([], [], color=pen.colour, linewidth=5, alpha=0.5)
    if key.shape == "line":
        return Line2D([], [], color=pen.colour, linewidth=1.3, linestyle=line_style(pen))
    return Line2D([], [], color=pen.colour, linestyle="", marker=MARKERS[key.shape], markersize=5)


def _forest(forest: Forest, pens: Mapping[str, Pen], axes: Axes) -> Figure:
    """A chart like any other, with a row for each model."""
    rows, names = list(enumerate(forest.rows)), [_wrapped(row.model, 45) for row in forest.rows]
    chart = Chart(
        forest.name,
        "",
        f"{_wrapped(forest.label, 55)}\n← {forest.ends[0]}    {forest.ends[1]} →",
        "",
        [Line(np.array(row.span), np.full(2, -place), row.model) for place, row in rows if row.span],
        [Mark(row.value, -place, row.model) for place, row in rows],
        guides=[Guide((0, 0.3 - len(rows)), (0, 0.7))],
        x_limits=forest.limits,
        y_limits=(0.3 - len(rows), 0.7),
    )
    row_height = 0.26 + 0.12 * max(name.count("\n") for name in names)
    figure = draw(chart, pens, axes, (3.9, 0.55 + row_height * len(rows)))
    axes.set_yticks(-np.arange(len(rows)), names)
    return figure


def save(figure: Figure, kind: str, creator: str = "reportgen", dpi: int = _DPI) -> tuple[bytes, set[str]]:
    """An SVG or PNG file, and the characters that no font has."""
    content = io.BytesIO()
    metadata = {"Creator": creator, "Date": None} if kind == "svg" else {"Software": creator}
    with house_style(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(content, format=kind, dpi=dpi, bbox_inches="tight", pad_inches=0.05, metadata=metadata)
    codes = (re.match(r"Glyph (\d+)", str(warning.message)) for warning in caught)
    return content.getvalue(), {chr(int(code[1])) for code in codes if code}
