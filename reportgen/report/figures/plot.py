"""A chart for a browser: paths that stretch with the page, labels that do not, and the values behind them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.path import Path

from reportgen.arrays import Floats, Limits
from reportgen.content import Chart, Cloud, Guide, Line, Mark, Shape
from reportgen.report.figures import shapes
from reportgen.report.figures.axes import Axis, axes_of, label_digits
from reportgen.report.figures.style import INCHES

_SIDE = 1000
"""Paths are in whole numbers up to this, both across and down."""
_READINGS_AN_INCH = 24
_PHONE_LABELS = 44
"""The characters that fit along an axis on a phone."""


@dataclass(frozen=True)
class Tick:
    percent: float
    label: str
    optional: bool


@dataclass(frozen=True)
class Ruler:
    label: str
    limits: Limits
    log: bool
    ticks: list[Tick]


@dataclass(frozen=True)
class Values:
    """Numbers with spaces between them."""

    x: str
    y: str
    thresholds: str


@dataclass(frozen=True)
class Series:
    model: str | None
    name: str
    stroke: str
    band: str
    fill: str
    dots: str
    values: Values


@dataclass(frozen=True)
class Point:
    model: str | None
    name: str
    shape: Shape
    percents: Limits
    span: str
    values: Values


@dataclass(frozen=True)
class Label:
    text: str
    percents: Limits
    degrees: float
    anchor: str
    below: bool


@dataclass(frozen=True)
class Plot:
    x: Ruler
    y: Ruler
    dated: bool
    digits: int
    """Of the longest label on the upright axis."""
    ratio: float
    grid: str
    guides: str
    labels: list[Label]
    series: list[Series]
    points: list[Point]
    scatter: str
    shades: list[str]
    """Of a density, each within the one before."""


def plot_of(chart: Chart) -> Plot:
    width, height = INCHES[chart.size]
    frame = _Frame(chart, *axes_of(chart, (width, height), *_ranges(chart)), (width - 0.5) / max(height - 0.4, 0.4))
    drawn, cloud = shapes.within_scales(chart), chart.cloud
    across, up = frame.x.share(np.array(frame.x.ticks)), 1 - frame.y.share(np.array(frame.y.ticks))
    lines = zip(shapes.painting_order(drawn.lines), shapes.painting_order(chart.lines), strict=True)
    return Plot(
        _ruler(chart.x_label, frame.x, across, crowded=len("  ".join(frame.x.labels)) > _PHONE_LABELS),
        _ruler(chart.y_label, frame.y, up, crowded=False),
        chart.dated,
        label_digits(chart, frame.y),
        round(frame.ratio, 3),
        "".join([*(f"M{_SIDE * at:.0f} 0v{_SIDE}" for at in across), *(f"M0 {_SIDE * at:.0f}h{_SIDE}" for at in up)]),
        "".join(frame.path(*shapes.guide_points(guide, chart).T) for guide in drawn.guides),
        [frame.label(guide) for guide in drawn.guides if guide.label],
        [frame.series(*both) for both in lines],
        [frame.point(*both) for both in zip(drawn.marks, chart.marks, strict=True)],
        frame.dots(cloud.x, cloud.y) if cloud and cloud.mass is None else "",
        frame.shades(cloud) if cloud else [],
    )


def spaced(values: Iterable[float], digits: int | None = None) -> str:
    """With no number of digits, in as many as give each exactly."""
    return " ".join(repr(value).removesuffix(".0") if digits is None else f"{value:z.{digits}g}" for value in values)


def _ranges(chart: Chart) -> tuple[Limits, Limits]:
    """What the data span, with a margin."""
    drawn: list[Line | Cloud] = [*chart.lines, *([chart.cloud] if chart.cloud else [])]
    across: list[Floats | list[float]] = [*(own.x for own in drawn), [mark.x for mark in chart.marks]]
    up = [*(own.y for own in drawn), *(end for line in chart.lines for end in line.band or ())]
    marked = [end for mark in chart.marks for end in (mark.y, *(mark.span or ()))]

    def around(parts: Sequence[Floats | list[float]], log: bool) -> Limits:
        values = np.concatenate(parts, dtype=np.float64).clip(-1e300, 1e300)
        values = np.log(values[values > 0]) if log else values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        low, high = low - 0.05 * (high - low), high + 0.05 * (high - low)
        return (math.exp(low), math.exp(high)) if log else (low, high)

    return chart.x_limits or around(across, chart.log_x), chart.y_limits or around([*up, marked], chart.log_y)


def _ruler(label: str, axis: Axis, shares: Floats, *, crowded: bool) -> Ruler:
    ticks = [
        Tick(round(100 * share, 1), text, crowded and (len(shares) - place) % 2 == 0)
        for place, (share, text) in enumerate(zip(shares.tolist(), axis.labels, strict=True))
    ]
    return Ruler(label, axis.limits, axis.log, ticks)


def _digits(axis: Axis) -> int:
    """Four beyond those that the whole axis shares, and every digit of a whole number."""
    low, high = axis.limits
    size = max(abs(low), abs(high))
    shared = 0 if axis.log else max(math.floor(math.log10(size / (high - low))), 0)
    return min(max(4 + shared, math.ceil(math.log10(size))), 15)


@dataclass(frozen=True, eq=False)
class _Frame:
    chart: Chart
    x: Axis
    y: Axis
    ratio: float

    def places(self, x: Floats | Sequence[float], y: Floats | Sequence[float]) -> Floats:
        """Rows of how far across and how far down."""
        shares: Floats = np.column_stack([self.x.share(np.asarray(x)), 1 - self.y.share(np.asarray(y))])
        return _SIDE * np.clip(shares, -1000, 1000)

    def percents(self, x: float, y: float) -> Limits:
        across, down = (100 * self.places([x], [y])[0] / _SIDE).round(1).tolist()
        return across, down

    def path(self, x: Floats | Sequence[float], y: Floats | Sequence[float]) -> str:
        """Without the corners that no screen could show. It is broken at each NaN."""
        path = Path(self.places(x, y))
        path.simplify_threshold, path.should_simplify = _SIDE / 200 / INCHES[self.chart.size][0], True
        pieces = []
        for piece in path.cleaned(remove_nans=True, simplify=True).to_polygons(closed_only=False):
            corners = np.rint(piece).astype(int)
            moves = np.diff(corners, axis=0)
            steps = " ".join(map(str, moves[moves.any(axis=1)].ravel().tolist()))
            pieces.append(f"M{corners[0, 0]} {corners[0, 1]}l{steps.replace(' -', '-') or '0 0'}")
        return "".join(pieces)

    def dots(self, x: Floats, y: Floats) -> str:
        """Short strokes, which round ends make into dots however the chart is stretched."""
        places = self.places(x, y)
        return "".join(f"M{a:.0f} {b:.0f}h.1" for a, b in places[np.isfinite(places).all(axis=1)].tolist())

    def series(self, drawn: Line, line: Line) -> Series:
        keys = (key.text for key in self.chart.legend if key.model == line.model and key.shape in ("line", "area"))
        return Series(
            line.model,
            line.model if line.model and not self.chart.model else next(keys, line.model or ""),
            self.path(*shapes.stepped(drawn, drawn.y)),
            "".join(self.path(*outline) for outline in shapes.band_outlines(drawn, log_x=self.x.log)),
            self.path(*shapes.filled_outline(drawn)) if line.filled else "",
            self.dots(drawn.x, drawn.y) if line.dotted or len(line.x) == 1 else "",
            self._readings(line),
        )

    def _readings(self, line: Line) -> Values:
        """Those within the axes, from the left, and no closer than a pointer can tell apart."""
        own = line.readings or line
        places = self.places(own.x, own.y)
        kept = np.flatnonzero(((places >= 0) & (places <= _SIDE)).all(axis=1))
        kept = kept[::-1] if len(kept) and own.x[kept[0]] > own.x[kept[-1]] else kept
        if len(kept) > 1 and not self.chart.dated:
            along = np.append(0, np.hypot(*np.diff(places[kept], axis=0).T).cumsum())
            steps = np.ceil(along / (along[-1] or 1) * _READINGS_AN_INCH * INCHES[self.chart.size][0])
            kept = kept[np.unique(np.append(np.unique(steps, return_index=True)[1], along.argmax()))]
        thresholds = line.readings.thresholds[kept].tolist() if line.readings else []
        return self._values(own.x[kept].tolist(), own.y[kept].tolist(), spaced(thresholds))

    def _values(self, x: list[float], y: list[float], thresholds: str) -> Values:
        return Values(spaced(x, _digits(self.x)), spaced(y, _digits(self.y)), thresholds)

    def point(self, drawn: Mark, mark: Mark) -> Point:
        return Point(
            mark.model,
            ": ".join(dict.fromkeys(filter(None, [mark.model, mark.label]))),
            mark.shape,
            self.percents(drawn.x, drawn.y),
            self.path([drawn.x] * 2, drawn.span) if drawn.span else "",
            self._values([mark.x], [mark.y], spaced([] if mark.threshold is None else [float(mark.threshold)])),
        )

    def label(self, guide: Guide) -> Label:
        start, ahead = shapes.label_place(guide, shapes.guide_points(guide, self.chart))
        across, down = np.diff(self.places(*np.transpose([start, ahead])), axis=0)[0].tolist()
        percents, upright = self.percents(*start), guide.start[0] == guide.end[0]
        degrees = 0 if upright else round(math.degrees(math.atan2(down, across * self.ratio)))
        return Label(guide.label, percents, degrees, "end" if upright else "start", percents[1] < 15 or degrees != 0)

    def shades(self, cloud: Cloud) -> list[str]:
        """Each is a rectangle for every run of cells in a row that reach its level."""
        if cloud.mass is None:
            return []
        borders = [
            np.linspace(1.5 * at[0] - at[1] / 2, 1.5 * at[-1] - at[-2] / 2, len(at) + 1) for at in (cloud.x, cloud.y)
        ]
        x, y = np.rint([_SIDE * self.x.share(borders[0]), _SIDE * (1 - self.y.share(borders[1]))]).astype(int).tolist()
        shades = []
        for level in shapes.density_levels(cloud.mass)[:-1]:
            rows, ends = np.nonzero(np.diff(cloud.mass >= level, prepend=False, append=False))
            runs = zip(rows[::2].tolist(), ends[::2].tolist(), ends[1::2].tolist(), strict=True)
            shades.append("".join(f"M{x[a]} {y[row]}H{x[b]}V{y[row + 1]}H{x[a]}" for row, a, b in runs))
        return shades
