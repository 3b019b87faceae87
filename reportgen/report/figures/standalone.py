"""Figures that stand alone, each with its own legend, for papers and notebooks."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from reportgen.content import BarColumn, Chart, Forest, Guide, Intervals, Key, Line, Mark, Ranks, TableBlock
from reportgen.report.figures.draw import MARKERS, draw, house_style, line_style
from reportgen.report.figures.fitting import extent, fit, wrapped
from reportgen.report.figures.style import INK, NEUTRAL, Pen
from reportgen.wording import number, when

_DPI, _SCREEN_DPI = 300, 180
_LINE, _DIGIT = 0.115, 0.0089
"""In inches: a line of a label, and a digit's width for each point of its font's size."""
_SMALLEST_FONT = 5
_FOR_PRINT: dict[Any, Any] = {"text.hinting": "no_hinting"}
"""Unhinted text is equally wide in every kind of file."""
_NAMES_SHARE = 0.38
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f7f9", "#2e5377"])
_OTHER_SCRIPTS = re.compile(
    r"Noto Sans( CJK (SC|JP)| Arabic| Hebrew| Devanagari| Thai| Bengali| Tamil)"
    r"|PingFang SC|Microsoft YaHei|Arial Unicode MS"
)


class ShownFigure(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return save(self, "png", dpi=_SCREEN_DPI)[0]


@cache
def _families() -> list[str]:
    """Users' names may be in any script, and matplotlib only falls back on fonts that it is told of."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *sorted(filter(_OTHER_SCRIPTS.fullmatch, installed))]


@contextmanager
def _new_axes() -> Iterator[Axes]:
    """A missing glyph is reported when the figure is saved."""
    with house_style(), matplotlib.rc_context(_FOR_PRINT | {"font.family": _families()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")
        figure = ShownFigure(dpi=_SCREEN_DPI)
        FigureCanvasAgg(figure)  # With none, each text that is measured makes and keeps a bitmap of the whole figure.
        yield figure.add_axes((0, 0, 1, 1))


def standalone(chart: Chart, shared_legend: Sequence[Key], pens: Mapping[str, Pen], width: float) -> Figure:
    height = 1.2 if chart.size == "strip" else min(0.5 + 0.62 * width, 0.35 * width + 1.6)
    with _new_axes() as axes:
        draw(chart, pens, axes, (width, height))
        rows, columns = chart.picture.scores.shape if chart.picture else (0, 1)
        entries = _entries([*shared_legend, *chart.legend], pens)
        return fit(axes, chart.model or chart.heading, entries, min(rows / columns, 2))


def standalone_bars(chart: Intervals, column: BarColumn, pens: Mapping[str, Pen], width: float) -> Figure:
    """One metric of a chart of intervals."""
    models = [key.model for key in chart.legend] or [column.rows[0][0].model]
    step, limits = 0.8 / len(models), (0.5 - len(chart.names), 0.5)
    placed = [
        (bar, bar.value, 0.4 - place - step * (models.index(bar.model) + 0.5))
        for place, row in enumerate(column.rows)
        for bar in row
        if bar.value is not None
    ]
    guides = [] if column.line is None else [Guide((column.line, limits[0]), (column.line, limits[1]))]
    ends = column.ticks[0], column.ticks[-1]
    label = column.label if chart.legend else f"{chart.title}: {column.label}"
    frame = Chart(column.name, "", label, "", guides=guides, x_limits=ends, y_limits=limits)
    with _new_axes() as axes:
        _draw_rows(frame, [cell.text for cell in chart.names], pens, axes, width, 0.08 + 0.06 * len(models))
        for bar, value, y in placed:
            colour = pens.get(bar.model, NEUTRAL).colour
            axes.plot(bar.span or [], [y, y] if bar.span else [], color=colour, linewidth=1)
            axes.plot(value, y, "o", color=colour, markersize=3.2, markerfacecolor="white" if bar.hollow else colour)
        axes.set_yticks(-0.5 - np.arange(len(chart.names) - 1), minor=True)
        axes.grid(False, axis="y")
        axes.grid(True, "minor", "y")
        return fit(axes, entries=_entries(chart.legend, pens))


def standalone_forest(forest: Forest, pens: Mapping[str, Pen], width: float) -> Figure:
    """A chart like any other, with a row for each model."""
    rows = list(enumerate(forest.rows))
    chart = Chart(
        forest.name,
        "",
        f"{forest.label}\n← {forest.ends[0]}    {forest.ends[1]} →",
        "",
        [Line(np.array(row.span), np.full(2, -place), row.model) for place, row in rows if row.span],
        [Mark(row.value, -place, row.model) for place, row in rows],
        guides=[Guide((0, 0.3 - len(rows)), (0, 0.7))],
        x_limits=forest.limits,
        y_limits=(0.3 - len(rows), 0.7),
    )
    solid = {model: Pen(pen.colour) for model, pen in pens.items()}  # A dash would hide where an interval ends.
    with _new_axes() as axes:
        _draw_rows(chart, [row.model for row in forest.rows], solid, axes, width, 0.24 if len(rows) <= 12 else 0.14)
        return fit(axes)


def standalone_ranks(ranks: Ranks, pens: Mapping[str, Pen], width: float) -> Figure:
    """Every name is on the left, to fit a column. The axis is below, with the cliques' bars just above it."""
    rows, (low, *_, high) = len(ranks.models), ranks.ticks
    heights = 0.5 - rows - 0.4 * np.arange(1, len(ranks.cliques) + 2)
    lines = [
        Line(np.array([low - high, rank, rank]), np.array([-place, -place, heights[-1]]), model)
        for place, (model, rank) in enumerate(ranks.models)
    ]
    label = f"Mean rank (critical difference {number(ranks.difference, 2)})"
    chart = Chart(ranks.name, "", label, "", lines, x_limits=(low, high), y_limits=(heights[-1], 0.5), whole_x=True)
    solid = {model: Pen(pen.colour) for model, pen in pens.items()}
    with _new_axes() as axes:
        _draw_rows(chart, [model for model, _ in ranks.models], solid, axes, width, 0.2)
        for ends, y in zip(ranks.cliques, heights, strict=False):
            axes.plot(ends, [y, y], color=INK, linewidth=2.2)
        axes.grid(False)
        return fit(axes)


def _draw_rows(
    chart: Chart, names: Sequence[str], pens: Mapping[str, Pen], axes: Axes, width: float, least_height: float
) -> None:
    """With a name beside each row, at 0, -1 and so on."""
    labels = wrapped(axes, names, _NAMES_SHARE * width)
    row_height = max(least_height, *(0.03 + _LINE * (1 + label.count("\n")) for label in labels))
    draw(chart, pens, axes, (width, 0.55 + row_height * len(names)))
    axes.set_yticks(-np.arange(len(names)), labels)


def standalone_matrix(table: TableBlock, width: float) -> Figure:
    """A confusion matrix. Where its cells are too small for their counts, a scale says what the shades mean."""
    cells, side = [row[1:] for row in table.rows], len(table.rows)
    with _new_axes() as axes:
        figure = cast(Figure, axes.figure)
        figure.set_size_inches(width, width)
        axes.set_position((0.3, 0.3, 0.6, 0.6))
        mesh = axes.pcolormesh(
            [[cell.heat or 0 for cell in row] for row in cells], cmap=_SHADES, vmin=0, vmax=1, ec="white", lw=0.5
        )
        axes.set(ylim=(side, 0), xlabel="Predicted", ylabel="Truth", frame_on=False)
        axes.grid(False)
        step = 0.55 * width / side  # At least so wide is a cell.
        size, heads = min(7, max(72 * step / 1.1, _SMALLEST_FONT)), [cell.text for cell in table.header[1:]]
        lines = max(int(step / _LINE), 1)
        axes.set_yticks(
            np.arange(side) + 0.5, _names(axes, [row[0].text for row in table.rows], width, lines), size=size
        )
        upright = _DIGIT * size * max(len(word) for head in heads for word in head.split() or [""]) < step
        labels = wrapped(axes, heads, step) if upright else _names(axes, heads, width, lines)
        axes.set_xticks(np.arange(side) + 0.5, labels, rotation=0 if upright else 90, size=size)
        shape = 0.6 if side <= 3 else 1
        fit(axes, table.model or "", shape=shape)
        longest = max(len(cell.text) for row in cells for cell in row)
        size = min(8, extent(axes).width / side / (_DIGIT * (longest + 0.3)))
        if size < _SMALLEST_FONT:
            scale = figure.colorbar(mesh, axes.inset_axes((1.03, 0, 0.03, 1)), format=PercentFormatter(1))
            scale.ax.set(frame_on=False)
            axes.set_xlabel("Predicted (share of the true class)")
            return fit(axes, table.model or "", shape=shape)
        for y, row in enumerate(cells):
            for x, cell in enumerate(row):
                colour, text = "white" if (cell.heat or 0) > 0.6 else INK, f"{cell.text}\n{cell.small}".strip()
                axes.text(x + 0.5, y + 0.5, text, color=colour, size=size, ha="center", va="center_baseline")
        return figure


def _names(axes: Axes, names: Sequence[str], width: float, most_lines: int) -> list[str]:
    """Cut short where they would run into the next."""
    split = [name.split("\n") for name in wrapped(axes, names, 0.3 * width)]
    return ["\n".join(lines[:most_lines]) + when(lines[most_lines:], "…") for lines in split]


def _entries(keys: Sequence[Key], pens: Mapping[str, Pen]) -> list[tuple[Artist, str]]:
    return [(_handle(key, pens.get(key.model or "", NEUTRAL)), key.text) for key in keys]


def _handle(key: Key, pen: Pen) -> Artist:
    if key.shape == "area":
        return Line2D([], [], color=pen.colour, linewidth=5, alpha=0.5)
    if key.shape == "line":
        return Line2D([], [], color=pen.colour, linewidth=1.3, linestyle=line_style(pen))
    return Line2D([], [], color=pen.colour, linestyle="", marker=MARKERS[key.shape], markersize=5)


def save(figure: Figure, kind: str, creator: str = "reportgen", dpi: int = _DPI) -> tuple[bytes, set[str]]:
    """An SVG or PNG file of the figure's own size, and the characters that no font has."""
    content = io.BytesIO()
    metadata = {
        "svg": {"Creator": creator, "Date": None},
        "png": {"Software": creator},
    }[kind]
    with _saving() as missing:
        figure.savefig(content, format=kind, dpi=dpi, metadata=metadata)
    return content.getvalue(), missing


def save_pdfs(figures: Sequence[Figure], creators: Sequence[str]) -> tuple[list[bytes], set[str]]:
    """A file for each, cut from one document. Trimming a font for a file takes longer than drawing its figure."""
    import pikepdf
    from matplotlib.backends.backend_pdf import PdfPages

    if not figures:
        return [], set()
    together, files = io.BytesIO(), []
    with _saving() as missing, PdfPages(together) as pages:
        for figure in figures:
            pages.savefig(figure, dpi=_DPI)
    with pikepdf.open(together) as whole:
        for page, creator in zip(whole.pages, creators, strict=True):
            page.remove_unreferenced_resources()  # The pages share one list, which holds the others' pictures too.
            with pikepdf.new() as single:
                single.pages.append(page)
                single.docinfo["/Creator"] = creator
                single.save(content := io.BytesIO(), min_version=whole.pdf_version, deterministic_id=True)
            files.append(content.getvalue())
    return files, missing


@contextmanager
def _saving() -> Iterator[set[str]]:
    """On leaving, the set holds the characters that no font has."""
    missing: set[str] = set()
    with house_style(), matplotlib.rc_context(_FOR_PRINT), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield missing
    codes = (re.match(r"Glyph (\d+)", str(warning.message)) for warning in caught)
    missing.update(chr(int(code[1])) for code in codes if code)
