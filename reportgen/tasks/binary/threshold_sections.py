"""What happens at a threshold: operating points, sweeps and confusion matrices."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Chart, Line, Panels, Readout, Section, Shape, TableBlock
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.points import TOP_LEFT, Point
from reportgen.sections.cells import model_cell, model_keys, words
from reportgen.tasks.binary.curve_sections import CurveChart, binary_pr, binary_roc, counts_of, flagging_in_use
from reportgen.tasks.binary.explorer import RATES, Measure, with_thresholds
from reportgen.tasks.binary.sections import share_flagged
from reportgen.tasks.binary.summary import ScoreSummary, sought_in
from reportgen.wording import exact, named, number, sentence, tallied, when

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
    in_use = flagging_in_use(board)

    def marked(curves: CurveChart, rules: tuple[str, ...], caption: str) -> Chart:
        curves = curves.marked("In use", "circle", in_use)
        for rule in rules:
            points = {model: (own[rule].threshold, own[rule].counts) for model, own in chosen.items() if rule in own}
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
        [
            model_cell(model) if place == 0 else Cell(),
            words(_rule_label(rule, beta)),
            *_point_cells(point, summaries[model], beta),
        ]
        for model, own in chosen.items()
        for place, (rule, point) in enumerate(own.items())
    ]
    caption = (
        "These points are chosen on the test set itself, so their figures are optimistic and are never tested or "
        "ranked. An honest figure comes from a threshold chosen on other rows."
    )
    panels = Panels([roc, pr], legend=model_keys(dict.fromkeys([*summaries, *in_use])))
    return Section("Operating points", [panels, TableBlock(header, rows, caption, "dense")])


def _point_cells(point: Point, summary: ScoreSummary, beta: float) -> list[Cell]:
    rates = point.counts.recall(), point.counts.fpr(), point.counts.precision(), point.counts.fbeta(beta)
    return [Cell(exact(summary.shown[point.threshold])), *(Cell(number(rate)) for rate in rates)]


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

    x_rate: Readout | None = "flagged" if not common_scale else None if log and scale.lower else "threshold"

    def across(counts: Confusion, thresholds: Floats) -> Floats:
        if not common_scale:
            return RATES["flagged"](counts, thresholds)
        own = thresholds.astype(np.float64).clip(-1e300, 1e300)
        return scale.probabilities(scale.orient(own)) if log else own

    def chart(name: str, label: str, height: Measure, rate: Readout | None = None) -> Chart:
        points = {model: (sweep.confusion(), scale.orient(sweep.thresholds)) for model, sweep in counted.items()}
        lines = [
            Line(across(*at), height(*at), model, "post" if common_scale else "pre") for model, at in points.items()
        ]
        drawn = Chart(f"{name}-by-threshold", "", x_label, label, lines, x_limits=x_limits, log_x=log, size="third")
        drawn = replace(drawn, rates=(x_rate, rate) if x_rate and rate else None, of_negatives=sought.negatives)
        return with_thresholds(drawn, summaries, across, height)

    whose = when(sought.negatives, " (negatives)")
    charts = [
        chart("precision", f"Precision{whose}", RATES["precision"], "precision"),
        chart("recall", f"Recall{whose}", RATES["recall"], "recall"),
        chart("fbeta", f"F{beta:g}{whose}", lambda counts, _: counts.fbeta(beta), "fbeta"),
    ]
    caption = f"A stricter threshold trades recall for precision, and F{beta:g} peaks where they balance best."
    caption += when(log, " The axis is logarithmic.")
    if not common_scale:
        caption += " The models score on different scales, so thresholds are shown as the share of rows that they flag."
    if costs:
        cost = chart("cost", "Cost per row", lambda counts, _: counts.cost(*costs[:: -1 if sought.negatives else 1]))
        charts = [replace(each, size="low") for each in [*charts, replace(cost, y_limits=None)]]
        caption += f" A false alarm costs {costs[0]:g} and a miss {costs[1]:g}."
    return Section("Thresholds", [Panels(charts, caption, model_keys(counted))])


def _percentage(share: float) -> str:
    """To a tenth, or as much finer as tells it from none and from all.

    >>> _percentage(0.897), _percentage(0.99996), _percentage(1)
    ('89.7%', '99.996%', '100.0%')
    """
    distance = 100 * min(share, 1 - share)
    return f"{share:.{min(max(-math.floor(math.log10(distance or 1)), 1), 8)}%}"


def confusion_matrices(
    board: Leaderboard,
    summaries: Mapping[str, ScoreSummary],
    classes: list[str],
    criteria: Mapping[str, str],
    *,
    weighted: bool,
) -> Section:
    def row(label: str, *amounts: float) -> list[Cell]:
        total = sum(amounts)
        shares = [amount / total if total else 0 for amount in amounts]
        cells = [
            Cell(tallied(amount), _percentage(share), heat=share) for amount, share in zip(amounts, shares, strict=True)
        ]
        return [words(label), *cells]

    tables = []
    for model, (_, (tp, fp, fn, tn)) in flagging_in_use(board).items():
        header, rows = (
            [Cell(), Cell("Flagged"), Cell("Not flagged")],
            [row("Positive", tp, fn), row("Negative", fp, tn)],
        )
        table = TableBlock(header, rows, sentence(f"by {criteria[model]}"), "matrix", model, "third")
        tables.append(replace(table, explored=model in summaries))
    caption = (
        f"Rows are the truth (positive is “{named(classes[1])}”, negative “{named(classes[0])}”), "
        f"shaded by their share of the row.{when(weighted, ' The counts are sums of weights.')}"
    )
    return Section("Confusion matrices", [Panels(tables, caption)] if tables else [])
