"""Whether the scores can be acted on: reliability, net benefit and cumulative gain."""

from collections.abc import Mapping

import numpy as np

from reportgen.comparison.board import Board
from reportgen.content import Block, Cell, Chart, ChartSize, Guide, Key, Line, Mark, Panels, Section, Table
from reportgen.metrics.scores.calibration import DECISION_POINTS, net_benefit
from reportgen.metrics.sketches.binary import ScoreSketch
from reportgen.sections.cells import metric_label, model_cell, model_keys, value_cell, words
from reportgen.wording import level, percent, when


def calibration(board: Board, sketches: Mapping[str, ScoreSketch], prevalence: float) -> Section:
    gains = {model: sketch.gain for model, sketch in sketches.items() if sketch.gain}
    if not gains:
        return Section("Calibration", [])
    calibrated = {model: sketch.calibration for model, sketch in sketches.items() if sketch.calibration}
    lines = [Line(curve.x, curve.y, model) for model, curve in gains.items()]
    diagonal = [Guide((0, 0), (1, 1))]
    size: ChartSize = "third" if calibrated else "low"
    charts = [
        Chart(
            "gain",
            "Gain: the sooner a curve rises, the fewer rows need review.",
            "Share of rows flagged",
            "Share of positives",
            lines,
            guides=diagonal,
            size=size,
        )
    ]
    if calibrated:
        top = min(
            1.0,
            1.1
            * max(max(own.predicted.max(), *(each.high or 0 for each in own.observed)) for own in calibrated.values()),
        )
        reliability = Chart(
            "reliability",
            f"Reliability: true probabilities lie on the diagonal. Bars are {level(board.confidence)} intervals.",
            "Mean probability",
            "Share positive",
            [
                Line(own.predicted, np.array([each.value for each in own.observed]), model)
                for model, own in calibrated.items()
            ],
            [
                Mark(
                    x,
                    each.value or 0,
                    model,
                    "dot",
                    None if each.low is None or each.high is None else (each.low, each.high),
                )
                for model, own in calibrated.items()
                for x, each in zip(own.predicted.tolist(), own.observed, strict=True)
            ],
            guides=[Guide((0, 0), (top, top))],
            x_limits=(0, top),
            y_limits=(0, top),
            size="third",
        )
        flag_all = Line(DECISION_POINTS, net_benefit(prevalence, 1 - prevalence).clip(min=-prevalence))
        decision = Chart(
            "decision-curve",
            "Net benefit: a model helps where it beats flagging all, and none (0).",
            "Probability to act at",
            "Net benefit",
            [
                *(
                    Line(DECISION_POINTS, own.net_benefit.clip(min=-prevalence), model)
                    for model, own in calibrated.items()
                ),
                flag_all,
            ],
            guides=[Guide((0, 0), (1, 0))],
            legend=[Key("Flag every row")],
            y_limits=(-0.15 * prevalence, 1.05 * prevalence),
            size="third",
        )
        charts = [reliability, decision, *charts]
    tops = list(board.models[next(iter(gains))].gain)
    rows = [
        [
            model_cell(model),
            *([value_cell(board, "ece", board.value(model, "ece"))] if calibrated else []),
            *(Cell(percent(share), order=share) for share in board.models[model].gain.values()),
        ]
        for model in gains
    ]
    header = [words("Model"), *([Cell(metric_label(board, "ece"))] if calibrated else [])]
    header += [Cell(f"In top {float(share):.0%}") for share in tops]
    caption = "The share of all positives that the top-scored rows hold."
    caption += when(calibrated, " ECE and reliability use ten bins of equal mass, with equal scores kept together.")
    blocks: list[Block] = [Panels(charts, legend=model_keys(gains)), Table(header, rows, caption, "dense")]
    return Section("Calibration and gain" if calibrated else "Cumulative gain", blocks)
