"""Metrics that are a formula of weighted sums, differentiated by the chain rule."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.metrics.arrays import Bools, Floats
from reportgen.metrics.sample import Estimate, Sample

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


def mean(sample: Sample, values: Floats | Bools) -> Estimate:
    value = sample.total(values) / sample.weight
    return Estimate(value, (values - np.float64(value)) / sample.weight)


def of_means(sample: Sample, formula: Formula, *terms: Floats) -> Estimate:
    """A formula of the weighted means of some per-row terms."""
    means = [mean(sample, term) for term in terms]
    value, partials = differentiate(formula, [each.value for each in means])
    slopes = np.zeros(sample.rows)
    for partial, each in zip(partials, means, strict=True):
        slopes += partial * each.row_slopes()
    return Estimate(value, slopes)
