"""Paired differences, as forest plots."""

from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Forest, Section, Whisker
from reportgen.results import Comparison
from reportgen.sections.cells import span_of, widening, words
from reportgen.wording import level, named, p_value


def paired_differences(board: Leaderboard, beyond: Leaderboard | None = None) -> Section:
    """`beyond` is for new test sets, and is shown for the ranking metric."""
    keys = [key for key in board.differences if len(board.values(key)) > 1]
    if not keys:
        return Section("Paired differences", [])
    introduction = (
        "The models are scored on the same rows, so a difference is known more precisely than their separate "
        f"intervals suggest. Bars are {level(board.confidence)} intervals."
    )
    # Every model is listed for the ranking metric of one test set, and the drawn ones for the rest.
    forests = [_forest(board, key, everyone=key == board.ranked_by and not beyond) for key in keys]
    if beyond and board.ranked_by in keys:
        new = _forest(beyond, board.ranked_by, everyone=False)
        forests.insert(1, replace(new, name=f"{new.name}-beyond", label=f"{new.label}, on new test sets"))
    return Section("Paired differences", [introduction, *forests])


def _finding(board: Leaderboard, pair: Comparison) -> Cell:
    if not board.differ(pair.metric, pair.a, pair.b):
        return words("untested" if pair.p is None else "unclear")
    if not board.metrics[pair.metric].ranks:
        return words("higher" if (pair.difference or 0) > 0 else "lower")
    ahead = board.is_better(pair.metric, pair.a, pair.b)
    return Cell("better" if ahead else "worse", words=True, tone="good" if ahead else "bad")


def _forest(board: Leaderboard, key: str, *, everyone: bool) -> Forest:
    reference, metric, having = board.reference(key), board.metrics[key], board.values(key)
    assert reference is not None
    listed = board.order if everyone or len(having) <= len(board.drawn) else board.drawn
    rows = []
    for model in listed:
        if model != reference and model in having:
            pair = board.pair(key, model, reference)
            gap = Cell(board.show(key, pair.difference, signed=True), board.show_span(key, pair))
            cells = [gap, Cell(p_value(pair.p, 1 - board.confidence)), _finding(board, pair)]
            rows.append(Whisker(model, pair.difference or 0, span_of(pair), cells))
    return Forest(
        f"differences-{key}",
        f"{metric.label} of each model minus that of {named(reference)}. A bar across the line may be no difference."
        + widening(board, key, "The bars and p-values"),
        f"{metric.label} against {named(reference)}",
        {"higher": ("worse", "better"), "lower": ("better", "worse")}.get(metric.better, ("lower", "higher")),
        [Cell("Difference"), Cell("p"), words("Finding")],
        rows,
    )
