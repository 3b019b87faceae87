"""What the scores say at every threshold: calibration, gain and distributions."""

from collections.abc import Mapping

import numpy as np

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Chart, Guide, Key, Line, Mark, Panels, Section, TableBlock
from reportgen.kernels.calibration import net_benefit
from reportgen.kernels.curves import Curve
from reportgen.sections.cells import metric_label, model_cell, model_keys, span_of, value_cell, words
from reportgen.sections.curves import lines_of
from reportgen.tasks.binary.explorer import explored
from reportgen.tasks.binary.log_axes import Sought
from reportgen.tasks.binary.summary import Calibration, ScoreSummary, sought_in
from reportgen.wording import level, named, percent, when


def share_flagged(sought: Sought) -> str:
    return "Share of rows called negative" if sought.negatives else "Share of rows flagged"


def _reliability_line(own: Calibration, floor: float) -> Curve:
    """The smooth curve, as far as the axes reach. With too few cases or scores for one, the bins are joined."""
    if own.smooth and (shown := np.minimum(own.smooth.x, own.smooth.y) >= floor).any():
        first, last = np.flatnonzero(shown)[[0, -1]]
        return Curve(own.smooth.x[first : last + 1], own.smooth.y[first : last + 1])
    return Curve(own.predicted, np.array([each.value for each in own.observed]))


def _reliability(calibrated: Mapping[str, Calibration], sought: Sought, confidence: float) -> Chart:
    marks = [
        Mark(x, each.value or 0, model, "dot", span_of(each))
        for model, own in calibrated.items()
        for x, each in zip(own.predicted.tolist(), own.observed, strict=True)
        if x >= sought.floor or (each.value or 0) >= sought.floor
    ]
    curves = {model: _reliability_line(own, sought.floor) for model, own in calibrated.items()}
    ends = [*(max(mark.x, *mark.span or (0, 0)) for mark in marks), *(own.x.max() for own in curves.values())]
    log, top = bool(sought.floor), 1.0 if sought.floor else min(1.0, 1.1 * max(ends))
    return Chart(
        "reliability",
        f"Reliability{when(log, ', on log axes')}: true probabilities lie on the diagonal. "
        f"Bars are {level(confidence)} intervals.",
        "Probability of negative" if sought.negatives else "Probability",
        f"Share {sought.name}",
        lines_of(curves),
        marks,
        guides=[Guide((0, 0), (top, top))],
        x_limits=(sought.floor, top),
        y_limits=(sought.floor, top),
        log_x=log,
        log_y=log,
        size="third",
    )


def _decision_curve(calibrated: Mapping[str, Calibration], sought: Sought, prevalence: float) -> Chart:
    share, points = 1 - prevalence if sought.negatives else prevalence, next(iter(calibrated.values())).net_benefit.x
    benefits = [(model, own.net_benefit.y) for model, own in calibrated.items()]
    flag_all = None, net_benefit(share, 1 - share, points)
    action = "calling all negative" if sought.negatives else "flagging all"
    return Chart(
        "decision-curve",
        f"Net benefit{when(sought.floor, ', on a log axis')}: a model helps where it beats {action}, and none (0).",
        "Probability of negative" if sought.negatives else "Probability to act at",
        "Net benefit",
        [Line(points, benefit.clip(min=-share), model) for model, benefit in [*benefits, flag_all]],
        guides=[Guide((0, 0), (1, 0))],
        legend=[Key("Call every row negative" if sought.negatives else "Flag every row")],
        x_limits=(sought.floor, 1),
        y_limits=(-0.15 * share, 1.05 * share),
        log_x=bool(sought.floor),
        size="third",
    )


def calibration(board: Leaderboard, summaries: Mapping[str, ScoreSummary], prevalence: float) -> Section:
    gains = {model: summary.gain for model, summary in summaries.items() if summary.gain}
    if not gains:
        return Section("Calibration", [])
    calibrated = {model: summary.calibration for model, summary in summaries.items() if summary.calibration}
    sought = sought_in(summaries)
    gain = Chart(
        "gain",
        f"Gain{when(sought.floor, ', on a log axis')}: the sooner a curve rises, the fewer rows need review.",
        share_flagged(sought),
        f"Share of {sought.name}s",
        lines_of(gains),
        guides=[Guide((0, 0), (1, 1))],
        x_limits=(sought.floor, 1),
        log_x=bool(sought.floor),
        size="third" if calibrated else "low",
    )
    gain = explored(gain, summaries, "flagged", "recall", of_negatives=sought.negatives)
    charts = []
    if calibrated:
        charts = [_reliability(calibrated, sought, board.confidence), _decision_curve(calibrated, sought, prevalence)]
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
    caption += when(calibrated, " ECE and the reliability dots use ten bins of equal mass, with equal scores together.")
    if smoothed := sum(bool(own.smooth) for own in calibrated.values()):
        caption += (
            f" The lines are smooth fits{when(smoothed < len(calibrated), ', or join the dots if scores are few')}."
        )
    caption += when(calibrated and sought.floor, " A dot that would lie off the axes, as 0 does, is at their edge.")
    panels, table = Panels([*charts, gain], legend=model_keys(gains)), TableBlock(header, rows, caption, "dense")
    return Section("Calibration and gain" if calibrated else "Cumulative gain", [panels, table])


def distributions(board: Leaderboard, summaries: Mapping[str, ScoreSummary], classes: list[str]) -> Section:
    charts = []
    for place, (model, summary) in enumerate(summaries.items(), 1):
        edges, (positives, negatives) = summary.scale.orient(summary.edges), summary.bars
        top, threshold = 1.05 * float(max(positives.max(), negatives.max())), board.models[model].threshold
        # Small probabilities of the rare class are then scores near 1.
        if flipped := summary.log_scores and summary.sought_scale.lower:
            edges, threshold = 1 - edges, None if threshold is None else 1 - threshold
        inside = threshold is not None and edges.min() <= threshold <= edges.max()
        charts.append(
            Chart(
                f"scores-{place}",
                "",
                "1 − score" if flipped else "Score",
                "Share of class",
                [
                    Line(edges, np.append(shares, shares[-1]), owner, "post", filled=True)
                    for shares, owner in ((negatives, None), (positives, model))
                ],
                guides=[Guide((threshold, 0), (threshold, top))] if threshold is not None and inside else [],
                legend=[Key("Positives", model, "area"), Key("Negatives", None, "area")],
                x_limits=(float(edges.min()), float(edges.max())),
                y_limits=(0, top),
                log_x=summary.log_scores,
                size="third",
                model=model,
            )
        )
    caption = (
        f"The less the positives (“{named(classes[1])}”) and the negatives overlap, the better. "
        "An upright line marks the threshold."
    )
    if logs := sum(chart.log_x for chart in charts):
        caption += (
            f" {'The' if logs == len(charts) else 'Some'} axes are logarithmic, and their first bar takes all below."
        )
    return Section("Score distributions", [Panels(charts, caption)] if charts else [])
