"""Table cells and legend keys that many sections share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from reportgen.arrays import Limits
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Key, TableBlock
from reportgen.results import Comparison
from reportgen.stats.intervals import Value
from reportgen.wording import when

Item = TypeVar("Item")

ARROWS = {"higher": "\u00a0↑", "lower": "\u00a0↓"}


def words(text: str, small: str = "") -> Cell:
    return Cell(text, small, words=True)


def model_cell(name: str, small: str = "") -> Cell:
    return Cell(name, small, model=name, words=True)


def metric_label(board: Leaderboard, key: str) -> str:
    return board.metrics[key].label + ARROWS.get(board.metrics[key].better, "")


def value_cell(board: Leaderboard, key: str, value: Value, *, interval: bool = True) -> Cell:
    return Cell(board.show(key, value.value), when(interval, board.show_span(key, value)), order=value.value)


def model_keys(models: Iterable[str]) -> list[Key]:
    return [Key(name, name) for name in models]


def compared_cells(
    board: Leaderboard, key: str, values: Mapping[str, Value] | None = None, *, interval: bool = True
) -> dict[str, Cell]:
    """Each model's value of a metric, on all the rows or on some. The best, as shown, is bold unless all are equal."""
    values = values or {model: board.value(model, key) for model in board.models}
    known = [each.value for each in values.values() if each.value is not None]
    differ = len({board.show(key, value) for value in known}) > 1
    best = board.show(key, max(known, key=board.metrics[key].merit)) if differ else None
    cells = {model: value_cell(board, key, each, interval=interval) for model, each in values.items()}
    return {model: replace(cell, strong=cell.text == best) for model, cell in cells.items()}


def even_batches(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """
    >>> even_batches("abcdef", 5), even_batches("", 5)
    (['abc', 'def'], [])
    """
    width = math.ceil(len(items) / math.ceil(len(items) / most)) if items else 1
    return [items[start : start + width] for start in range(0, len(items), width)]


def across_models(
    models: Sequence[str], header: list[Cell], rows: Sequence[tuple[list[Cell], Mapping[str, Cell]]], **details: Any
) -> list[Block]:
    """Tables with a column for each model, in even batches of up to five. A row is its first cells, then by model."""
    tables: list[Block] = []
    for batch in even_batches(models, 5) if rows else ():
        body = [[*first, *(cells[model] for model in batch)] for first, cells in rows]
        table = TableBlock([*header, *(Cell(model, model=model) for model in batch)], body)
        tables.append(replace(replace(table, style="dense" if len(batch) <= 3 else "plain"), **details))
    return tables


def span_of(interval: Value | Comparison) -> Limits | None:
    return None if interval.low is None or interval.high is None else (interval.low, interval.high)


def widening(board: Leaderboard, key: str, what: str) -> str:
    """A sentence to add where differences from the reference allow for the number of comparisons."""
    reference, winner = board.reference(key), board.winner(key)
    tested = [model for model in board.values(key) if reference and board.p_value(key, model, reference) is not None]
    most = max((board.comparisons(key, model, reference) for model in tested if reference), default=1)
    return when(most > 1, f" {what} are adjusted for {most} comparisons{when(winner, ', except the winner’s')}.")
