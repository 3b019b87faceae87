"""What the scores say at every threshold: curves, calibration, gain and distributions."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Chart, Guide, Key, Line, Mark, Panels, Section, Shape, TableBlock
from reportgen.kernels.calibration import DECISION_POINTS, net_benefit
from reportgen.kernels.confusion import Confusion
from reportgen.sections.cells import metric_label, model_cell, model_keys, span_of, value_cell, words
from reportgen.sections.curves import lines_of, pr_chart, roc_chart, with_areas
from reportgen.tasks.binary.summary import Calibration, ScoreSummary
from reportgen.wording import level, named, percent, when


def roc_mark(model: str, counts: Confusion, shape: Shape) -> list[Mark]:
    return [Mark(counts.fpr(), counts.recall(), model, shape)]


def pr_mark(model: str, counts: Confusion, shape: Shape, *, negatives: bool = False) -> list[Mark]:
    counts = Confusion(*counts[::-1]) if negatives else counts
    return [Mark(counts.recall(), counts.precision(), model, shape)] if counts.tp + counts.fp else []


def counts_in_use(board: Leaderboard) -> dict[str, Confusion]:
    """Of the drawn models that flag rows, by a threshold or by their own predictions."""
    return {model: Confusion(**counts) for model in board.drawn if (counts := board.models[model].confusion)}


def binary_curves(summaries: Mapping[str, ScoreSummary], prevalence: float) -> tuple[Chart, Chart]:
    rocs = {model: summary.roc for model, summary in summaries.items() if summary.roc}
    precisions = {model: summary.precision_recall for model, summary in summaries.items() if summary.precision_recall}
    return roc_chart(rocs), pr_chart(precisions, prevalence)


def binary_overview(
    board: Leaderboard, summaries: Mapping[str, ScoreSummary], prevalence: float, recommended: str
) -> list[Chart]:
    """Both curves, the recommended one first. A model with no scores is a point."""
    if not 0 < prevalence < 1:
        return []
    roc, pr = binary_curves(summaries, prevalence)
    of_negatives = {model: summary.of_negatives for model, summary in summaries.items() if summary.of_negatives}
    if of_negatives:
        pr = replace(
            pr_chart(of_negatives, 1 - prevalence, "precision-recall-negatives"),
            caption="Precision–recall for the negatives. Up and to the right is better.",
            x_label="Recall of negatives (specificity)",
            y_label="Precision for negatives (NPV)",
        )
    hard = {model: counts for model, counts in counts_in_use(board).items() if model not in summaries}
    keys = [Key(model, model, "circle") for model in hard]
    roc_marks = [mark for model in hard for mark in roc_mark(model, hard[model], "circle")]
    pr_marks = [mark for model in hard for mark in pr_mark(model, hard[model], "circle", negatives=bool(of_negatives))]
    roc = with_areas(replace(roc, marks=roc_marks, legend=keys), board, "auroc")
    pr = with_areas(replace(pr, marks=pr_marks, legend=keys), board, "aupr_negative" if of_negatives else "aupr")
    return [roc, pr] if recommended == "auroc" else [pr, roc]


def _reliability(calibrated: Mapping[str, Calibration], confidence: float) -> Chart:
    marks = [
        Mark(x, each.value or 0, model, "dot", span_of(each))
        for model, own in calibrated.items()
        for x, each in zip(own.predicted.tolist(), own.observed, strict=True)
    ]
    top = min(1.0, 1.1 * max(max(mark.x, *mark.span or (0, 0)) for mark in marks))
    return Chart(
        "reliability",
        f"Reliability: true probabilities lie on the diagonal. Bars are {level(confidence)} intervals.",
        "Mean probability",
        "Share positive",
        [
            Line(own.predicted, np.array([each.value for each in own.observed]), name)
            for name, own in calibrated.items()
        ],
        marks,
        guides=[Guide((0, 0), (top, top))],
        x_limits=(0, top),
        y_limits=(0, top),
        size="third",
    )


def _decision_curve(calibrated: Mapping[str, Calibration], prevalence: float) -> Chart:
    benefits = [(model, own.net_benefit) for model, own in calibrated.items()]
    flag_all = None, net_benefit(prevalence, 1 - prevalence)
    return Chart(
        "decision-curve",
        "Net benefit: a model helps where it beats flagging all, and none (0).",
        "Probability to act at",
        "Net benefit",
        [Line(DECISION_POINTS, benefit.clip(min=-prevalence), model) for model, benefit in [*benefits, flag_all]],
        guides=[Guide((0, 0), (1, 0))],
        legend=[Key("Flag every row")],
        y_limits=(-0.15 * prevalence, 1.05 * prevalence),
        size="third",
    )


def calibration(board: Leaderboard, summaries: Mapping[str, ScoreSummary], prevalence: float) -> Section:
    gains = {model: summary.gain for model, summary in summaries.items() if summary.gain}
    if not gains:
        return Section("Calibration", [])
    calibrated = {model: summary.calibration for model, summary in summaries.items() if summary.calibration}
    gain = Chart(
        "gain",
        "Gain: the sooner a curve rises, the fewer rows need review.",
        "Share of rows flagged",
        "Share of positives",
        lines_of(gains),
        guides=[Guide((0, 0), (1, 1))],
        size="third" if calibrated else "low",
    )
    charts = [_reliability(calibrated, board.confidence), _decision_curve(calibrated, prevalence)] if calibrated else []
    rows = [
        [
            model_cell(model),
            *([value_cell(board, "ece", board.value(model, "ece"))] if calibrated else []),
            *(Cell(percent(share), order=share) for share in board.models[model].gain.values()),
        ]
        for model in gains
    ]
    header = [words("Model"), *([Cell(metric_label(board, "ece"))] if calibrated else [])]
    header += [Cell(f"In top {float(share):.0%}") for share in board.models[next(iter(gains))].gain]
    caption = "The share of all positives that the top-scored rows hold."
    caption += when(calibrated, " ECE and reliability use ten bins of equal mass, with equal scores kept together.")
    panels, table = Panels([*charts, gain], legend=model_keys(gains)), TableBlock(header, rows, caption, "dense")
    return Section("Calibration and gain" if calibrated else "Cumulative gain", [panels, table])


def distributions(board: Leaderboard, summaries: Mapping[str, ScoreSummary], classes: list[str]) -> Section:
    charts = []
    for place, (model, summary) in enumerate(summaries.items(), 1):
        edges, (positives, negatives) = summary.scale.orient(summary.edges), summary.bars
        top, threshold = 1.05 * float(max(positives.max(), negatives.max())), board.models[model].threshold
        inside = threshold is not None and edges.min() <= threshold <= edges.max()
        charts.append(
            Chart(
                f"scores-{place}",
                "",
                "Score",
                "Share of class",
                [
                    Line(edges, np.append(shares, shares[-1]), owner, "post", filled=True)
                    for shares, owner in ((negatives, None), (positives, model))
                ],
                guides=[Guide((threshold, 0), (threshold, top))] if threshold is not None and inside else [],
                legend=[Key("Positives", model, "area"), Key("Negatives", None, "area")],
                x_limits=(float(edges.min()), float(edges.max())),
                y_limits=(0, top),
                size="third",
                model=model,
            )
        )
    caption = (
        f"The less the positives (“{named(classes[1])}”) and the negatives overlap, the better. "
        "An upright line marks the threshold."
    )
    return Section("Score distributions", [Panels(charts, caption)] if charts else [])
