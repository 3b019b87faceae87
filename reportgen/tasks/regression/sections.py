"""A regression model's errors: how they are spread, and what patterns they hold."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from reportgen.arrays import Limits
from reportgen.content import Chart, Guide, Panels, Section
from reportgen.sections.cells import model_keys
from reportgen.sections.curves import lines_of
from reportgen.tasks.regression import residuals
from reportgen.tasks.regression.metrics import RegressionCase

_ERROR = "Prediction − truth"


def _error_limits(cases: Mapping[str, RegressionCase], tail: float) -> Limits:
    sample = next(iter(cases.values())).sample
    return residuals.bulk([np.zeros(1), *sample.spaced(*(case.errors for case in cases.values()))], tail)


def errors(cases: Mapping[str, RegressionCase]) -> Section:
    limits = _error_limits(cases, 0.005)
    first, misses = next(iter(cases.values())), [case.errors for case in cases.values()]
    shares = dict(zip(cases, residuals.error_shares(first.sample, misses, limits), strict=True))
    by_size = dict(zip(cases, residuals.error_by_size(first.sample, misses, first.truth), strict=True))
    tallest, largest = (1.08 * max(float(curve.y.max()) for curve in each.values()) for each in (shares, by_size))
    distribution = Chart(
        "error-distribution",
        "Error distribution. Narrow and centred on 0 is better.",
        _ERROR,
        "Share of rows",
        lines_of(shares),
        guides=[Guide((0, 0), (0, tallest))],
        legend=model_keys(cases),
        x_limits=limits,
        y_limits=(0, tallest),
    )
    growth = Chart(
        "error-by-size",
        "Error by the size of the truth. Lower is better.",
        "Truth",
        "Mean absolute error",
        lines_of(by_size),
        legend=model_keys(cases),
        x_limits=None,
        y_limits=(0, largest),
    )
    return Section("Errors", [Panels([distribution, growth])])


def scatters(cases: Mapping[str, RegressionCase]) -> list[Section]:
    """Each model's predictions against the truth, and its errors against its predictions."""
    first = next(iter(cases.values()))
    few = first.sample.all_rows <= residuals.MOST_DOTS
    tail = 0 if few else 0.001
    low, high = values = residuals.bulk(
        first.sample.spaced(first.truth, *(case.predicted for case in cases.values())), tail
    )
    misses = _error_limits(cases, tail)
    fit = Chart("predicted", "", "Truth", "Prediction", guides=[Guide((low, low), (high, high))], y_limits=values)
    residual = Chart("residuals", "", "Prediction", _ERROR, guides=[Guide((low, 0), (high, 0))], y_limits=misses)

    def panels(chart: Chart, caption: str, points: Callable[[RegressionCase], residuals.Points]) -> Panels:
        clouds = residuals.clouds(first.sample, list(map(points, cases.values())), values, chart.y_limits or values)
        charts = [
            replace(chart, name=f"{chart.name}-{place}", cloud=cloud, x_limits=values, size="third", model=model)
            for place, (model, cloud) in enumerate(zip(cases, clouds, strict=True), 1)
        ]
        marks = (
            "Each dot is a row." if few else "Stronger colour means more rows; those beyond the axes are at the edge."
        )
        return Panels(charts, f"{caption} {marks}")

    fits = panels(fit, "A perfect model lies on the diagonal.", lambda case: (case.truth, case.predicted))
    pattern = "A slope, a bend or a funnel is a pattern that the model misses."
    return [
        Section("Predicted against true", [fits]),
        Section("Residuals", [panels(residual, pattern, lambda case: (case.predicted, case.errors))]),
    ]
