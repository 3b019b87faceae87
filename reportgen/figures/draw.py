"""Drawing charts. No user's text reaches these axes: names and keys are set as HTML beside them."""

import io
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reportgen.content import Chart, Guide, Limits, Line, Mark
from reportgen.figures.style import GRID, INK, MUTED, NEUTRAL, RULE, Pen
from reportgen.wording import tick

INCHES = {"half": (3.35, 2.8), "low": (3.35, 2.05), "third": (2.2, 1.8), "full": (6.9, 2.4)}
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "star": "*", "cross": "X"}

_LEFT, _BOTTOM, _RIGHT, _TOP = 0.47, 0.39, 0.09, 0.06
_SETTINGS = {
    "font.size": 7.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": RULE,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 0,
    "ytick.major.pad": 0,
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
}


@contextmanager
def house_style() -> Iterator[None]:
    """Our settings over matplotlib's defaults, whatever a matplotlibrc says."""
    with matplotlib.style.context(["default", _SETTINGS]):
        yield


def draw(chart: Chart, pens: Mapping[str, Pen]) -> Figure:
    """Call within `house_style`. Margins are fixed, since working them out would double the time."""
    width, height = INCHES[chart.size]
    figure = Figure((width, height))
    axes = figure.add_axes(
        (_LEFT / width, _BOTTOM / height, 1 - (_LEFT + _RIGHT) / width, 1 - (_BOTTOM + _TOP) / height)
    )
    for line in reversed(chart.lines) if not any(line.filled for line in chart.lines) else chart.lines:
        _line(axes, line, pens.get(line.model or "", NEUTRAL))
    for mark in chart.marks:
        _mark(axes, mark, pens.get(mark.model or "", NEUTRAL))
    axes.set_xlim(_padded(chart.x_limits or axes.get_xlim()))
    axes.set_ylim(_padded(chart.y_limits or axes.get_ylim()))
    for guide in chart.guides:
        _guide(axes, guide)
    for axis, inches in ((axes.xaxis, width), (axes.yaxis, height)):
        low, high = axis.get_view_interval()
        locator = MaxNLocator(
            5 if inches > 2.5 else 4 if axis is axes.yaxis or high <= 1.1 else 3, steps=[1, 2, 2.5, 5, 10]
        )
        ticks = [float(place) for place in locator.tick_values(*_unpadded(low, high)) if low <= place <= high]
        axis.set_ticks(ticks, tick(ticks))
    axes.set_xlabel(chart.x_label)
    axes.set_ylabel(chart.y_label)
    axes.xaxis.set_label_coords(0.5, -0.22 / (height - _BOTTOM - _TOP))
    axes.yaxis.set_label_coords(-0.34 / (width - _LEFT - _RIGHT), 0.5)
    axes.set_title("", y=1)
    return figure


def _padded(limits: Limits) -> Limits:
    """A little room, so that a curve along an edge stays visible."""
    low, high = (max(min(float(end), 1e300), -1e300) for end in limits)
    room = (high - low) * 0.015 if high - low > 1e-12 * abs(high) + 1e-280 else 0.5 + abs(high) * 1e-6
    return low - room, high + room


def _unpadded(low: float, high: float) -> Limits:
    room = (high - low) * 0.015
    return low + room, high - room


def _line(axes: Axes, line: Line, pen: Pen) -> None:
    if line.filled:
        axes.fill_between(line.x, line.y, step=line.steps, color=pen.colour, alpha=0.45, linewidth=0)
    axes.plot(
        line.x,
        line.y,
        color=pen.colour,
        linewidth=0.7 if line.filled else 1.3,
        linestyle="-" if line.filled or not pen.dashes else (0, pen.dashes),
        drawstyle=f"steps-{line.steps}" if line.steps else "default",
        marker="o" if len(line.x) == 1 else "",
        markersize=3,
    )


def _mark(axes: Axes, mark: Mark, pen: Pen) -> None:
    if mark.span:
        axes.plot([mark.x, mark.x], mark.span, color=pen.colour, linewidth=0.7, alpha=0.6)
    size = 3.6 if mark.span else {"star": 9.5, "diamond": 4.8, "square": 5.2}.get(mark.shape, 6.2)
    axes.plot(
        mark.x,
        mark.y,
        MARKERS[mark.shape],
        color=pen.colour,
        markersize=size,
        markeredgecolor="white",
        markeredgewidth=0.5,
        clip_on=False,
        zorder=3,
    )


def _guide(axes: Axes, guide: Guide) -> None:
    (x0, y0), (x1, y1) = guide.start, guide.end
    axes.plot([x0, x1], [y0, y1], color=RULE, linewidth=0.7, zorder=1.8, scalex=False, scaley=False)
    if guide.label:
        (left, bottom), (right, top) = axes.transData.transform([guide.start, guide.end])
        below = y0 != y1 or axes.transLimits.transform(guide.start)[1] > 0.85
        axes.annotate(
            guide.label,
            (x0 + guide.along * (x1 - x0), y0 + guide.along * (y1 - y0)),
            (0, -3 if below else 1.5),
            textcoords="offset points",
            color=MUTED,
            fontsize=7,
            rotation=math.degrees(math.atan2(top - bottom, right - left)),
            rotation_mode="anchor",
            verticalalignment="top" if below else "bottom",
        )


def as_svg(chart: Chart, pens: Mapping[str, Pen]) -> str:
    text = io.StringIO()
    with house_style():
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        draw(chart, pens).savefig(text, format="svg", metadata=metadata, transparent=True)
    # A hundredth of a point is finer than any printer, and the rest is a third of the file.
    svg = re.sub(r"(?m)(\b[ML] -?\d+\.\d\d)\d*( -?\d+\.\d\d)\d* $", r"\1\2", text.getvalue())
    return re.sub(r"\s*\n\s*", " ", svg[svg.index("<svg") :])
