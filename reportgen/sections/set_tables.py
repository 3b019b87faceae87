"""Tables with a column for each model, for several test sets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Section, TableBlock
from reportgen.results import Change, Results
from reportgen.sections.cells import metric_label, model_cell, words
from reportgen.wording import listing, number, when

Boards = Mapping[str, Leaderboard]

_MOST_COLUMNS = 10


def listed(board: Leaderboard) -> list[str]:
    return board.order if len(board.order) <= _MOST_COLUMNS else board.drawn


def _header(first: Sequence[Cell], models: Sequence[str]) -> list[Cell]:
    return [*first, *(Cell(model, model=model) for model in models)]


def _for_showing(key: str, sets: Boards) -> Boards:
    """Values on one scale get the same digits down a column."""
    metric = next(iter(sets.values())).metrics[key]
    if math.isinf(metric.range[1]):
        return sets
    return dict.fromkeys(sets, sorted(sets.values(), key=lambda own: own.decimals(key))[(len(sets) - 1) // 2])


def sets_by_models(board: Leaderboard, sets: Boards, models: Sequence[str]) -> TableBlock:
    """The ranking metric on each test set, with the mean and the mean rank below."""
    key, shown = board.ranked_by, _for_showing(board.ranked_by, sets)

    def cells(own: Leaderboard, showing: Leaderboard) -> list[Cell]:
        values, marked = own.values(key), own.contenders if len(own.models) > 1 else []
        return [
            Cell(showing.show(key, values.get(model)), strong=model in marked, order=values.get(model))
            for model in models
        ]

    ranks = [board.models[model].mean_rank for model in models]
    summary = [
        [words("Geometric mean" if key in board.geometric else "Mean"), *cells(board, board)],
        [words("Mean rank"), *(Cell("—" if rank is None else number(rank, 1), order=rank) for rank in ranks)],
    ][: 1 + (len(board.models) > 1)]
    rows = [[words(name), *cells(own, shown[name])] for name, own in sets.items()]
    rows += [[replace(cell, shaded=True) for cell in row] for row in summary]
    geometric = [board.metrics[each].term for each in (key, *board.columns) if each in board.geometric]
    caption = "Each test set counts alike in the means."
    caption += when(geometric, f" Those of {listing(geometric)} are geometric, since the units may differ.")
    caption += when(len(board.models) > 1, " Each row’s contenders are in bold: no model is clearly better there.")
    caption += when(len(models) < len(board.order), f" These are the leading models of {len(board.order)}.")
    header = _header([words(metric_label(board, key))], models)
    return TableBlock(header, rows, caption, "even", summary_rows=len(summary))


def wins_ties_losses(board: Leaderboard, results: Results) -> Section:
    key, counts = board.ranked_by, dict[tuple[str, str], tuple[int, int, int]]()
    for pair in (pair for pair in results.comparisons if pair.metric == key and pair.wins is not None):
        own = pair.wins or 0, pair.ties or 0, pair.losses or 0
        counts |= {(pair.a, pair.b): own, (pair.b, pair.a): own[::-1]}
    models = [model for model in listed(board) if model in board.values(key)]

    def cell(a: str, b: str) -> Cell:
        wins, ties, losses = counts.get((a, b), (0, 0, 0))
        return Cell(when(a != b, f"{wins}–{ties}–{losses}"), shaded=wins > losses)

    rows = [[model_cell(a), *(cell(a, b) for b in models)] for a in models]
    caption = (
        f"The number of test sets on which the row’s {board.metrics[key].term} is better than the column’s, equal and "
        "worse, by any amount. It is shaded where the row wins more often than it loses."
    )
    table = TableBlock(_header([words("")], models), rows, caption, "even")
    return Section("Wins, ties and losses", [table] if len(models) > 1 else [])


def changes_by_set(board: Leaderboard, sets: Boards, results: Results) -> Section:
    trend, models = results.history, listed(board)
    if trend is None or trend.run == trend.pinned:
        return Section("Changes by test set", [])
    shown = _for_showing(trend.metric, sets)

    def cell(name: str, change: Change | None) -> Cell:
        if change is None:
            return Cell("—")
        clear = change.low is not None and change.high is not None and change.low * change.high > 0
        text = shown[name].show(trend.metric, change.difference, signed=True)
        return Cell(text, strong=clear, order=change.difference)

    rows = [
        [words(name), *(cell(name, own.history.models[model].pinned) for model in models)]
        for name, own in results.datasets.items()
        if own.history
    ]
    caption = (
        f"The change since the pinned run ({trend.pinned}). It is in bold where it is beyond the noise of that test "
        "set, with no allowance for the number of cells."
    )
    header = _header([words(metric_label(board, trend.metric))], models)
    return Section("Changes by test set", [TableBlock(header, rows, caption, "even")])
