"""A regression model's errors: how they are spread, and what patterns they hold."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats, Limits
from reportgen.content import Chart, Guide, Panels, Section
from reportgen.sections.cells import model_keys
from reportgen.sections.curves import lines_of
from reportgen.tasks.regression import residuals
from reportgen.tasks.regression.metrics import RegressionCase

_ERROR = "Prediction − truth"


def _error_limits(cases: Mapping[str, RegressionCase], tail: float) -> Limits:
    return residuals.bulk([np.zeros(1), *(case.errors for case in cases.values())], tail)


def errors(cases: Mapping[str, RegressionCase]) -> Section:
    limits = _error_limits(cases, 0.005)
    shares = {name: residuals.error_shares(case, limits) for name, case in cases.items()}
    by_size = {name: residuals.error_by_size(case) for name, case in cases.items()}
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
    truth = next(iter(cases.values())).truth
    few = len(truth) <= residuals.MOST_DOTS
    tail = 0 if few else 0.001
    low, high = values = residuals.bulk([truth, *(case.predicted for case in cases.values())], tail)
    misses = _error_limits(cases, tail)
    fit = Chart("predicted", "", "Truth", "Prediction", guides=[Guide((low, low), (high, high))], y_limits=values)
    residual = Chart("residuals", "", "Prediction", _ERROR, guides=[Guide((low, 0), (high, 0))], y_limits=misses)

    def panels(chart: Chart, caption: str, points: Callable[[RegressionCase], tuple[Floats, Floats]]) -> Panels:
        charts = []
        for place, (model, case) in enumerate(cases.items(), 1):
            cloud = residuals.cloud(*points(case), case.sample.weights, values, chart.y_limits or values)
            name = f"{chart.name}-{place}"
            charts.append(replace(chart, name=name, cloud=cloud, x_limits=values, size="third", model=model))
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
