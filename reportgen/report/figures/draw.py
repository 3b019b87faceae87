"""Drawing charts. No user's text reaches these axes: names and keys are set as HTML beside them."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import RLock
from typing import cast

import matplotlib.style
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import NullLocator
from matplotlib.typing import LineStyleType

from reportgen.arrays import Floats, Limits
from reportgen.content import Chart, Cloud, Guide, Line, Mark, Picture
from reportgen.report.figures.axes import DIGIT, axes_of, label_digits, spread
from reportgen.report.figures.shapes import (
    band_outlines,
    density_levels,
    filled_outline,
    guide_points,
    label_place,
    painting_order,
    within_scales,
)
from reportgen.report.figures.style import GRID, INCHES, INK, MUTED, NEUTRAL, RULE, Pen

MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "star": "*", "cross": "X", "dot": "o"}

_LABEL, _BOTTOM, _RIGHT, _TOP = 0.23, 0.36, 0.1, 0.06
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
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3 fonts.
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
    _set_scales(axes, chart)
    chart = within_scales(chart)
    for line in painting_order(chart.lines):
        _band(axes, line, pens.get(line.model or "", NEUTRAL), chart)
        _line(axes, line, pens.get(line.model or "", NEUTRAL))
    if chart.cloud:
        _cloud(axes, chart.cloud, pens.get(chart.model or "", NEUTRAL))
    for model, shape in dict.fromkeys((mark.model, mark.shape) for mark in chart.marks):
        alike = [mark for mark in chart.marks if (mark.model, mark.shape) == (model, shape)]
        _marks(axes, alike, pens.get(model or "", NEUTRAL))
    x, y = axes_of(chart, (width, height), axes.get_xlim(), axes.get_ylim())
    axes.set_xticks(x.ticks, x.labels)
    axes.set_yticks(y.ticks, y.labels)
    axes.set(xlim=x.limits, ylim=y.limits)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    left = _LABEL + DIGIT * label_digits(chart, y)
    bottom, right = (_BOTTOM / 2, 3 * _RIGHT) if chart.dated else (_BOTTOM, _RIGHT)
    inner_width, inner_height = width - left - right, height - bottom - _TOP
    axes.set_position((left / width, bottom / height, inner_width / width, inner_height / height))
    axes.xaxis.set_label_coords(0.5, -0.2 / inner_height)
    axes.yaxis.set_label_coords(
        (0.13 - left) / inner_width, (height / 2 - bottom) / inner_height if chart.size == "strip" else 0.5
    )
    axes.set_title("", y=1)  # With no height given, matplotlib measures every tick to place it.
    for guide in chart.guides:
        _guide(axes, guide, chart)
    return figure


def _set_scales(axes: Axes, chart: Chart) -> None:
    for axis, log, set_scale in (
        (axes.xaxis, chart.log_x, axes.set_xscale),
        (axes.yaxis, chart.log_y, axes.set_yscale),
    ):
        if log != (axis.get_scale() == "log"):
            set_scale("log" if log else "linear")
            axis.set_minor_locator(NullLocator())


def line_style(pen: Pen) -> LineStyleType:
    return (0, pen.dashes) if pen.dashes else "-"


def _band(axes: Axes, line: Line, pen: Pen, chart: Chart) -> None:
    for x, y in band_outlines(line, log_x=chart.log_x):
        _area(axes, x, y, pen, 0.12)


def _area(axes: Axes, x: Floats, y: Floats, pen: Pen, alpha: float) -> None:
    """It is several times quicker than `fill_between` or `fill`, to draw and to print."""
    corners = np.column_stack([x, y])
    axes.add_artist(Polygon(corners, color=pen.colour, alpha=alpha, linewidth=0, snap=False))
    axes.update_datalim(corners)


def _line(axes: Axes, line: Line, pen: Pen) -> None:
    if line.filled:
        _area(axes, *filled_outline(line), pen, 0.45)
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
    tints = [1 - strength * (1 - np.array(to_rgb(pen.colour))) for strength in np.linspace(0.22, 1, 6)]
    axes.contourf(cloud.x, cloud.y, cloud.mass, density_levels(cloud.mass), colors=tints, zorder=1.6)


def _picture(axes: Axes, picture: Picture) -> None:
    (rows, columns), (low, high) = picture.scores.shape, spread(picture.limits)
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


def _guide(axes: Axes, guide: Guide, chart: Chart) -> None:
    (x0, y0), (x1, y1) = guide.start, guide.end
    points = guide_points(guide, chart)
    axes.plot(*points.T, color=RULE, linewidth=0.7, zorder=1.8, scalex=False, scaley=False)
    if not guide.label:
        return
    start, ahead = label_place(guide, points)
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
