"""Metrics that are a formula of weighted sums, differentiated by the chain rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.arrays import Bools, Floats, dot
from reportgen.stats.sample import Sample, Statistic

Formula = Callable[..., complex]

_STEP = 1e-30


def differentiate(formula: Formula, totals: Sequence[float]) -> tuple[float, Floats]:
    """A formula's value and its partial derivatives.

    The complex step is exact to rounding, so no metric needs its derivative written out.
    """
    value = formula(*totals).real
    partials = np.empty(len(totals))
    for place, total in enumerate(totals):
        step = _STEP * (abs(total) or 1.0)
        partials[place] = formula(*totals[:place], complex(total, step), *totals[place + 1 :]).imag / step
    return value, partials


def mean(sample: Sample, values: Floats | Bools, *, scratch: Floats | None = None) -> Statistic:
    """`scratch` is an array to write the gradient over, such as the values themselves."""
    value = sample.total(values) / sample.weight
    gradient = np.subtract(values, np.float64(value), out=scratch)
    gradient /= sample.weight
    return Statistic(value, gradient)


def share_of_rows(sample: Sample, counted: Bools | Floats) -> Statistic:
    return replace(mean(sample, counted), denominator=sample.size, step=sample.square_weight / sample.weight**2)


def chain(formula: Formula, *parts: Statistic) -> Statistic:
    """A formula of other estimates."""
    value, partials = differentiate(formula, [part.value for part in parts])
    terms = [partial * part.row_gradient() for partial, part in zip(partials, parts, strict=True)]
    step = dot(np.abs(partials), np.array([part.step for part in parts]))
    return Statistic(value, sum(terms[1:], terms[0]), step=step)
