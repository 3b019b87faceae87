"""Table cells and legend keys that many sections share."""

import math
from collections.abc import Iterable, Mapping

from reportgen.arrays import Limits
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Key
from reportgen.results import Comparison
from reportgen.stats.intervals import Value

_ARROWS = {"higher": "\u00a0↑", "lower": "\u00a0↓", "nearer 0": ""}


def words(text: str, small: str = "") -> Cell:
    return Cell(text, small, words=True)


def model_cell(name: str, small: str = "") -> Cell:
    return Cell(name, small, model=name, words=True)


def metric_label(board: Leaderboard, key: str) -> str:
    return board.metrics[key].label + _ARROWS[board.metrics[key].better]


def value_cell(
    board: Leaderboard, key: str, value: Value, *, interval: bool = True, best: bool = False, shaded: bool = False
) -> Cell:
    span = board.show_span(key, value) if interval else ""
    return Cell(board.show(key, value.value), span, strong=best, shaded=shaded, order=value.value)


def best_values(board: Leaderboard, key: str) -> set[str]:
    """The models whose value, as shown, is the best. Nobody where all are equal."""
    shown = {name: board.show(key, value) for name, value in board.values(key).items()}
    if len(set(shown.values())) < 2:
        return set()
    best = shown[board.ranking(key)[0]]
    return {name for name, text in shown.items() if text == best}


def model_keys(models: Iterable[str]) -> list[Key]:
    return [Key(name, name) for name in models]


def model_header(models: Iterable[str]) -> list[Cell]:
    return [Cell(model, model=model) for model in models]


def across(models: list[str], most: int = 5) -> list[list[str]]:
    """The models in even batches, each few enough to head one table's columns."""
    width = math.ceil(len(models) / math.ceil(len(models) / most)) if models else 1
    return [models[start : start + width] for start in range(0, len(models), width)]


def compared_cells(board: Leaderboard, key: str, values: Mapping[str, Value]) -> dict[str, Cell]:
    """Each model's value of one metric on some part of the data, with the best in bold."""
    known = [each.value for each in values.values() if each.value is not None]
    best = max(known, key=board.metrics[key].merit) if len(set(known)) > 1 else math.nan
    return {model: value_cell(board, key, each, best=each.value == best) for model, each in values.items()}


def span_of(interval: Value | Comparison) -> Limits | None:
    return None if interval.low is None or interval.high is None else (interval.low, interval.high)
