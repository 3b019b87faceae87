"""Confusion matrices, and the pairs of classes that are most confused."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Panels, Section, TableBlock
from reportgen.results import ModelResult
from reportgen.sections.cells import across_models, words
from reportgen.tasks.by_class.sections import ALL_DRAWN
from reportgen.wording import named, number, percent, tallied, when

_MATRIX_SIDE = 10


_PAIRS = 10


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
    heads = shown
    if max(map(len, shown)) * (len(shown) + 1) > 54:  # Too long to head a narrow column.
        heads = [chr(ord("A") + place) for place in range(len(shown))]
        caption += f" {'; '.join(f'{head}: {named(name)}' for head, name in zip(heads, shown, strict=True))}."
    blocks: list[Block] = [
        Panels([_matrix(model, matrix, shown, heads) for model, matrix in matrices.items()], caption)
    ]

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


def _matrix(model: str, matrix: dict[str, dict[str, float]], shown: list[str], heads: list[str]) -> TableBlock:
    as_shares = len(shown) > 5 and max(amount for row in matrix.values() for amount in row.values()) >= 1000

    def cells(row: dict[str, float]) -> Iterator[Cell]:
        for amount in (row.get(name, 0) for name in shown):
            share = amount / (sum(row.values()) or 1)
            yield Cell(when(amount, f"{number(100 * share, 0)}%" if as_shares else tallied(amount)), heat=share)

    rows = [[words(head), *cells(matrix.get(name, {}))] for head, name in zip(heads, shown, strict=True)]
    small = len(shown) <= 4 and max(map(len, heads)) * (len(shown) + 1) <= 34
    return TableBlock([Cell(), *map(Cell, heads)], rows, "", "matrix", model, "third" if small else "half")
