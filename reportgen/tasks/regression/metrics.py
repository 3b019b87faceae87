"""The metrics of a regression model."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.parallel import once
from reportgen.stats.chain import chain, mean
from reportgen.stats.metric import LOSS, UNBOUNDED, Metric, catalogue
from reportgen.stats.sample import Sample, Statistic, Undefined
from reportgen.wording import count


@dataclass(frozen=True, eq=False)
class RegressionCase:
    truth: Floats
    predicted: Floats
    sample: Sample

    @once
    def size(self) -> float:
        return self.sample.size()

    @once
    def errors(self) -> Floats:
        return self.predicted - self.truth

    @once
    def squared_error(self) -> Statistic:
        return mean(self.sample, self.errors**2)

    @once
    def absolute_error(self) -> Statistic:
        return mean(self.sample, np.abs(self.errors))

    def rmse(self) -> Statistic:
        if not self.squared_error.value:  # The root has no derivative at 0, where nothing varies.
            return self.squared_error
        return chain(lambda squared: squared**0.5, self.squared_error)

    def mape(self) -> Statistic:
        if zeros := self.sample.count(self.truth == 0):
            raise Undefined(f"the truth is 0 in {count(zeros, 'row')}")
        return mean(self.sample, np.abs(self.errors / self.truth))

    def wape(self) -> Statistic:
        sizes = np.abs(self.truth)
        size = mean(self.sample, sizes)
        if not size.value:
            raise Undefined("the truth is 0 in every row")
        return replace(chain(lambda error, size: error / size, self.absolute_error, size), basis=sizes)

    @once
    def variance_of_truth(self) -> Statistic:
        # The mean's own derivative drops out, since the deviations from it add up to 0.
        squares = (self.truth - self.sample.total(self.truth) / self.sample.weight) ** 2
        return replace(mean(self.sample, squares), basis=squares)

    def r2(self) -> Statistic:
        if not np.ptp(self.sample.span(self.truth)) or not self.variance_of_truth.value:
            raise Undefined("the truth is constant")
        r2 = chain(lambda error, spread: 1 - error / spread, self.squared_error, self.variance_of_truth)
        return replace(r2, basis=self.variance_of_truth.basis)


REGRESSION_METRICS: dict[str, Metric[RegressionCase]] = catalogue(
    Metric(
        "rmse",
        "RMSE",
        "Root mean squared error, in the truth’s units. Large misses count most.",
        RegressionCase.rmse,
        "lower",
        LOSS,
        root=True,
        in_units=True,
        heavy_tailed=True,
    ),
    Metric(
        "mae",
        "MAE",
        "Mean absolute error, in the truth’s units.",
        lambda case: case.absolute_error,
        "lower",
        LOSS,
        in_units=True,
    ),
    Metric(
        "mape",
        "MAPE",
        "The mean of each absolute error as a share of its truth. Small truths count most.",
        RegressionCase.mape,
        "lower",
        LOSS,
        heavy_tailed=True,
        percent=True,
    ),
    Metric(
        "wape",
        "WAPE",
        "The total absolute error as a share of the total absolute truth.",
        RegressionCase.wape,
        "lower",
        LOSS,
        percent=True,
    ),
    Metric(
        "r2",
        "R²",
        "The share of the truth’s variance that is explained. Always predicting the mean scores 0.",
        RegressionCase.r2,
        "higher",
        (-np.inf, 1.0),
        heavy_tailed=True,
    ),
    Metric(
        "bias",
        "bias",
        "The mean of prediction minus truth. Above 0, the model predicts too much.",
        lambda case: mean(case.sample, case.errors),
        "nearer 0",
        UNBOUNDED,
    ),
    Metric(
        "max_error",
        "largest error",
        "The largest absolute error.",
        lambda case: Statistic(max(map(abs, case.sample.span(case.errors)))),
        "lower",
        LOSS,
        extreme=True,
        in_units=True,
    ),
)
