"""What happens at a threshold: operating points, sweeps and confusion matrices."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from reportgen.comparison.board import Board
from reportgen.content import Cell, Chart, Key, Line, Mark, Panels, Section, Shape, Table
from reportgen.metrics.arrays import Floats
from reportgen.metrics.scores.counts import Counts
from reportgen.metrics.scores.points import TOP_LEFT
from reportgen.metrics.scores.scale import Scale
from reportgen.metrics.sketches.binary import ScoreSketch
from reportgen.results import OperatingPoint, as_count
from reportgen.sections.cells import model_cell, model_keys, words
from reportgen.sections.curves import binary_curves, confusion_counts, pr_mark, roc_mark
from reportgen.wording import named, number, percent, score, sentence, tallied, when

_SHAPES: dict[str, Shape] = {
    "youden": "triangle",
    "equal_error": "square",
    "closest_corner": "diamond",
    "best_fbeta": "star",
    "min_cost": "cross",
}


def _rule_label(rule: str, beta: float) -> str:
    labels = {"closest_corner": "Closest to corner", "best_fbeta": f"Best F{beta:g}", "min_cost": "Least cost"}
    return labels.get(rule, rule.replace("_", " ").capitalize())


def _fbeta(tp: Floats, fp: Floats, positives: float, beta: float) -> Floats:
    return (1 + beta**2) * tp / (tp + fp + beta**2 * positives)


def operating_points(board: Board, sketches: Mapping[str, ScoreSketch], prevalence: float, beta: float) -> Section:
    chosen = {
        model: {rule: point for rule, point in board.models[model].operating_points.items() if point}
        for model in sketches
    }
    if not any(chosen.values()):
        return Section("Operating points", [])
    in_use = {model: counts for model in board.drawn if (counts := confusion_counts(board, model))}

    def marked(chart: Chart, rules: tuple[str, ...], mark: Callable[..., list[Mark]]) -> Chart:
        marks = [each for model, counts in in_use.items() for each in mark(model, counts, "circle")]
        keys = [Key("In use", None, "circle")] if in_use else []
        for rule in rules:
            points = {model: own[rule] for model, own in chosen.items() if rule in own}
            marks += [each for model, point in points.items() for each in mark(model, dict(point), _SHAPES[rule])]
            keys += [Key(_rule_label(rule, beta), None, _SHAPES[rule])] if points else []
        return replace(chart, name=f"{chart.name}-points", marks=marks, legend=keys)

    roc, pr = binary_curves(sketches, prevalence)
    roc = replace(marked(roc, TOP_LEFT, roc_mark), caption="Three ways to pick the ROC curve’s “top left”.")
    pr = replace(marked(pr, ("best_fbeta", "min_cost"), pr_mark), caption="The best balance of precision and recall.")
    header = [words("Model"), words("Rule"), *map(Cell, ["Threshold", "Recall", "FPR", "Precision", f"F{beta:g}"])]
    rows = [
        [model_cell(model) if place == 0 else Cell(), words(_rule_label(rule, beta)), *_point_cells(point, beta)]
        for model, own in chosen.items()
        for place, (rule, point) in enumerate(own.items())
    ]
    caption = (
        "These points are chosen on the test set itself, so their figures are optimistic and are never tested or "
        "ranked. An honest figure comes from a threshold chosen on other rows."
    )
    panels = Panels([roc, pr], legend=model_keys(dict.fromkeys([*sketches, *in_use])))
    return Section("Operating points", [panels, Table(header, rows, caption, "dense")])


def _point_cells(point: OperatingPoint, beta: float) -> list[Cell]:
    tp, fp, positives = point.tp, point.fp, point.tp + point.fn
    fbeta = float(_fbeta(np.array(tp), np.array(fp), positives, beta))
    rates = [tp / positives, fp / (fp + point.tn), tp / (tp + fp), fbeta]
    return [Cell(score(point.threshold)), *(Cell(number(rate)) for rate in rates)]


def sweeps(sketches: Mapping[str, ScoreSketch], beta: float, costs: tuple[float, float] | None) -> Section:
    counted = {model: sketch for model, sketch in sketches.items() if sketch.roc}
    if not counted:
        return Section("Thresholds", [])
    scales = {sketch.scale for sketch in counted.values()}
    kind = next(iter(scales)).kind
    common_scale = len(counted) == 1 or (len(scales) == 1 and kind != "raw")

    def chart(name: str, label: str, height: Callable[[Counts], Floats]) -> Chart:
        lines = []
        for model, sketch in counted.items():
            sweep = sketch.sweep
            flagged = (sweep.tp + sweep.fp) / (sweep.positives + sweep.negatives)
            x = (
                sketch.scale.orient(sweep.thresholds.astype(np.float64).clip(-1e300, 1e300))
                if common_scale
                else flagged
            )
            lines.append(Line(x, height(sweep), model, "post" if common_scale else "pre"))
        x_label = "Threshold" if common_scale else "Share of rows flagged"
        x_limits = None if common_scale and kind != "probability" else (0, 1)
        return Chart(f"{name}-by-threshold", "", x_label, label, lines, x_limits=x_limits, size="third")

    charts = [
        chart("precision", "Precision", lambda sweep: sweep.tp / (sweep.tp + sweep.fp)),
        chart("recall", "Recall", lambda sweep: sweep.tp / sweep.positives),
        chart("fbeta", f"F{beta:g}", lambda sweep: _fbeta(sweep.tp, sweep.fp, sweep.positives, beta)),
    ]
    caption = f"A stricter threshold trades recall for precision, and F{beta:g} peaks where they balance best."
    if not common_scale:
        caption += " The models score on different scales, so thresholds are shown as the share of rows that they flag."
    if costs:
        of_fp, of_fn = costs
        cost = chart(
            "cost",
            "Cost per row",
            lambda sweep: (
                (sweep.fp * of_fp + (sweep.positives - sweep.tp) * of_fn) / (sweep.positives + sweep.negatives)
            ),
        )
        charts = [replace(each, size="low") for each in [*charts, replace(cost, y_limits=None)]]
        caption += f" A false alarm costs {of_fp:g} and a miss {of_fn:g}."
    return Section("Thresholds", [Panels(charts, caption, model_keys(counted))])


def flagging_rule(threshold: float, scale: Scale) -> str:
    return f"a score of at {'most' if scale.lower else 'least'} {score(threshold)}"


def _stops(sketch: ScoreSketch) -> list[tuple[str, float, float]]:
    return [
        (sentence(f"by {flagging_rule(threshold, sketch.scale)}"), as_count(tp), as_count(fp))
        for threshold, tp, fp in zip(*sketch.stops, strict=True)
    ]


def confusion_matrices(
    board: Board, sketches: Mapping[str, ScoreSketch], classes: list[str], bases: Mapping[str, str], *, weighted: bool
) -> Section:
    def row(label: str, *amounts: float) -> list[Cell]:
        total = sum(amounts)
        shares = [amount / total if total else 0 for amount in amounts]
        cells = [
            Cell(tallied(amount), percent(share), heat=share) for amount, share in zip(amounts, shares, strict=True)
        ]
        return [words(label), *cells]

    tables = []
    for model in board.drawn:
        if counts := confusion_counts(board, model):
            rows = [row("Positive", counts["tp"], counts["fn"]), row("Negative", counts["fp"], counts["tn"])]
            header = [Cell(), Cell("Flagged"), Cell("Not flagged")]
            totals = counts["tp"] + counts["fn"], counts["fp"] + counts["tn"]
            stops = _stops(sketches[model]) if model in sketches else []
            tables.append(
                Table(
                    header, rows, sentence(f"by {bases[model]}"), "matrix", model, "third", stops=stops, totals=totals
                )
            )
    caption = (
        f"Rows are the truth (positive is “{named(classes[1])}”, negative “{named(classes[0])}”), "
        f"shaded by their share of the row.{when(weighted, ' The counts are sums of weights.')}"
    )
    return Section("Confusion matrices", [Panels(tables, caption)] if tables else [])
