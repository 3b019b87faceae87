"""What the multiclass and multilabel tasks share: results for each class, and their notes and figures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from reportgen.comparison import notes
from reportgen.comparison.board import Board
from reportgen.content import Chart, Panels, Section
from reportgen.metrics import curves
from reportgen.metrics.binary import NO_SCORES, BinaryCase
from reportgen.metrics.classes import AREAS, ClassesCase
from reportgen.metrics.curves import Curve
from reportgen.metrics.evidence import Finding, Missing
from reportgen.metrics.intervals import interval
from reportgen.metrics.metric import Metric
from reportgen.results import ClassResult, Note
from reportgen.sections.cells import model_keys
from reportgen.sections.curves import pr_chart, roc_chart, with_areas
from reportgen.wording import named, names

MeanCurves = tuple[Curve, Curve] | None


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
        for name, own, decided in zip(classes, areas, case.decisions.by_class, strict=True)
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


def mean_curves(board: Board, sketches: Mapping[str, MeanCurves], chance: float, recommended: str) -> Section:
    drawn = {name: sketch for name in board.drawn if (sketch := sketches[name])}
    roc = roc_chart({name: sketch[0] for name, sketch in drawn.items()})
    pr = pr_chart({name: sketch[1] for name, sketch in drawn.items()}, chance)
    charts = [
        with_areas(replace(roc, caption="Mean ROC. Up and to the left is better."), board, "auroc"),
        with_areas(replace(pr, caption="Mean precision–recall. Up and to the right is better."), board, "aupr"),
    ]
    return Section("Curves", [Panels(charts if recommended == "auroc" else charts[::-1])] if drawn else [])


def class_curves(board: Board, shown: Mapping[int, str], case_of: Callable[[str], ClassesCase], unit: str) -> Section:
    """`shown` maps the place of each class to draw to its name."""
    cases = {model: case_of(model) for model in board.drawn if board.value(model, "auroc").value is not None}
    rocs: list[Chart] = []
    precisions: list[Chart] = []
    for place, name in shown.items() if cases else ():
        own_roc, own_pr, chance = {}, {}, 0.0
        for model, case in cases.items():
            tally = case.scored(place).case.tally
            if tally.positives and tally.negatives:
                own_roc[model], own_pr[model] = (
                    curves.roc(tally).thinned(30),
                    curves.precision_recall(tally).thinned(30),
                )
                chance = tally.positives / (tally.positives + tally.negatives)
        if own_roc:
            for charts, chart in ((rocs, roc_chart(own_roc)), (precisions, pr_chart(own_pr, chance))):
                guides = [replace(guide, label="") for guide in chart.guides]
                charts.append(
                    replace(
                        chart,
                        name=f"{chart.name}-{unit}-{place + 1}",
                        caption="",
                        size="quarter",
                        heading=name,
                        guides=guides,
                    )
                )
    blocks = [
        Panels(
            precisions,
            f"Precision–recall for each {unit}. Up and to the right is better; grey is chance.",
            model_keys(cases),
        ),
        Panels(rocs, f"ROC for each {unit}. Up and to the left is better; grey is chance.", model_keys(cases)),
    ]
    return Section(f"Curves by {unit}", blocks if rocs else [])
