"""Drawing charts. No user's text reaches these axes: names and keys are set as HTML beside them."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from threading import RLock
from typing import cast

import matplotlib.style
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cbook import pts_to_poststep, pts_to_prestep
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.typing import LineStyleType

from reportgen.arrays import Floats, Limits
from reportgen.content import Chart, Cloud, Guide, Line, Mark, Picture
from reportgen.report.figures.style import GRID, INCHES, INK, MUTED, NEUTRAL, RULE, Pen
from reportgen.wording import power_of_ten, tick

MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "star": "*", "cross": "X", "dot": "o"}

_LABEL, _DIGIT, _BOTTOM, _RIGHT, _TOP = 0.23, 0.06, 0.36, 0.1, 0.06
_DATED_DIGITS = 6
_BAND_STEP = 0.025
"""Of a band's width or height."""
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
    "path.simplify_threshold": 0.4,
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
    chart = _on_scales(axes, chart)
    # Lines come best first, and the best belongs on top. Filled ones come in the order to paint them.
    for line in chart.lines if any(line.filled for line in chart.lines) else reversed(chart.lines):
        _band(axes, line, pens.get(line.model or "", NEUTRAL), chart)
        _line(axes, line, pens.get(line.model or "", NEUTRAL))
    if chart.cloud:
        _cloud(axes, chart.cloud, pens.get(chart.model or "", NEUTRAL))
    for model, shape in dict.fromkeys((mark.model, mark.shape) for mark in chart.marks):
        alike = [mark for mark in chart.marks if (mark.model, mark.shape) == (model, shape)]
        _marks(axes, alike, pens.get(model or "", NEUTRAL))
    x_limits, y_limits = _spread(chart.x_limits or axes.get_xlim()), _spread(chart.y_limits or axes.get_ylim())
    tall = height * (1 + (chart.size == "wide"))
    x_ticks = _decades(x_limits, width - 0.5) if chart.log_x else _ticks(x_limits, width, whole=chart.whole_x)
    y_ticks, y_labels = _decades(y_limits, 1.5 * tall) if chart.log_y else _ticks(y_limits, tall)
    axes.set_xticks(*(_dates(x_limits) if chart.dated else x_ticks))
    axes.set_yticks(y_ticks, y_labels)
    axes.set(xlim=_padded(x_limits, log=chart.log_x), ylim=_padded(y_limits, log=chart.log_y))
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    left = _LABEL + _DIGIT * max([_DATED_DIGITS if chart.dated else 3, *map(len, y_labels)])
    bottom, right = (_BOTTOM / 2, 3 * _RIGHT) if chart.dated else (_BOTTOM, _RIGHT)
    inner_width, inner_height = width - left - right, height - bottom - _TOP
    axes.set_position((left / width, bottom / height, inner_width / width, inner_height / height))
    axes.xaxis.set_label_coords(0.5, -0.2 / inner_height)
    axes.yaxis.set_label_coords(
        (0.13 - left) / inner_width, (height / 2 - bottom) / inner_height if chart.size == "strip" else 0.5
    )
    axes.set_title("", y=1)  # With no height given, matplotlib measures every tick to place it.
    for guide in chart.guides:
        _guide(axes, guide, bent=chart.log_x != chart.log_y)
    return figure


def _on_scales(axes: Axes, chart: Chart) -> Chart:
    """Sets the axes' scales, and moves what lies below a logarithmic one to its edge."""
    for axis, log, set_scale in (
        (axes.xaxis, chart.log_x, axes.set_xscale),
        (axes.yaxis, chart.log_y, axes.set_yscale),
    ):
        if log != (axis.get_scale() == "log"):
            set_scale("log" if log else "linear")
            axis.set_minor_locator(NullLocator())
    if not (chart.log_x or chart.log_y):
        return chart
    left = chart.x_limits[0] if chart.log_x and chart.x_limits else -math.inf
    low = chart.y_limits[0] if chart.log_y and chart.y_limits else -math.inf

    def point(x: float, y: float) -> Limits:
        return max(x, left), max(y, low)

    def line(own: Line) -> Line:
        band = own.band and (own.band[0].clip(min=low), own.band[1].clip(min=low))
        return replace(own, x=own.x.clip(min=left), y=own.y.clip(min=low), band=band)

    def mark(own: Mark) -> Mark:
        span = own.span and (max(own.span[0], low), max(own.span[1], low))
        return replace(own, x=max(own.x, left), y=max(own.y, low), span=span)

    guides = [replace(own, start=point(*own.start), end=point(*own.end)) for own in chart.guides]
    return replace(chart, lines=list(map(line, chart.lines)), marks=list(map(mark, chart.marks)), guides=guides)


def _spread(limits: Limits) -> Limits:
    """Limits that can be drawn: apart, and far from overflow."""
    low, high = (max(min(float(end), 1e300), -1e300) for end in limits)
    room = 0 if high - low > 1e-12 * abs(high) + 1e-280 else 0.5 + abs(high) * 1e-6
    return low - room, high + room


def _padded(limits: Limits, *, log: bool = False) -> Limits:
    """A little room, so that a curve along an edge stays visible."""
    low, high = limits
    if log:
        return low / (high / low) ** 0.015, high * (high / low) ** 0.015
    return low - (high - low) * 0.015, high + (high - low) * 0.015


def _ticks(limits: Limits, inches: float, *, whole: bool = False) -> tuple[list[float], list[str]]:
    gaps = 10 if inches > 5 else 5 if inches > 1.75 else 2
    low, high = _padded(limits)
    while True:
        places = MaxNLocator(gaps, steps=[1, 2, 5, 10], integer=whole).tick_values(*limits)
        ticks = [float(place) for place in places if low <= place <= high]
        if gaps == 1 or _DIGIT * sum(len(label) + 1 for label in tick(ticks)) < inches - 0.5:
            return ticks, tick(ticks)
        gaps -= 1


def _decades(limits: Limits, inches: float) -> tuple[list[float], list[str]]:
    """Powers of ten, counted down from the highest. A wide axis with few of them has their halves and fifths too."""
    first, last = math.ceil(math.log10(limits[0]) - 1e-9), math.floor(math.log10(limits[1]) + 1e-9)
    powers = range(last, first - 1, -max(math.ceil((last - first) * 0.36 / inches), 1))[::-1]
    ticks = {10.0**power: power_of_ten(power) for power in powers}
    if inches > 1.5 * (last - first + 1) and first >= -3:
        between = (times * 10.0**power for power in powers for times in (2, 5))
        ticks |= {place: f"{place:g}" for place in between if place <= limits[1]}
    return sorted(ticks), [ticks[place] for place in sorted(ticks)]


def _dates(limits: Limits) -> tuple[list[int], list[str]]:
    """Up to eight days, counted back from the last in days or whole weeks."""
    first, last = math.ceil(limits[0]), math.floor(limits[1])
    step = math.ceil((last - first + 1) / 8)
    places = list(range(last, first - 1, -(7 * math.ceil(step / 7) if step > 4 else step)))[::-1]
    form = "%b %Y" if last - first > 330 else "%b"
    return places, [f"{day.day} {day:{form}}" for day in map(date.fromordinal, places)]


def line_style(pen: Pen) -> LineStyleType:
    return (0, pen.dashes) if pen.dashes else "-"


def _band(axes: Axes, line: Line, pen: Pen, chart: Chart) -> None:
    if not line.band:
        return
    outline = _stepped(line, *line.band)
    known = np.isfinite(outline).all(axis=0)
    for start, end in np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2):
        x, low, high = _simplified(outline[:, start:end], log_x=chart.log_x)
        _area(axes, np.append(x, x[::-1]), np.append(high, low[::-1]), pen, 0.12)


def _simplified(outline: Floats, *, log_x: bool) -> Floats:
    """Matplotlib simplifies lines but not areas. This keeps points at even distances, and both ends of each leap."""
    shown = np.array([np.log(outline[0]) if log_x else outline[0], *outline[1:]])
    moves = np.abs(np.diff(shown) / np.ptp(shown, axis=1, keepdims=True).clip(min=1e-300)).max(axis=0)
    moves /= _BAND_STEP
    passed = np.diff(np.cumsum(moves).astype(int), prepend=0) > 0
    return outline[:, np.append(True, passed) | np.append(moves > 1, True)]


def _stepped(line: Line, *heights: Floats) -> Floats:
    """Rows of x and of each height, with a column for each corner."""
    if line.steps is None:
        return np.array([line.x, *heights])
    return np.array((pts_to_prestep if line.steps == "pre" else pts_to_poststep)(line.x, *heights))


def _area(axes: Axes, x: Floats, y: Floats, pen: Pen, alpha: float) -> None:
    """It is several times quicker than `fill_between` or `fill`, to draw and to print."""
    corners = np.column_stack([x, y])
    axes.add_artist(Polygon(corners, color=pen.colour, alpha=alpha, linewidth=0, snap=False))
    axes.update_datalim(corners)


def _line(axes: Axes, line: Line, pen: Pen) -> None:
    if line.filled:
        x, y = _stepped(line, line.y)
        _area(axes, np.append(x, x[[-1, 0]]), np.append(y, [0, 0]), pen, 0.45)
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


def _guide(axes: Axes, guide: Guide, *, bent: bool) -> None:
    """With one logarithmic axis, a slanting line is `bent` into a curve."""
    (x0, y0), (x1, y1) = guide.start, guide.end
    points = np.array([guide.start, guide.end], dtype=float)
    if bent and x0 != x1 and y0 != y1:
        side = int(axes.get_yscale() == "log")
        even = np.geomspace(points[0, side], points[1, side], 60)
        points = points[0] + np.outer((even - even[0]) / (even[-1] - even[0]), points[1] - points[0])
    axes.plot(*points.T, color=RULE, linewidth=0.7, zorder=1.8, scalex=False, scaley=False)
    if not guide.label:
        return
    places = np.array([guide.along, guide.along + 0.01]) * (len(points) - 1)
    start, ahead = np.column_stack([np.interp(places, np.arange(len(points)), values) for values in points.T])
    across, up = np.diff(axes.transData.transform([start, ahead]), axis=0)[0]
    upright, high = x0 == x1, axes.transLimits.transform(axes.transScale.transform(start))[1] > 0.85
    below = high or (y0 != y1 and not upright)
    axes.annotate(
        guide.label,
        tuple(start),
        (-3 if upright else 3 * (y0 != y1), -3.5 if below else 1.5),
        textcoords="offset points",
        color=MUTED,
        fontsize=7,
        rotation=0 if upright else math.degrees(math.atan2(up, across)),
        rotation_mode="anchor",
        horizontalalignment="right" if upright else "left",
        verticalalignment="top" if below else "bottom",
    )
