"""What the multiclass and multilabel tasks share: the results and notes for each class."""

from collections.abc import Iterator, Mapping, Sequence

from reportgen.comparison import notes
from reportgen.comparison.board import Board
from reportgen.metrics.by_task.binary import NO_SCORES, BinaryCase
from reportgen.metrics.by_task.classes import AREAS, ClassesCase
from reportgen.metrics.estimates.evidence import Finding, Missing
from reportgen.metrics.estimates.intervals import interval
from reportgen.metrics.estimates.metric import Metric
from reportgen.results import ClassResult, Note
from reportgen.wording import named, names


def class_results(
    case: ClassesCase,
    classes: Sequence[str],
    metrics: Mapping[str, Metric[BinaryCase]],
    confidence: float,
    *,
    scored: bool,
) -> dict[str, ClassResult]:
    unscored: dict[str, Finding] = dict.fromkeys(AREAS, Missing(NO_SCORES))
    areas = case.areas.by_class if scored else [unscored] * len(classes)
    return {
        name: ClassResult(
            metrics={key: interval(each, metrics[key], confidence) for key, each in (own | decided).items()}
        )
        for name, own, decided in zip(classes, areas, case.other_means.by_class, strict=True)
    }


def class_notes(board: Board, rows: Mapping[str, int], unit: str, units: str) -> Iterator[Note]:
    why = f"AUPR dwells on each {unit}’s most confident rows, while AUROC weighs the whole ranking."
    yield from notes.ranking_differs(board, "auroc", "aupr", why)
    if empty := [name for name, amount in rows.items() if not amount]:
        yield Note(code="empty_classes", text=f"Means over {units} skip {names(empty)}, which no row has.")
    for model, result in board.models.items():
        precisions = {name: own.metrics["precision"] for name, own in result.classes.items() if rows[name]}
        unpredicted = [name for name, precision in precisions.items() if precision.value is None]
        if unpredicted and result.metrics["precision"].value is not None:
            text = f"{named(model)} never predicts {names(unpredicted)}, which counts as precision 0 in the mean."
            yield Note(code="never_predicted", model=model, text=text)
    yield from notes.unranked(board)
