"""The scores task: its options, notes and part of the report."""

from collections.abc import Iterator

from reportgen.arrays import Floats, Ints, pick
from reportgen.comparison import notes
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.privacy import shown_paths
from reportgen.config.schema import Config
from reportgen.content import Outline
from reportgen.inputs.roles.opening import Files
from reportgen.results import ModelResult, Note, Recommendation
from reportgen.sections.switchable import drawn_of, offered, switchable
from reportgen.stats.metric import UNBOUNDED, UNIT, Metric
from reportgen.tasks.scores import sections
from reportgen.tasks.scores.metrics import ScoresCase, scores_metrics, wins_ties_losses
from reportgen.tasks.scores.read import read_scores, refuse_other_settings
from reportgen.tasks.task import TABLE_OPTIONS, Task
from reportgen.wording import named, rounded


class Scores(Task[ScoresCase, None]):
    options = (*TABLE_OPTIONS, "direction")

    @staticmethod
    def catalogue(config: Config) -> dict[str, Metric[ScoresCase]]:
        return scores_metrics(lower=config.direction == "lower")

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        refuse_other_settings(self.job)
        self.dataset = read_scores(files.sources)
        self.describe()

    def describe(self) -> None:
        self.data, self.compared, self.lower = self.dataset.summary(), ["mean"], self.config.direction == "lower"
        runs = [run.scores for own in self.dataset.models.values() for run in own if run.scores is not None]
        sample = self.dataset.sample
        low, high = sample.span(*runs)
        self.integers = not sample.whole(lambda: int(any((each % 1).any() for each in runs)))
        within = low >= 0 and high <= 1
        self.zero_or_one = self.integers and within
        self.metrics = {
            **self.metrics,
            **scores_metrics(lower=self.lower, zero_or_one=self.zero_or_one, span=UNIT if within else UNBOUNDED),
        }
        reason = (
            "Each example scores 0 or 1, so the mean is the share that score 1."
            if self.zero_or_one
            else f"Each example already has a score, here from {rounded(low)} to {rounded(high)}, and the mean counts "
            "every gain and loss by its size."
        )
        self.recommendation = Recommendation(
            metric="mean", reason=f"{reason} {'Lower' if self.lower else 'Higher'} is taken to be better."
        )

    def case(self, model: str, run: int, rows: Ints | None) -> ScoresCase:
        scores = self.dataset.models[model][run].scores
        assert scores is not None
        return ScoresCase(pick(scores, rows), self.dataset.sample_of(rows))

    def arguments(self, case: ScoresCase) -> tuple[None, Floats]:
        return None, case.scores

    def details(self, model: str, case: ScoresCase) -> tuple[ModelResult, None]:
        return ModelResult(), None

    def wins(self, a: str, b: str) -> dict[str, int]:
        rows = self.dataset.each_once()
        scores = [self.case(name, 0, rows).scores for name in (a, b)]
        counts = self.dataset.sample.whole(lambda: wins_ties_losses(*scores, lower=self.lower))
        return dict(zip(("wins", "ties", "losses"), counts, strict=True))

    def review(self, board: Leaderboard, summaries: dict[str, None]) -> Iterator[Note]:
        yield from super().review(board, summaries)
        yield from notes.identical_models(board, ("mean",), self.dataset.predict_alike, "score alike on every row")

    def outline(self, board: Leaderboard, summaries: dict[str, None]) -> Outline:
        dataset, rows = self.dataset, self.dataset.each_once()
        every = {name: self.case(name, 0, rows) for name in offered(board).drawn}
        cases = drawn_of(board, every)
        reference = board.reference("mean") or board.order[0]
        by_id = self.config.show_ids and dataset.ids is not None

        def title(place: int) -> tuple[int, str]:
            row = place if rows is None else int(rows[place])
            return dataset.row_number(row), str(dataset.row_id(row) if by_id else dataset.row_number(row))

        first = named(shown_paths([dataset.inputs[0].path])[dataset.inputs[0].path])
        counted = f"Rows are counted from 1 in {first}." if dataset.from_files else "Rows are counted from 0."
        decimals = 0 if self.integers else board.decimals("mean")
        examples = sections.examples(board, cases, reference, title, "" if by_id else counted, decimals)
        counts = sections.row_by_row(cases, reference, lower=self.lower)
        if self.zero_or_one:  # Their distribution is their mean.
            return Outline(counts, [examples])
        (spread,) = switchable(board, lambda board: [sections.distributions(drawn_of(board, every), reference)])
        return Outline(spread, [counts, examples])
