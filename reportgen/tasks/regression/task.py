"""The regression task: its options, notes and part of the report."""

from collections.abc import Iterator

from reportgen.arrays import Floats, Ints, pick
from reportgen.comparison import notes
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.schema import Config
from reportgen.content import Outline, Section
from reportgen.inputs.roles.opening import Files
from reportgen.results import ModelResult, Note, Recommendation
from reportgen.sections.switchable import switchable
from reportgen.stats.metric import Metric
from reportgen.tasks.regression import residuals, sections
from reportgen.tasks.regression.metrics import REGRESSION_METRICS, RegressionCase
from reportgen.tasks.regression.read import read_regression
from reportgen.tasks.task import TABLE_OPTIONS, TRUTH_OPTIONS, Task
from reportgen.wording import count, named, percent, rounded

_DOMINANT_SHARE = 0.4


class Regression(Task[RegressionCase, tuple[int, float]]):
    options = (*TABLE_OPTIONS, *TRUTH_OPTIONS)

    @staticmethod
    def catalogue(config: Config) -> dict[str, Metric[RegressionCase]]:
        return REGRESSION_METRICS

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.dataset = read_regression(files.sources)
        self.describe()

    def describe(self) -> None:
        self.data = self.dataset.summary()
        self.compared = ["rmse", "mae", "mape"]
        truth, sample = self.dataset.distinct()
        self.zeros, (low, high) = sample.count(truth == 0), sample.span(truth)
        self.columns = ["rmse", "mae", "wape" if self.zeros else "mape", "r2", "bias", "max_error"]
        spread = RegressionCase(truth, truth, sample).variance_of_truth.value ** 0.5
        self.recommendation = Recommendation(
            metric="rmse",
            reason=f"The truth is a number, here from {rounded(low)} to {rounded(high)}. RMSE is the "
            "typical miss in the same units, with large misses counting most; always predicting the mean scores "
            f"{rounded(spread)}.",
        )

    def case(self, model: str, run: int, rows: Ints | None) -> RegressionCase:
        predicted = self.dataset.models[model][run].predictions
        assert predicted is not None
        return RegressionCase(pick(self.dataset.truth, rows), pick(predicted, rows), self.dataset.sample_of(rows))

    def arguments(self, case: RegressionCase) -> tuple[Floats, Floats]:
        return case.truth, case.predicted

    def details(self, model: str, case: RegressionCase) -> tuple[ModelResult, tuple[int, float]]:
        return ModelResult(), residuals.worst_rows(case)

    def review(self, board: Leaderboard, summaries: dict[str, tuple[int, float]]) -> Iterator[Note]:
        yield from super().review(board, summaries)
        why = (
            "RMSE counts a miss by its size and MAPE by its share of the truth: missing by 20 is 20% of a house worth "
            "100 and 3% of one worth 600. So MAPE favours the model that is better on small values."
        )
        yield from notes.ranking_differs(board, "rmse", "mape", why)
        if self.zeros:
            text = (
                f"MAPE is undefined, since the truth is 0 in {count(self.zeros, 'row')}. WAPE gives the error as a "
                "share instead."
            )
            yield Note(code="zero_truth", text=text)
        for name in board.order:
            rows, share = summaries[name]
            if share >= _DOMINANT_SHARE and self.data.rows >= notes.FEW_CASES:
                text = (
                    f"{percent(share)} of the squared error of {named(name)} comes from {count(rows, 'row')}, so its "
                    "RMSE may be worse than even its interval says. MAE is steadier."
                )
                yield Note(code="dominated_loss", model=name, text=text)
        yield from notes.identical_models(board, ("rmse", "mae"), self.dataset.predict_alike, "predict the same values")

    def _drawn(self, board: Leaderboard) -> dict[str, RegressionCase]:
        return {name: self.case(name, 0, self.dataset.each_once()) for name in board.drawn}

    def overview(self, board: Leaderboard, summaries: dict[str, tuple[int, float]]) -> Section:
        return sections.errors(self._drawn(board))

    def outline(self, board: Leaderboard, summaries: dict[str, tuple[int, float]]) -> Outline:
        (errors,) = switchable(board, lambda board: [self.overview(board, summaries)])
        return Outline(errors, sections.scatters(self._drawn(board)))
