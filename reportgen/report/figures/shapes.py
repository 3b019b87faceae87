"""The outlines of a chart's lines, bands and guides, which are the same on paper and in a browser."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.cbook import pts_to_poststep, pts_to_prestep

from reportgen.arrays import Floats, Limits
from reportgen.content import Chart, Guide, Line, Mark

_BAND_STEP = 0.025
"""Of a band's width or height."""


def within_scales(chart: Chart) -> Chart:
    """Moves what lies below a logarithmic axis to its edge."""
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


def painting_order(lines: Sequence[Line]) -> Sequence[Line]:
    """Lines come best first, and the best belongs on top. Filled ones come in the order to paint them."""
    return lines if any(line.filled for line in lines) else lines[::-1]


def band_outlines(line: Line, *, log_x: bool) -> Iterator[tuple[Floats, Floats]]:
    """One for each stretch between gaps."""
    if not line.band:
        return
    outline = stepped(line, *line.band)
    known = np.isfinite(outline).all(axis=0)
    for start, end in np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2):
        x, low, high = _simplified(outline[:, start:end], log_x=log_x)
        yield np.append(x, x[::-1]), np.append(high, low[::-1])


def filled_outline(line: Line) -> tuple[Floats, Floats]:
    x, y = stepped(line, line.y)
    return np.append(x, x[[-1, 0]]), np.append(y, [0, 0])


def _simplified(outline: Floats, *, log_x: bool) -> Floats:
    """Matplotlib simplifies lines but not areas. This keeps points at even distances, and both ends of each leap."""
    shown = np.array([np.log(outline[0]) if log_x else outline[0], *outline[1:]])
    moves = np.abs(np.diff(shown) / np.ptp(shown, axis=1, keepdims=True).clip(min=1e-300)).max(axis=0)
    moves /= _BAND_STEP
    passed = np.diff(np.cumsum(moves).astype(int), prepend=0) > 0
    return outline[:, np.append(True, passed) | np.append(moves > 1, True)]


def stepped(line: Line, *heights: Floats) -> Floats:
    """Rows of x and of each height, with a column for each corner."""
    if line.steps is None:
        return np.array([line.x, *heights])
    return np.array((pts_to_prestep if line.steps == "pre" else pts_to_poststep)(line.x, *heights))


def density_levels(mass: Floats) -> Floats:
    """The borders of six shades."""
    held = mass[mass > 0]
    return np.geomspace(max(held.min(), held.max() * 1e-5) / 2, held.max() * 1.001, 7)


def guide_points(guide: Guide, chart: Chart) -> Floats:
    """With one logarithmic axis, a slanting line is bent into a curve."""
    points = np.array([guide.start, guide.end], dtype=float)
    if chart.log_x == chart.log_y or (points[0] == points[1]).any():
        return points
    side = int(chart.log_y)
    even = np.geomspace(points[0, side], points[1, side], 60)
    bent: Floats = points[0] + np.outer((even - even[0]) / (even[-1] - even[0]), points[1] - points[0])
    return bent


def label_place(guide: Guide, points: Floats) -> Floats:
    """Where a guide's label starts, and a point just ahead of that."""
    places = np.array([guide.along, guide.along + 0.01]) * (len(points) - 1)
    return np.column_stack([np.interp(places, np.arange(len(points)), values) for values in points.T])
