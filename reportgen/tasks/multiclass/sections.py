"""Confusion matrices, and the pairs of classes that are most confused."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Panels, Section, TableBlock
from reportgen.results import ModelResult
from reportgen.sections.cells import across_models, words
from reportgen.tasks.by_class.sections import ALL_DRAWN
from reportgen.wording import percent, tallied, when

Size = Literal["third", "half", "full"]

_MATRIX_SIDE = 10
_PAIRS = 10
_CHARACTERS: dict[Size, int] = {"third": 31, "half": 49, "full": 100}
"""The digits that fit across a matrix on paper."""
_LONGEST_NAME = 16
"""A longer one wraps."""


def _confusion(result: ModelResult) -> dict[str, dict[str, float]]:
    return {true: dict(row) for true, row in (result.confusion or {}).items() if isinstance(row, dict)}


def confusion_matrices(board: Leaderboard, classes: list[str]) -> Section:
    matrices = {model: _confusion(board.models[model]) for model in board.drawn}
    mistakes: dict[tuple[str, str], float] = defaultdict(float)
    for true, row in chain.from_iterable(matrix.items() for matrix in matrices.values()):
        for predicted, amount in row.items():
            if true != predicted and amount:
                mistakes[true, predicted] += amount
    worst_first, shown = sorted(mistakes, key=lambda pair: -mistakes[pair]), classes
    caption = "Rows are the truth and columns the prediction. All share one scale: the share of the row."
    if len(classes) > ALL_DRAWN:
        confused = set(islice(dict.fromkeys(chain(chain.from_iterable(worst_first), classes)), _MATRIX_SIDE))
        shown = [name for name in classes if name in confused]
        caption += f" Only the {len(shown)} most confused classes are shown."
    blocks: list[Block] = [Panels(_matrices(matrices, shown), caption)]

    def pair_cell(model: str, true: str, predicted: str) -> Cell:
        row = matrices[model].get(true, {})
        amount = row.get(predicted, 0)
        return Cell(tallied(amount), percent(amount / sum(row.values())), order=amount)

    rows = [
        ([words(a), words(b)], {model: pair_cell(model, a, b) for model in matrices}) for a, b in worst_first[:_PAIRS]
    ]
    details = {"caption": "Rows, and their share of the true class.", "style": "dense", "title": "Most confused pairs"}
    blocks += across_models(board.drawn, [words("Truth"), words("Taken for")], rows, **details)
    return Section("Confusion", blocks)


def _matrices(matrices: dict[str, dict[str, dict[str, float]]], shown: list[str]) -> list[TableBlock]:
    """In the narrowest share of the page that holds every digit."""
    longest = max(map(len, shown))
    amounts = [row.get(name, 0) for matrix in matrices.values() for row in matrix.values() for name in shown]
    digits = max(len(tallied(amount)) for amount in [0, *amounts])

    def fitting(across: float) -> Size | None:
        width = min(longest, _LONGEST_NAME) + (across + 0.6) * len(shown)
        return next((size for size, room in _CHARACTERS.items() if width <= room), None)

    level = fitting(max(longest, digits))
    upright = level is None or (level == "full" and fitting(digits) != "full")
    size = fitting(max(digits, 3)) if upright else level

    def cells(row: dict[str, float]) -> Iterator[Cell]:
        for amount in (row.get(name, 0) for name in shown):
            share = amount / (sum(row.values()) or 1)
            yield Cell(when(amount, tallied(amount) if size else percent(share)), heat=share)

    def table(model: str, matrix: dict[str, dict[str, float]]) -> TableBlock:
        rows = [[words(name), *cells(matrix.get(name, {}))] for name in shown]
        return TableBlock([Cell(), *map(Cell, shown)], rows, "", "matrix", model, size or "full", upright=upright)

    return [table(model, matrix) for model, matrix in matrices.items()]
