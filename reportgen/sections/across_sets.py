"""How the differences vary between test sets, and the mean ranks."""

import math
from collections.abc import Mapping
from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Bar, BarColumn, Cell, Intervals, Ranks, Section
from reportgen.sections.bars import bar_column
from reportgen.sections.cells import even_batches, span_of, words
from reportgen.stats.ranks import cliques, critical_difference
from reportgen.wording import count, level, named, number, when

_SIDE_BY_SIDE = 4
_FEW_SETS = 15
_MOST_RANKED = 20


def differences_by_set(board: Leaderboard, beyond: Leaderboard | None, sets: Mapping[str, Leaderboard]) -> Section:
    """A forest plot for each of the models nearest the top."""
    key, metric, reference = board.ranked_by, board.metrics[board.ranked_by], board.reference(board.ranked_by)
    rivals = [model for model in board.ranking(key) if model != reference]
    if reference is None or not rivals:
        return Section("Across test sets", [])
    relative = key in board.geometric

    def bar(own: Leaderboard, model: str, *, alone: bool) -> Bar:
        pair = own.pair(key, model, reference, adjusted=not alone)
        scale = 100 / own.values(key)[reference] if relative else 1.0
        value, span = scale * (pair.difference or 0), span_of(pair)
        text = f"{number(value, 1, signed=True)}%" if relative else board.show(key, value, signed=True)
        ends = span and (scale * span[0], scale * span[1])
        return Bar(model, value, ends, Cell(text, strong=own.significant(pair.p)), hollow=not own.significant(pair.p))

    means = {"Mean, on these": board} | ({"Mean, on new ones": beyond} if beyond else {})
    names = [*map(words, sets), *(replace(words(name), shaded=True) for name in means)]
    shown = rivals[: _SIDE_BY_SIDE * (2 if len(sets) <= _FEW_SETS else 1)]

    def column(model: str) -> BarColumn:
        rows = [[bar(own, model, alone=among is sets)] for among in (sets, means) for own in among.values()]
        found = bar_column(board, key, f"across-test-sets-{model}", named(model), rows, 0.0)
        return replace(found, tick_labels=[f"{label}{when(relative, '%')}" for label in found.tick_labels])

    caption = (
        f"Each model’s {metric.term} minus that of {named(reference)}{when(relative, ', as a share of it')}, with its "
        f"{level(board.confidence)} interval. {'Right' if metric.better == 'higher' else 'Left'} of the line is "
        "better, and a hollow dot may be no difference. Each test set is tested on its own, and the means as in the "
        "verdicts." + when(len(shown) < len(rivals), f" These are the first {len(shown)} of {len(rivals)} rivals.")
    )
    title = f"{metric.label} against {named(reference)}"
    charts = [
        Intervals(title, names, list(map(column, batch)), [], when(batch[-1] == shown[-1], caption))
        for batch in even_batches(shown, _SIDE_BY_SIDE)
    ]
    return Section("Across test sets", charts)


def mean_ranks(board: Leaderboard, sets: int) -> Section:
    ranks = {model: rank for model in board.order if (rank := board.models[model].mean_rank) is not None}
    if len(ranks) < 2 or sets < 2:
        return Section("Mean ranks", [])
    shown = sorted(ranks.items(), key=lambda each: each[1])[:_MOST_RANKED]
    difference = critical_difference(len(ranks), sets, board.confidence)
    last = len(ranks) if len(ranks) <= _MOST_RANKED else math.ceil(shown[-1][1])
    step = math.ceil((last - 1) / 10) or 1
    caption = (
        f"Mean rank on {board.metrics[board.ranked_by].term} over {count(sets, 'test set')}; 1 is best. A bar joins "
        f"models that are within the critical difference of {number(difference, 2)} (Nemenyi’s test). Ranks decide "
        "neither verdict, since a pair’s order by rank depends on the other models."
        + when(len(shown) < len(ranks), f" These are the first {len(shown)} of {len(ranks)}.")
    )
    joined = cliques([rank for _, rank in shown], difference)
    ticks = list(range(1, last + step, step))
    return Section("Mean ranks", [Ranks("critical-difference", caption, shown, ticks, difference, joined)])
