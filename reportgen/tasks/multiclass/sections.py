"""Confusion matrices, and the pairs of classes that are most confused."""

from itertools import chain, islice

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Panels, Section, TableBlock
from reportgen.results import ModelResult
from reportgen.sections.cells import across, model_header, words
from reportgen.tasks.by_class.sections import ALL_DRAWN
from reportgen.wording import named, number, percent, tallied

_MATRIX_SIDE = 10


_PAIRS = 10


def _confusion(result: ModelResult) -> dict[str, dict[str, float]]:
    return {true: dict(row) for true, row in (result.confusion or {}).items() if isinstance(row, dict)}


def confusion_matrices(board: Leaderboard, classes: list[str]) -> Section:
    matrices = {model: _confusion(board.models[model]) for model in board.drawn}
    mistakes: dict[tuple[str, str], float] = {}
    for matrix in matrices.values():
        for true, row in matrix.items():
            for predicted, amount in row.items():
                if true != predicted and amount:
                    mistakes[true, predicted] = mistakes.get((true, predicted), 0) + amount
    worst_first = sorted(mistakes, key=lambda pair: -mistakes[pair])
    shown, caption = (
        classes,
        "Rows are the truth and columns the prediction. All share one scale: the share of the row.",
    )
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

    blocks += [
        TableBlock(
            [words("Truth"), words("Taken for"), *model_header(models)],
            [[words(a), words(b), *(pair_cell(model, a, b) for model in models)] for a, b in worst_first[:_PAIRS]],
            "Rows, and their share of the true class.",
            "dense",
            title="Most confused pairs",
        )
        for models in (across(board.drawn) if mistakes else [])
    ]
    return Section("Confusion", blocks)


def _matrix(model: str, matrix: dict[str, dict[str, float]], shown: list[str], heads: list[str]) -> TableBlock:
    as_shares = len(shown) > 5 and max(amount for row in matrix.values() for amount in row.values()) >= 1000

    def cells(row: dict[str, float]) -> list[Cell]:
        total = sum(row.values()) or 1
        texts = [
            ""
            if not (amount := row.get(name, 0))
            else f"{number(100 * amount / total, 0)}%"
            if as_shares
            else tallied(amount)
            for name in shown
        ]
        return [Cell(text, heat=row.get(name, 0) / total) for text, name in zip(texts, shown, strict=True)]

    rows = [[words(head), *cells(matrix.get(name, {}))] for head, name in zip(heads, shown, strict=True)]
    small = len(shown) <= 4 and max(map(len, heads)) * (len(shown) + 1) <= 34
    return TableBlock([Cell(), *map(Cell, heads)], rows, "", "matrix", model, "third" if small else "half")
