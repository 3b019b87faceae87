"""What happens at a threshold: operating points, sweeps and confusion matrices."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Chart, Line, Panels, Section, Shape, TableBlock
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.points import TOP_LEFT, Point
from reportgen.kernels.ranking import Counts
from reportgen.kernels.scale import Scale
from reportgen.results import as_count
from reportgen.sections.cells import model_cell, model_keys, words
from reportgen.tasks.binary.curve_sections import CurveChart, binary_pr, binary_roc, counts_in_use, counts_of
from reportgen.tasks.binary.sections import share_flagged
from reportgen.tasks.binary.summary import ScoreSummary, sought_in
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


def operating_points(
    board: Leaderboard, summaries: Mapping[str, ScoreSummary], prevalence: float, beta: float
) -> Section:
    chosen = {
        model: {
            rule: Point(point.threshold, counts_of(point))
            for rule, point in board.models[model].operating_points.items()
            if point
        }
        for model in summaries
    }
    if not any(chosen.values()):
        return Section("Operating points", [])
    in_use = counts_in_use(board)

    def marked(curves: CurveChart, rules: tuple[str, ...], caption: str) -> Chart:
        curves = curves.marked("In use", "circle", in_use)
        for rule in rules:
            points = {model: own[rule].counts for model, own in chosen.items() if rule in own}
            curves = curves.marked(_rule_label(rule, beta), _SHAPES[rule], points)
        chart = curves.with_named_points(board)
        return replace(chart, name=f"{chart.name}-points", caption=f"{caption}{when(chart.log_x, ', on a log axis')}.")

    roc = marked(binary_roc(board, summaries), TOP_LEFT, "Three ways to pick the ROC curve’s “top left”")
    of_negatives = sought_in(summaries).negatives
    subject = "How these thresholds serve the negatives" if of_negatives else "The best balance of precision and recall"
    pr = marked(binary_pr(summaries, prevalence, of_negatives=of_negatives), ("best_fbeta", "min_cost"), subject)
    pr = replace(pr, name="precision-recall-points")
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
    panels = Panels([roc, pr], legend=model_keys(dict.fromkeys([*summaries, *in_use])))
    return Section("Operating points", [panels, TableBlock(header, rows, caption, "dense")])


def _point_cells(point: Point, beta: float) -> list[Cell]:
    rates = point.counts.recall(), point.counts.fpr(), point.counts.precision(), point.counts.fbeta(beta)
    return [Cell(score(point.threshold)), *(Cell(number(rate)) for rate in rates)]


def sweeps(summaries: Mapping[str, ScoreSummary], beta: float, costs: tuple[float, float] | None) -> Section:
    counted = {model: summary.sweep for model, summary in summaries.items() if summary.sweep}
    if not counted:
        return Section("Thresholds", [])
    sought, scales = sought_in(summaries), {summaries[model].sought_scale for model in counted}
    scale = next(iter(scales))
    common_scale = len(counted) == 1 or (len(scales) == 1 and scale.kind != "raw")
    log = any(summaries[model].log_scores for model in counted) if common_scale else bool(sought.floor)
    x_label = ("1 − threshold" if log and scale.lower else "Threshold") if common_scale else share_flagged(sought)
    # Few would act on a probability that is far below the prevalence.
    left = sought.floor * (10 if common_scale else 1) if log else 0
    x_limits = None if common_scale and scale.kind != "probability" else (left, 1)

    def across(sweep: Counts) -> Floats:
        if not common_scale:
            return (sweep.tp + sweep.fp) / (sweep.positives + sweep.negatives)
        thresholds = sweep.thresholds.astype(np.float64).clip(-1e300, 1e300)
        return scale.probabilities(thresholds) if log else scale.orient(thresholds)

    def chart(name: str, label: str, height: Callable[[Confusion], Floats]) -> Chart:
        lines = [
            Line(across(sweep), height(sweep.confusion()), model, "post" if common_scale else "pre")
            for model, sweep in counted.items()
        ]
        return Chart(f"{name}-by-threshold", "", x_label, label, lines, x_limits=x_limits, log_x=log, size="third")

    whose = when(sought.negatives, " (negatives)")
    charts = [
        chart("precision", f"Precision{whose}", Confusion.precision),
        chart("recall", f"Recall{whose}", Confusion.recall),
        chart("fbeta", f"F{beta:g}{whose}", lambda counts: counts.fbeta(beta)),
    ]
    caption = f"A stricter threshold trades recall for precision, and F{beta:g} peaks where they balance best."
    caption += when(log, " The axis is logarithmic.")
    if not common_scale:
        caption += " The models score on different scales, so thresholds are shown as the share of rows that they flag."
    if costs:
        cost = chart("cost", "Cost per row", lambda counts: counts.cost(*costs[:: -1 if sought.negatives else 1]))
        charts = [replace(each, size="low") for each in [*charts, replace(cost, y_limits=None)]]
        caption += f" A false alarm costs {costs[0]:g} and a miss {costs[1]:g}."
    return Section("Thresholds", [Panels(charts, caption, model_keys(counted))])


def flagging_rule(threshold: float, scale: Scale) -> str:
    return f"a score of at {'most' if scale.lower else 'least'} {score(threshold)}"


def _stops(summary: ScoreSummary) -> list[tuple[str, float, float]]:
    return [
        (sentence(f"by {flagging_rule(threshold, summary.scale)}"), as_count(tp), as_count(fp))
        for threshold, tp, fp in zip(*summary.stops, strict=True)
    ]


def confusion_matrices(
    board: Leaderboard,
    summaries: Mapping[str, ScoreSummary],
    classes: list[str],
    bases: Mapping[str, str],
    *,
    weighted: bool,
) -> Section:
    def row(label: str, *amounts: float) -> list[Cell]:
        total = sum(amounts)
        shares = [amount / total if total else 0 for amount in amounts]
        cells = [
            Cell(tallied(amount), percent(share), heat=share) for amount, share in zip(amounts, shares, strict=True)
        ]
        return [words(label), *cells]

    tables = []
    for model, (tp, fp, fn, tn) in counts_in_use(board).items():
        header, rows = (
            [Cell(), Cell("Flagged"), Cell("Not flagged")],
            [row("Positive", tp, fn), row("Negative", fp, tn)],
        )
        table = TableBlock(header, rows, sentence(f"by {bases[model]}"), "matrix", model, "third")
        stops = _stops(summaries[model]) if model in summaries else []
        tables.append(replace(table, stops=stops, totals=(tp + fn, fp + tn)))
    caption = (
        f"Rows are the truth (positive is “{named(classes[1])}”, negative “{named(classes[0])}”), "
        f"shaded by their share of the row.{when(weighted, ' The counts are sums of weights.')}"
    )
    return Section("Confusion matrices", [Panels(tables, caption)] if tables else [])
