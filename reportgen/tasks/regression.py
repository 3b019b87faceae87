"""Regression."""

from collections.abc import Iterator

import numpy as np

from reportgen.comparison import notes
from reportgen.comparison.board import Board
from reportgen.content import Chart, Guide, Line, Outline, Panels, Section
from reportgen.inputs.dataset import pick
from reportgen.inputs.regression import read_regression
from reportgen.inputs.sources import Sources
from reportgen.metrics import residuals
from reportgen.metrics.arrays import Ints
from reportgen.metrics.regression import REGRESSION_METRICS, RegressionCase
from reportgen.results import ModelResult, Note, Recommendation
from reportgen.sections.cells import model_keys
from reportgen.tasks.task import Examined, Task, refuse_keys
from reportgen.wording import count, named, percent, rounded

Worst = tuple[int, float]

_DOMINANT_SHARE = 0.4


class Regression(Task[RegressionCase, Worst]):
    def __init__(self, sources: Sources) -> None:
        unused = ("positive", "classes", "threshold", "scale", "direction", "focus", "costs", "max_fpr", "validation")
        refuse_keys(sources.job, "regression", *unused)
        self.dataset = read_regression(sources)
        self.data = self.dataset.summary()
        self.metrics = REGRESSION_METRICS
        self.compared = ["rmse", "mae", "mape"]
        truth = self.dataset.truth
        spread = RegressionCase(truth, truth, self.dataset.sample).variance_of_truth.value ** 0.5
        self.recommendation = Recommendation(
            metric="rmse",
            reason=f"The truth is a number, here from {rounded(truth.min())} to {rounded(truth.max())}. RMSE is the "
            "typical miss in the same units, with large misses counting most; always predicting the mean scores "
            f"{rounded(spread)}.",
        )

    def case(self, model: str, run: int, rows: Ints | None) -> RegressionCase:
        predicted = self.dataset.models[model][run].predictions
        assert predicted is not None
        return RegressionCase(pick(self.dataset.truth, rows), pick(predicted, rows), self.dataset.sample_of(rows))

    def examine(self, model: str, case: RegressionCase) -> Examined[Worst]:
        return Examined(ModelResult(metrics={}), residuals.worst_rows(case))

    def review(self, board: Board, sketches: dict[str, Worst]) -> Iterator[Note]:
        yield from notes.few_cases(board, self.dataset.unit_name(""))
        why = (
            "RMSE counts a miss by its size and MAPE by its share of the truth: missing by 20 is 20% of a house worth "
            "100 and 3% of one worth 600. So MAPE favours the model that is better on small values."
        )
        yield from notes.ranking_differs(board, "rmse", "mape", why)
        if zeros := int(np.count_nonzero(self.dataset.truth == 0)):
            text = (
                f"MAPE is undefined, since the truth is 0 in {count(zeros, 'row')}. WAPE gives the error as a "
                f"share instead."
            )
            yield Note(code="zero_truth", text=text)
        for name in board.order:
            rows, share = sketches[name]
            if share >= _DOMINANT_SHARE and self.data.rows >= notes.FEW_CASES:
                text = (
                    f"{percent(share)} of the squared error of {named(name)} comes from {count(rows, 'row')}, so its "
                    "RMSE may be worse than even its interval says. MAE is steadier."
                )
                yield Note(code="dominated_loss", model=name, text=text)
        yield from notes.identical_models(board, ("rmse", "mae"), self.dataset.predict_alike, "predict the same values")

    def outline(self, board: Board, sketches: dict[str, Worst]) -> Outline:
        cases = {name: self.case(name, 0, None) for name in board.drawn}
        few = self.data.rows <= residuals.MOST_DOTS
        tail = 0 if few else 0.001
        values = residuals.bulk([self.dataset.truth, *(case.predicted for case in cases.values())], tail)
        errors = residuals.bulk([np.zeros(1), *(case.errors for case in cases.values())], tail)
        marks = (
            "Each dot is a row." if few else "Darker means more rows; the rare rows beyond the axes are at the edge."
        )
        fits, misses = [], []
        for place, (name, case) in enumerate(cases.items(), 1):
            weights = case.sample.weights
            fits.append(
                Chart(
                    f"predicted-{place}",
                    "",
                    "Truth",
                    "Prediction",
                    cloud=residuals.cloud(case.truth, case.predicted, weights, values, values),
                    guides=[Guide((values[0], values[0]), (values[1], values[1]))],
                    x_limits=values,
                    y_limits=values,
                    size="third",
                    model=name,
                )
            )
            misses.append(
                Chart(
                    f"residuals-{place}",
                    "",
                    "Prediction",
                    "Prediction − truth",
                    cloud=residuals.cloud(case.predicted, case.errors, weights, values, errors),
                    guides=[Guide((values[0], 0), (values[1], 0))],
                    x_limits=values,
                    y_limits=errors,
                    size="third",
                    model=name,
                )
            )
        return Outline(
            facts=[],
            balance=None,
            columns=["rmse", "mae", "mape" if board.values("mape") else "wape", "r2", "bias", "max_error"],
            footnote="",
            overview=Section("Errors", [Panels(_overview(cases))]),
            sections=[
                Section("Predicted against true", [Panels(fits, f"A perfect model lies on the diagonal. {marks}")]),
                Section(
                    "Residuals",
                    [Panels(misses, f"A slope, a bend or a funnel is a pattern that the model misses. {marks}")],
                ),
            ],
        )


def _overview(cases: dict[str, RegressionCase]) -> list[Chart]:
    limits = residuals.bulk([np.zeros(1), *(case.errors for case in cases.values())], 0.005)
    shares = {name: residuals.error_shares(case, limits) for name, case in cases.items()}
    by_size = {name: residuals.error_by_size(case) for name, case in cases.items()}
    tallest, largest = (1.08 * max(float(curve.y.max()) for curve in each.values()) for each in (shares, by_size))
    return [
        Chart(
            "error-distribution",
            "Error distribution. Narrow and centred on 0 is better.",
            "Prediction − truth",
            "Share of rows",
            [Line(curve.x, curve.y, name) for name, curve in shares.items()],
            guides=[Guide((0, 0), (0, tallest))],
            legend=model_keys(cases),
            x_limits=limits,
            y_limits=(0, tallest),
        ),
        Chart(
            "error-by-size",
            "Error by the size of the truth. Lower is better.",
            "Truth",
            "Mean absolute error",
            [Line(curve.x, curve.y, name) for name, curve in by_size.items()],
            legend=model_keys(cases),
            x_limits=None,
            y_limits=(0, largest),
        ),
    ]
