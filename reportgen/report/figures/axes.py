"""A chart's limits and ticks, which are the same on paper and in a browser."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
from matplotlib.ticker import MaxNLocator

from reportgen.arrays import Floats, Limits
from reportgen.content import Chart
from reportgen.wording import power_of_ten, tick

DIGIT = 0.06
"""Its width in inches."""
_DATED_DIGITS = 6


@dataclass(frozen=True)
class Axis:
    limits: Limits
    log: bool
    ticks: list[float]
    labels: list[str]

    def share(self, values: Floats) -> Floats:
        """How far along it some values lie, from 0 to 1."""
        with np.errstate(all="ignore"):
            (low, high), at = (np.log(self.limits), np.log(values)) if self.log else (self.limits, values)
            return (at.astype(np.float64) - low) / (high - low)


def axes_of(chart: Chart, inches: Limits, x_range: Limits, y_range: Limits) -> tuple[Axis, Axis]:
    """The ranges serve where the chart sets no limits."""
    x_limits, y_limits = spread(chart.x_limits or x_range), spread(chart.y_limits or y_range)
    width, tall = inches[0], inches[1] * (1 + (chart.size == "wide"))
    across = _decades(x_limits, width - 0.5) if chart.log_x else _ticks(x_limits, width, whole=chart.whole_x)
    up = _decades(y_limits, 1.5 * tall) if chart.log_y else _ticks(y_limits, tall)
    return (
        Axis(_padded(x_limits, log=chart.log_x), chart.log_x, *(_dates(x_limits) if chart.dated else across)),
        Axis(_padded(y_limits, log=chart.log_y), chart.log_y, *up),
    )


def label_digits(chart: Chart, y: Axis) -> int:
    """The room that the upright axis's labels take."""
    return max([_DATED_DIGITS if chart.dated else 3, *map(len, y.labels)])


def spread(limits: Limits) -> Limits:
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
        if gaps == 1 or DIGIT * sum(len(label) + 1 for label in tick(ticks)) < inches - 0.5:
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


def _dates(limits: Limits) -> tuple[list[float], list[str]]:
    """Up to eight days, counted back from the last in days or whole weeks."""
    first, last = math.ceil(limits[0]), math.floor(limits[1])
    step = math.ceil((last - first + 1) / 8)
    places = list(range(last, first - 1, -(7 * math.ceil(step / 7) if step > 4 else step)))[::-1]
    form = "%b %Y" if last - first > 330 else "%b"
    return list(places), [f"{day.day} {day:{form}}" for day in map(date.fromordinal, places)]
