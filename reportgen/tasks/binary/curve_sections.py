"""The ROC and precision–recall charts of a binary task, with their bands and marks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.metric_names import parse_metric
from reportgen.content import Chart, Key, Mark, Panels, Section, Shape
from reportgen.kernels.confusion import Confusion
from reportgen.results import OperatingPoint
from reportgen.sections.curves import pr_chart, roc_chart, with_areas
from reportgen.tasks.binary.explorer import explored
from reportgen.tasks.binary.log_axes import is_small, log_floor
from reportgen.tasks.binary.summary import ScoreSummary, class_curves_in, sought_in
from reportgen.wording import level, when

_MOST_BANDS = 3
_ROC_SHAPES: tuple[Shape, ...] = ("star", "cross", "diamond", "square", "triangle")

AtThreshold = tuple[float | None, Confusion]
"""A threshold, or None for a file's own predictions, and the counts that it gives."""


@dataclass(frozen=True, eq=False)
class CurveChart:
    """A chart that knows where a confusion matrix lies on it."""

    chart: Chart
    is_roc: bool

    def marked(
        self, label: str, shape: Shape, points: Mapping[str, AtThreshold], owner: str | None = None
    ) -> "CurveChart":
        """A point for each model, under one key. A point that flags nothing has no precision."""
        marks = []
        for model, (threshold, own) in points.items():
            counts = Confusion(*own[::-1]) if self.chart.of_negatives else own
            mark = partial(Mark, model=model, shape=shape, threshold=threshold, label=label)
            if self.is_roc:
                marks.append(mark(counts.fpr(), counts.recall()))
            elif counts.tp + counts.fp:
                marks.append(mark(counts.recall(), counts.precision()))
        keys = [Key(label, owner, shape)] if marks else []
        chart = replace(self.chart, marks=[*self.chart.marks, *marks], legend=[*self.chart.legend, *keys])
        return replace(self, chart=chart)

    def with_named_points(self, board: Leaderboard) -> Chart:
        """The metrics that are points on this curve, in the shapes that are still free."""
        taken = {key.shape for key in self.chart.legend}
        shapes = [shape for shape in _ROC_SHAPES[:: 1 if self.is_roc else -1] if shape not in taken]
        keys = dict.fromkeys(key for model in board.drawn for key in board.models[model].points)
        marked = self
        for place, key in enumerate(key for key in keys if _is_on_roc(key) == self.is_roc):
            marked = marked.marked(board.metrics[key].label, shapes[place % len(shapes)], _named_points(board, key))
        return marked.chart


def counts_of(point: OperatingPoint) -> Confusion:
    return Confusion(point.tp, point.fp, point.fn, point.tn)


def flagging_in_use(board: Leaderboard) -> dict[str, AtThreshold]:
    """Of the drawn models that flag rows, by a threshold or by their own predictions."""
    results = {model: board.models[model] for model in board.drawn}
    return {model: (own.threshold, Confusion(**own.confusion)) for model, own in results.items() if own.confusion}


def _named_points(board: Leaderboard, key: str) -> dict[str, AtThreshold]:
    points = {model: board.models[model].points.get(key) for model in board.drawn}
    return {model: (point.threshold, counts_of(point)) for model, point in points.items() if point}


def _is_on_roc(key: str) -> bool:
    name = parse_metric(key)
    return bool({name.base, name.condition} & {"fpr", "specificity"})


def _ranking_fpr(board: Leaderboard) -> float | None:
    """Where the ranking metric lies across the ROC, if it is a point on it: as named, or else the least above 0."""
    if not ((points := _named_points(board, board.ranked_by)) and _is_on_roc(board.ranked_by)):
        return None
    name = parse_metric(board.ranked_by)
    named = {"fpr": name.target, "specificity": 1 - name.target}.get(name.condition)
    return float(named) if named else min(filter(None, (counts.fpr() for _, counts in points.values())), default=None)


def binary_roc(board: Leaderboard, summaries: Mapping[str, ScoreSummary], *, bands: bool = False) -> CurveChart:
    sought, fpr = sought_in(summaries), _ranking_fpr(board)
    of_negatives, floor = sought.negatives, sought.floor
    if fpr and is_small(fpr):
        of_negatives, floor = False, min(log_floor(fpr), 1 if of_negatives else floor or 1)
    sides = class_curves_in(summaries, of_negatives=of_negatives)
    chart = roc_chart({model: own.log_roc if floor else own.roc for model, own in sides.items()}, bands=bands)
    if floor:
        chance = [replace(guide, along=0.8) for guide in chart.guides]
        chart = replace(chart, log_x=True, x_limits=(floor, 1), guides=chance)
    if of_negatives:
        chart = replace(chart, x_label="False negative rate", y_label="True negative rate (specificity)")
    return CurveChart(explored(chart, summaries, "fpr", "recall", of_negatives=of_negatives), is_roc=True)


def binary_pr(
    summaries: Mapping[str, ScoreSummary], prevalence: float, *, of_negatives: bool = False, bands: bool = False
) -> CurveChart:
    sides = class_curves_in(summaries, of_negatives=of_negatives)
    curves = {model: own.precision_recall for model, own in sides.items()}
    chance = 1 - prevalence if of_negatives else prevalence
    chart = pr_chart(curves, chance, bands=bands)
    if is_small(chance):  # The line is then the axis, and the curves would run through its label.
        chart = replace(chart, guides=[replace(guide, label="") for guide in chart.guides])
    if of_negatives:
        chart = replace(
            chart,
            name="precision-recall-negatives",
            x_label="Recall of negatives (specificity)",
            y_label="Precision for negatives (NPV)",
        )
    return CurveChart(explored(chart, summaries, "recall", "precision", of_negatives=of_negatives), is_roc=False)


def binary_overview(
    board: Leaderboard, summaries: Mapping[str, ScoreSummary], prevalence: float, recommended: str
) -> Section:
    """Both curves, the recommended one first. A model with no scores is a point."""
    if not 0 < prevalence < 1:
        return Section("Curves", [])
    bands, of_negatives = len(summaries) <= _MOST_BANDS, "aupr_negative" in (recommended, board.ranked_by)

    def finished(curves: CurveChart, title: str, corner: str, area: str) -> Chart:
        for model, point in flagging_in_use(board).items():
            curves = curves if model in summaries else curves.marked(model, "circle", {model: point}, model)
        chart = curves.with_named_points(board)
        banded = when(any(line.band for line in chart.lines), f", with {level(board.confidence)} bands")
        subject = f"{title}{when(chart.of_negatives, ' for negatives')}{when(chart.log_x, ' on a log axis')}"
        return with_areas(replace(chart, caption=f"{subject}{banded}. Top {corner} is best."), board, area)

    roc = finished(binary_roc(board, summaries, bands=bands), "ROC", "left", "auroc")
    precisions = binary_pr(summaries, prevalence, of_negatives=of_negatives, bands=bands)
    pr = finished(precisions, "Precision–recall", "right", "aupr_negative" if of_negatives else "aupr")
    return Section("Curves", [Panels([roc, pr] if recommended == "auroc" else [pr, roc])])
