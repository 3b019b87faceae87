"""Overlaid ROC and precision–recall curves."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.comparison.board import Board
from reportgen.content import Chart, Guide, Key, Line, Mark, Shape
from reportgen.metrics.scores.curves import Curve
from reportgen.metrics.sketches.binary import ScoreSketch
from reportgen.results import Count
from reportgen.wording import named, number


def roc_chart(curves: Mapping[str, Curve], name: str = "roc") -> Chart:
    return Chart(
        name,
        "ROC. Up and to the left is better.",
        "False positive rate",
        "True positive rate",
        [Line(curve.x, curve.y, model) for model, curve in curves.items()],
        guides=[Guide((0, 0), (1, 1), "chance", 0.58)],
    )


def pr_chart(curves: Mapping[str, Curve], chance: float, name: str = "precision-recall") -> Chart:
    return Chart(
        name,
        "Precision–recall. Up and to the right is better.",
        "Recall",
        "Precision",
        [Line(curve.x, curve.y, model, "pre") for model, curve in curves.items()],
        guides=[Guide((0, chance), (1, chance), f"chance {number(chance)}")],
    )


def with_areas(chart: Chart, board: Board, key: str) -> Chart:
    """A legend that gives each model's area."""
    lines = [model for line in chart.lines if (model := line.model)]
    keys = [Key(f"{named(model)} {board.show(key, board.value(model, key).value)}", model) for model in lines]
    return replace(chart, legend=[*keys, *chart.legend])


def roc_mark(model: str, counts: Mapping[str, Count], shape: Shape) -> list[Mark]:
    tp, fp, fn, tn = (counts[key] for key in ("tp", "fp", "fn", "tn"))
    return [Mark(fp / (fp + tn), tp / (tp + fn), model, shape)]


def pr_mark(model: str, counts: Mapping[str, Count], shape: Shape, *, negatives: bool = False) -> list[Mark]:
    hits, false, missed = (counts[key] for key in (("tn", "fn", "fp") if negatives else ("tp", "fp", "fn")))
    return [Mark(hits / (hits + missed), hits / (hits + false), model, shape)] if hits + false else []


def confusion_counts(board: Board, model: str) -> dict[str, Count]:
    confusion = board.models[model].confusion or {}
    return {key: amount for key, amount in confusion.items() if not isinstance(amount, dict)}


def binary_curves(sketches: Mapping[str, ScoreSketch], prevalence: float) -> tuple[Chart, Chart]:
    rocs = {model: sketch.roc for model, sketch in sketches.items() if sketch.roc}
    precisions = {model: sketch.precision_recall for model, sketch in sketches.items() if sketch.precision_recall}
    return roc_chart(rocs), pr_chart(precisions, prevalence)


def binary_overview(
    board: Board, sketches: Mapping[str, ScoreSketch], prevalence: float, recommended: str
) -> list[Chart]:
    """Both curves, the recommended one first. A model with no scores is a point."""
    if not 0 < prevalence < 1:
        return []
    roc, pr = binary_curves(sketches, prevalence)
    of_negatives = {model: sketch.of_negatives for model, sketch in sketches.items() if sketch.of_negatives}
    if of_negatives:
        pr = replace(
            pr_chart(of_negatives, 1 - prevalence, "precision-recall-negatives"),
            caption="Precision–recall for the negatives. Up and to the right is better.",
            x_label="Recall of negatives (specificity)",
            y_label="Precision for negatives (NPV)",
        )
    hard = {model: confusion_counts(board, model) for model in board.drawn if model not in sketches}
    keys = [Key(model, model, "circle") for model in hard]
    roc_marks = [mark for model in hard for mark in roc_mark(model, hard[model], "circle")]
    pr_marks = [mark for model in hard for mark in pr_mark(model, hard[model], "circle", negatives=bool(of_negatives))]
    roc = with_areas(replace(roc, marks=roc_marks, legend=keys), board, "auroc")
    pr = with_areas(replace(pr, marks=pr_marks, legend=keys), board, "aupr_negative" if of_negatives else "aupr")
    return [roc, pr] if recommended == "auroc" else [pr, roc]
