"""ROC and precision–recall curves for several classes: their means, and each class's own."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.comparison.board import Board
from reportgen.content import Chart, Panels, Section
from reportgen.metrics.by_task.classes import ClassCurves, CurvesByClass
from reportgen.sections.cells import model_keys
from reportgen.sections.classes import classes_to_draw
from reportgen.sections.curves import pr_chart, roc_chart, with_areas


def _charts(by_model: Mapping[str, ClassCurves]) -> tuple[Chart, Chart]:
    chance = next(iter(by_model.values())).share
    return (
        roc_chart({model: own.roc for model, own in by_model.items()}),
        pr_chart({model: own.precision_recall for model, own in by_model.items()}, chance),
    )


def mean_curves(board: Board, sketches: Mapping[str, CurvesByClass], recommended: str) -> Section:
    means = {model: ClassCurves.mean(sketches[model].values()) for model in board.drawn if sketches[model]}
    if not means:
        return Section("Curves", [])
    roc, pr = _charts(means)
    charts = [
        with_areas(replace(roc, caption="Mean ROC. Up and to the left is better."), board, "auroc"),
        with_areas(replace(pr, caption="Mean precision–recall. Up and to the right is better."), board, "aupr"),
    ]
    return Section("Curves", [Panels(charts if recommended == "auroc" else charts[::-1])])


def curves_by_class(board: Board, sketches: Mapping[str, CurvesByClass], classes: list[str], unit: str) -> Section:
    models = [model for model in board.drawn if sketches[model]]

    def small(chart: Chart, place: int) -> Chart:
        name, guides = f"{chart.name}-{unit}-{place + 1}", [replace(guide, label="") for guide in chart.guides]
        return replace(chart, name=name, caption="", size="quarter", heading=classes[place], guides=guides)

    rocs, precisions = [], []
    for place in classes_to_draw(board, classes):
        if by_model := {model: sketches[model][place] for model in models if place in sketches[model]}:
            roc, pr = _charts(by_model)
            rocs.append(small(roc, place))
            precisions.append(small(pr, place))
    blocks = [
        Panels(charts, f"{curve} for each {unit}. Up and to the {side} is better; grey is chance.", model_keys(models))
        for charts, curve, side in ((precisions, "Precision–recall", "right"), (rocs, "ROC", "left"))
    ]
    return Section(f"Curves by {unit}", blocks if rocs else [])
