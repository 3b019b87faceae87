"""The threshold explorer, and the thresholds that the reader finds along a binary task's curves."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Chart, Dial, Explorer, Readings, Readout
from reportgen.kernels.confusion import Confusion
from reportgen.results import Data, ModelResult
from reportgen.tasks.binary.stops import Tried, shared_thresholds
from reportgen.tasks.binary.summary import ScoreSummary
from reportgen.wording import when

Measure = Callable[[Confusion, Floats], Floats]
"""Of the counts at some thresholds."""

RATES: dict[Readout, Measure] = {
    "threshold": lambda _, thresholds: thresholds,
    "precision": lambda counts, _: counts.precision(),
    "recall": lambda counts, _: counts.recall(),
    "fpr": lambda counts, _: counts.fpr(),
    "flagged": lambda counts, _: (counts.tp + counts.fp) / sum(counts),
}


def with_thresholds(chart: Chart, summaries: Mapping[str, ScoreSummary], across: Measure, up: Measure) -> Chart:
    """Each model's line is read at that model's stops."""

    def readings(tried: Tried) -> Readings:
        counts = Confusion(*tried.counts[::-1]) if chart.of_negatives else tried.counts
        with np.errstate(invalid="ignore", divide="ignore"):  # With nothing flagged there is no precision.
            return Readings(across(counts, tried.thresholds), up(counts, tried.thresholds), tried.thresholds)

    lines = [
        replace(line, readings=readings(summaries[line.model].tried)) if line.model else line for line in chart.lines
    ]
    return replace(chart, lines=lines)


def explored(
    chart: Chart, summaries: Mapping[str, ScoreSummary], x: Readout, y: Readout, *, of_negatives: bool
) -> Chart:
    """A chart of one rate against another, on which the explorer moves each model's point."""
    return with_thresholds(replace(chart, rates=(x, y), of_negatives=of_negatives), summaries, RATES[x], RATES[y])


def explorer(board: Leaderboard, summaries: Mapping[str, ScoreSummary], beta: float, data: Data) -> Explorer:
    dials = [_dial(model, summary, board.models[model], beta) for model, summary in summaries.items()]
    remarks = [
        when(data.weighted or data.assumed_prevalence, "They are sums of weights."),
        when(data.folds, "They pool the folds, where the tables give means over them."),
        when(any(own.runs > 1 for own in board.models.values()), "They are those of each model’s first run."),
    ]
    return Explorer(dials, _shared(summaries), beta, " ".join(filter(None, remarks)))


def _changes(counts: Confusion) -> Bools:
    """Whether each stop flags more than the one before."""
    return np.append(True, (np.diff(counts.tp) > 0) | (np.diff(counts.fp) > 0))


def _start(summary: ScoreSummary, result: ModelResult, beta: float) -> tuple[float, str]:
    thresholds, counts = summary.tried.thresholds, summary.tried.counts
    if result.threshold is not None:
        return summary.shown[result.threshold], "the threshold in use"
    if result.confusion:
        own = Confusion(**result.confusion)
        nearest = (np.abs(counts.tp - own.tp) + np.abs(counts.fp - own.fp)).argmin()
        return float(thresholds[nearest]), "the stop nearest to the file’s own predictions, which are in use"
    return float(thresholds[counts.fbeta(beta).argmax()]), f"near the best F{beta:g}, since no threshold is in use"


def _dial(model: str, summary: ScoreSummary, result: ModelResult, beta: float) -> Dial:
    thresholds, counts = summary.tried.thresholds, summary.tried.counts
    changes = _changes(counts)
    # The first and last stop with some counts vouch for every threshold between them.
    kept = changes | np.append(changes[1:], True)
    tp, fp = counts.tp[kept], counts.fp[kept]
    return Dial(model, thresholds[kept], tp, fp, *_start(summary, result, beta), summary.scale.lower)


def _shared(summaries: Mapping[str, ScoreSummary]) -> Floats:
    """Where several models score on one scale: its round thresholds at which some model's counts change."""
    scale, *others = {summary.scale for summary in summaries.values()}
    if others or len(summaries) < 2 or scale.kind == "raw":
        return np.empty(0)
    thresholds = shared_thresholds(scale)[:: 1 if scale.lower else -1]
    tried = [summary.tried for summary in summaries.values()]
    counts = sum(np.array(own.counts)[:, np.isin(own.thresholds, thresholds)] for own in tried)
    return thresholds[_changes(Confusion(*np.asarray(counts)))]
