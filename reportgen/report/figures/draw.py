"""Drawing charts. No user's text reaches these axes: names and keys are set as HTML beside them."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from threading import RLock
from typing import cast

import matplotlib.style
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import LineStyleType

from reportgen.arrays import Limits
from reportgen.content import Chart, Cloud, Guide, Line, Mark, Picture
from reportgen.report.figures.style import GRID, INCHES, INK, MUTED, NEUTRAL, RULE, Pen
from reportgen.wording import tick

MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "star": "*", "cross": "X", "dot": "o"}

_LABEL, _DIGIT, _BOTTOM, _RIGHT, _TOP = 0.23, 0.06, 0.36, 0.1, 0.06
_DATED_DIGITS = 6
_STYLING = RLock()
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
    "path.simplify_threshold": 0.25,
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
}


@contextmanager
def house_style() -> Iterator[None]:
    """Our settings over matplotlib's defaults, whatever a matplotlibrc says. They are global, so threads take turns."""
    with _STYLING, matplotlib.style.context(["default", _SETTINGS]):
        yield


def draw(chart: Chart, pens: Mapping[str, Pen], axes: Axes, inches: Limits | None = None) -> Figure:
    """Call within `house_style`, on the only axes of a figure. Working out the margins would double the time."""
    figure, (width, height) = cast(Figure, axes.figure), inches or INCHES[chart.size]
    figure.set_size_inches(width, height)
    if chart.picture:
        _picture(axes, chart.picture)
        return figure
    # Lines come best first, and the best belongs on top. Filled ones come in the order to paint them.
    for line in chart.lines if any(line.filled for line in chart.lines) else reversed(chart.lines):
        _line(axes, line, pens.get(line.model or "", NEUTRAL))
    if chart.cloud:
        _cloud(axes, chart.cloud, pens.get(chart.model or "", NEUTRAL))
    for model, shape in dict.fromkeys((mark.model, mark.shape) for mark in chart.marks):
        alike = [mark for mark in chart.marks if (mark.model, mark.shape) == (model, shape)]
        _marks(axes, alike, pens.get(model or "", NEUTRAL))
    x_limits, y_limits = _spread(chart.x_limits or axes.get_xlim()), _spread(chart.y_limits or axes.get_ylim())
    x_ticks, y_ticks = (
        _ticks(x_limits, width, whole=chart.whole_x),
        _ticks(y_limits, height * (1 + (chart.size == "wide"))),
    )
    axes.set_xticks(*(_dates(x_limits) if chart.dated else (x_ticks, tick(x_ticks))))
    axes.set_yticks(y_ticks, tick(y_ticks))
    axes.set(xlim=_padded(x_limits), ylim=_padded(y_limits), xlabel=chart.x_label, ylabel=chart.y_label)
    left = _LABEL + _DIGIT * max([_DATED_DIGITS if chart.dated else 3, *map(len, tick(y_ticks))])
    bottom, right = (_BOTTOM / 2, 3 * _RIGHT) if chart.dated else (_BOTTOM, _RIGHT)
    inner_width, inner_height = width - left - right, height - bottom - _TOP
    axes.set_position((left / width, bottom / height, inner_width / width, inner_height / height))
    axes.xaxis.set_label_coords(0.5, -0.2 / inner_height)
    axes.yaxis.set_label_coords(
        (0.13 - left) / inner_width, (height / 2 - bottom) / inner_height if chart.size == "strip" else 0.5
    )
    axes.set_title("", y=1)  # With no height given, matplotlib measures every tick to place it.
    for guide in chart.guides:
        _guide(axes, guide)
    return figure


def _spread(limits: Limits) -> Limits:
    """Limits that can be drawn: apart, and far from overflow."""
    low, high = (max(min(float(end), 1e300), -1e300) for end in limits)
    room = 0 if high - low > 1e-12 * abs(high) + 1e-280 else 0.5 + abs(high) * 1e-6
    return low - room, high + room


def _padded(limits: Limits) -> Limits:
    """A little room, so that a curve along an edge stays visible."""
    low, high = limits
    return low - (high - low) * 0.015, high + (high - low) * 0.015


def _ticks(limits: Limits, inches: float, *, whole: bool = False) -> list[float]:
    gaps = 10 if inches > 5 else 5 if inches > 1.75 else 2
    low, high = _padded(limits)
    while True:
        places = MaxNLocator(gaps, steps=[1, 2, 5, 10], integer=whole).tick_values(*limits)
        ticks = [float(place) for place in places if low <= place <= high]
        if gaps == 1 or _DIGIT * sum(len(label) + 1 for label in tick(ticks)) < inches - 0.5:
            return ticks
        gaps -= 1


def _dates(limits: Limits) -> tuple[list[int], list[str]]:
    """Up to eight days, counted back from the last in days or whole weeks."""
    first, last = math.ceil(limits[0]), math.floor(limits[1])
    step = math.ceil((last - first + 1) / 8)
    places = list(range(last, first - 1, -(7 * math.ceil(step / 7) if step > 4 else step)))[::-1]
    form = "%b %Y" if last - first > 330 else "%b"
    return places, [f"{day.day} {day:{form}}" for day in map(date.fromordinal, places)]


def line_style(pen: Pen) -> LineStyleType:
    return (0, pen.dashes) if pen.dashes else "-"


def _line(axes: Axes, line: Line, pen: Pen) -> None:
    if line.band:
        axes.fill_between(line.x, *line.band, color=pen.colour, alpha=0.12, linewidth=0)
    if line.filled:
        axes.fill_between(line.x, line.y, step=line.steps, color=pen.colour, alpha=0.45, linewidth=0)
    axes.plot(
        line.x,
        line.y,
        color=pen.colour,
        linewidth=0.7 if line.filled else 1.3,
        linestyle="-" if line.filled else line_style(pen),
        drawstyle=f"steps-{line.steps}" if line.steps else "default",
        marker="o" if line.dotted or len(line.x) == 1 else "",
        markersize=2 if line.dotted else 3,
    )


def _cloud(axes: Axes, cloud: Cloud, pen: Pen) -> None:
    if cloud.mass is None:
        # Short round-ended strokes make one path, where markers would make an element each.
        x, y = (np.column_stack([values, values, values * np.nan]).ravel() for values in (cloud.x, cloud.y))
        x[1::3] += (np.ptp(cloud.x) or 1) * 1e-3
        axes.plot(x, y, color=pen.colour, alpha=0.6, linewidth=2, solid_capstyle="round", snap=False)
        return
    held = cloud.mass[cloud.mass > 0]
    levels = np.geomspace(max(held.min(), held.max() * 1e-5) / 2, held.max() * 1.001, 7)
    tints = [1 - strength * (1 - np.array(to_rgb(pen.colour))) for strength in np.linspace(0.22, 1, 6)]
    axes.contourf(cloud.x, cloud.y, cloud.mass, levels, colors=tints, zorder=1.6)


def _picture(axes: Axes, picture: Picture) -> None:
    (rows, columns), (low, high) = picture.scores.shape, _spread(picture.limits)
    axes.imshow(picture.scores, colormaps["viridis"].resampled(16), vmin=low, vmax=high, interpolation="none")
    outlined = np.pad(picture.mask, 1).astype(float)
    axes.contour(np.arange(-1, columns + 1), np.arange(-1, rows + 1), outlined, [0.5], colors="white", linewidths=0.6)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), anchor="W")
    axes.set_axis_off()


def _marks(axes: Axes, marks: list[Mark], pen: Pen) -> None:
    """Marks of one model and shape."""
    if spans := [(mark.x, *mark.span) for mark in marks if mark.span]:
        x = [place for at, _, _ in spans for place in (at, at, np.nan)]
        axes.plot(x, [end for _, *ends in spans for end in (*ends, np.nan)], color=pen.colour, linewidth=0.7, alpha=0.6)
    axes.plot(
        [mark.x for mark in marks],
        [mark.y for mark in marks],
        MARKERS[marks[0].shape],
        color=pen.colour,
        markersize={"star": 9.5, "cross": 7.5, "diamond": 4.8, "square": 5.2, "dot": 3.6}.get(marks[0].shape, 6.2),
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
            (3 * (y0 != y1), -3.5 if below else 1.5),
            textcoords="offset points",
            color=MUTED,
            fontsize=7,
            rotation=math.degrees(math.atan2(top - bottom, right - left)),
            rotation_mode="anchor",
            verticalalignment="top" if below else "bottom",
        )
