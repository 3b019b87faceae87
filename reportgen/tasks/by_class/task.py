"""What the multiclass and multilabel tasks share: the results and notes for each class."""

from collections.abc import Iterator
from typing import ClassVar

from reportgen.arrays import Bools, Ints
from reportgen.comparison import notes
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.pairs import compare_pair, holm
from reportgen.config.metric_names import parse_metric
from reportgen.content import Footnotes, Section
from reportgen.inputs.roles.opening import Files
from reportgen.results import ClassResult, ModelResult, Note
from reportgen.sections.switchable import switchable
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import interval
from reportgen.tasks.binary.metrics import NO_SCORES, binary_metrics
from reportgen.tasks.by_class import sections
from reportgen.tasks.by_class.differences import ClassPairs, of_class
from reportgen.tasks.by_class.metrics import AREAS, DECISIONS, ClassesCase, ClassesCaseT, CurvesByClass
from reportgen.tasks.task import TABLE_OPTIONS, TRUTH_OPTIONS, Task
from reportgen.wording import named, names, when

_MOST_COMPARED = 1000
_MOST_SCORES = 1_000_000
"""Of one model, that are sorted again for a metric which the config does not name."""


class ByClass(Task[ClassesCaseT, CurvesByClass]):
    options: ClassVar[tuple[str, ...]] = (
        *TABLE_OPTIONS,
        *TRUTH_OPTIONS,
        "classes",
        "scale",
        "direction",
        "focus",
        "imbalance",
        "beta",
    )
    unit: ClassVar[str]
    units: ClassVar[str]
    rows_by_class: dict[str, int]

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        if self.config.focus == "negative":
            raise self.job.error(
                "focus", "only a binary task has a negative class. Set `focus: positive` or `focus: both`."
            )
        self.per_class = binary_metrics(self.config.beta)

    def class_results(self, case: ClassesCase, *, scored: bool) -> dict[str, ClassResult]:
        unscored = dict.fromkeys(AREAS, Estimate(undefined=NO_SCORES))
        areas = case.areas.by_class if scored else [unscored] * len(self.rows_by_class)
        metrics, confidence = self.per_class, self.config.confidence
        return {
            name: ClassResult(
                metrics={key: interval(each, metrics[key], confidence) for key, each in (own | rest).items()}
            )
            for name, own, rest in zip(self.rows_by_class, areas, case.other_means.by_class, strict=True)
        }

    def flags(self, model: str, place: int, rows: Ints | None) -> Bools | None:
        """Which of some rows a model's first run gives a class."""
        predictions = self.dataset.models[model][0].predictions
        return None if predictions is None else of_class(predictions, place, rows)

    def _compared_classes(self, board: Leaderboard, key: str) -> list[str]:
        """Those that the report lists, or all on a named metric of the counts. Scores must be sorted again for each."""
        named_in_config = key in (self.config.metric, *(self.config.metrics or ()))
        if named_in_config and key in DECISIONS and len(self.rows_by_class) <= _MOST_COMPARED:
            return list(self.rows_by_class)
        listed = sections.listed_classes(board)
        return listed if key in DECISIONS or named_in_config or len(listed) * self.data.rows <= _MOST_SCORES else []

    def with_differences(self, board: Leaderboard) -> dict[str, ModelResult]:
        places = {name: place for place, name in enumerate(self.rows_by_class)}
        pairs, confidence = ClassPairs(self.dataset, len(places), self.flags), board.confidence
        by_model = {model: dict(result.classes) for model, result in board.models.items()}
        for key in sections.class_keys(board):
            if (reference := board.reference(key)) is None or (rivals := len(board.values(key)) - 1) < 1:
                continue
            names = self._compared_classes(board, key)
            found = [
                (name, compare_pair(key, model, reference, difference, confidence))
                for name in names
                for model, difference in pairs.against(reference, self.per_class[key], places[name]).items()
            ]
            # The listed classes were picked from all, so those that are not tested count too.
            adjusted = holm([*(pair.p for _, pair in found), *[1.0] * (rivals * (len(places) - len(names)))])
            for (name, pair), p in zip(found, adjusted, strict=False):
                own = by_model[pair.a][name]
                differences = own.differences | {key: pair.model_copy(update={"p_holm": p})}
                by_model[pair.a][name] = own.model_copy(update={"differences": differences})
        return {model: board.models[model].model_copy(update={"classes": own}) for model, own in by_model.items()}

    def curves(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> list[Section]:
        """The means over the classes, and then each class's own."""
        places = sections.classes_to_draw(board, list(self.rows_by_class))
        lower = [model for model, runs in self.dataset.models.items() if runs[0].scale.lower]
        return switchable(
            board,
            lambda board: [
                self.overview(board, summaries),
                sections.curves_by_class(board, summaries, places, lower, self.unit),
            ],
        )

    def overview(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> Section:
        return sections.mean_curves(board, summaries, self.recommendation.metric)

    def footnotes(self, board: Leaderboard, summaries: dict[str, CurvesByClass]) -> Footnotes:
        others = any(parse_metric(key).average for key in board.metrics if not board.metrics[key].own)
        text = f"Means count each {self.unit} alike{when(others, ', unless they are called micro or weighted')}."
        return Footnotes(text, text)

    def score_notes(self, board: Leaderboard, cases: str) -> Iterator[Note]:
        cause = f"the scores and the {self.units} probably do not line up. Check `classes`"
        self.refuse_inverted_scores(board, "auroc", cause)
        yield from notes.below_chance(board, "auroc", f"Check that its scores and the {self.units} line up.")
        yield from notes.too_good(board, self.compared[0])
        yield from notes.few_cases(board, self.dataset.unit_name(cases))

    def class_notes(self, board: Leaderboard, decided_by: str) -> Iterator[Note]:
        why, rows = (
            f"AUPR dwells on each {self.unit}’s most confident rows, while AUROC weighs the whole ranking.",
            self.rows_by_class,
        )
        yield from notes.ranking_differs(board, "auroc", "aupr", why)
        if empty := [name for name, amount in rows.items() if not amount]:
            yield Note(code="empty_classes", text=f"Means over {self.units} skip {names(empty)}, which no row has.")
        for model, result in board.models.items():
            precisions = {name: own.metrics["precision"] for name, own in result.classes.items() if rows[name]}
            unpredicted = [name for name, precision in precisions.items() if precision.value is None]
            if unpredicted and result.metrics["precision"].value is not None:
                text = f"{named(model)} never predicts {names(unpredicted)}, which counts as precision 0 in the mean."
                yield Note(code="never_predicted", model=model, text=text)
        yield from notes.unranked(board)
        yield from notes.identical_models(
            board, ("auroc", decided_by), self.dataset.predict_alike, "give the same output"
        )
