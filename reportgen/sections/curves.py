"""Overlaid ROC and precision–recall curves."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Literal

from reportgen.arrays import Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Chart, Guide, Key, Line, Readings
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.curves import Curve
from reportgen.kernels.scale import Scale
from reportgen.kernels.stops import Stops
from reportgen.wording import named, number


def lines_of(curves: Mapping[str, Curve], steps: Literal["pre"] | None = None, *, bands: bool = False) -> list[Line]:
    return [Line(own.x, own.y, model, steps, band=own.band if bands else None) for model, own in curves.items()]


def roc_chart(curves: Mapping[str, Curve], name: str = "roc", *, bands: bool = False) -> Chart:
    return Chart(
        name,
        "ROC. Up and to the left is better.",
        "False positive rate",
        "True positive rate",
        lines_of(curves, bands=bands),
        guides=[Guide((0, 0), (1, 1), "chance", 0.58)],
    )


def pr_chart(curves: Mapping[str, Curve], chance: float, *, bands: bool = False) -> Chart:
    return Chart(
        "precision-recall",
        "Precision–recall. Up and to the right is better.",
        "Recall",
        "Precision",
        lines_of(curves, "pre", bands=bands),
        guides=[Guide((0, chance), (1, chance), f"chance {number(chance)}")],
    )


def read_at(
    chart: Chart,
    stops: Mapping[str, Stops],
    lower: Collection[str],
    across: Callable[[Confusion], Floats],
    up: Callable[[Confusion], Floats],
) -> Chart:
    """Pointing at a line then gives a threshold too. The models in `lower` flag low scores."""

    def readings(model: str) -> Readings:
        own = stops[model]
        return Readings(across(own.counts), up(own.counts), Scale(lower=model in lower).orient(own.thresholds))

    return replace(chart, lines=[replace(line, readings=readings(line.model or "")) for line in chart.lines])


def with_areas(chart: Chart, board: Leaderboard, key: str) -> Chart:
    """A legend that gives each model's area."""
    lines = [model for line in chart.lines if (model := line.model)]
    keys = [Key(f"{named(model)} {board.show(key, board.value(model, key).value)}", model) for model in lines]
    return replace(chart, legend=[*keys, *chart.legend])
