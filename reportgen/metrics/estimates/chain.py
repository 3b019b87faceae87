"""Metrics that are a formula of weighted sums, differentiated by the chain rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.metrics.arrays import Bools, Floats
from reportgen.metrics.estimates.sample import Estimate, Sample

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


def mean(sample: Sample, values: Floats | Bools, *, scratch: Floats | None = None) -> Estimate:
    """`scratch` is an array to write the slopes over, such as the values themselves."""
    value = sample.total(values) / sample.weight
    slopes = np.subtract(values, np.float64(value), out=scratch)
    slopes /= sample.weight
    return Estimate(value, slopes)


def share_of_rows(sample: Sample, counted: Bools) -> Estimate:
    return replace(mean(sample, counted), denominator=sample.size)


def chain(formula: Formula, *parts: Estimate) -> Estimate:
    """A formula of other estimates."""
    value, partials = differentiate(formula, [part.value for part in parts])
    terms = [partial * part.row_slopes() for partial, part in zip(partials, parts, strict=True)]
    return Estimate(value, sum(terms[1:], terms[0]))
