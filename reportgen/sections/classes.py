"""Results by class, kept short however many classes there are."""

from collections.abc import Mapping
from itertools import chain, islice

from reportgen.comparison.board import Board
from reportgen.content import Block, Cell, Panels, Section, Table
from reportgen.results import ModelResult
from reportgen.sections.cells import across, compared_cells, model_header, words
from reportgen.wording import named, number, percent, score, tallied

_ALL_LISTED = 24
_ALL_DRAWN = 12
_MATRIX_SIDE = 10
_PAIRS = 10


def _key(board: Board) -> str:
    """The ranking metric, or what stands for it in one class."""
    own = next(iter(board.models[board.order[0]].classes.values())).metrics
    return board.ranked_by if board.ranked_by in own else "recall" if "accuracy" in board.ranked_by else "f1"


def _notable(board: Board, most: int) -> tuple[list[str], list[str]]:
    """The classes that the leader does worst on, and then the others on which the models differ most."""
    key, leader = _key(board), board.models[board.order[0]]
    values = {
        name: [
            value
            for model in board.drawn
            if (value := board.models[model].classes[name].metrics[key].value) is not None
        ]
        for name, own in leader.classes.items()
        if own.metrics[key].value is not None
    }
    worst = sorted(values, key=lambda name: board.metrics[key].merit(values[name][0]))[:most]
    differing = sorted(
        (name for name in values if name not in worst), key=lambda name: min(values[name]) - max(values[name])
    )
    return worst, differing[:most] if len(board.drawn) > 1 else []


def classes_to_draw(board: Board, classes: list[str]) -> list[int]:
    chosen = classes if len(classes) <= _ALL_DRAWN else list(chain(*_notable(board, 4)))
    return [classes.index(name) for name in chosen]


def by_class(board: Board, rows: Mapping[str, int], unit: str, units: str) -> Section:
    key = _key(board)
    label = board.metrics[key].label.removeprefix("Mean ")

    def tables(names: list[str], key: str, title: str) -> list[Block]:
        def row(name: str, models: list[str]) -> list[Cell]:
            values = {model: board.models[model].classes[name].metrics[key] for model in board.drawn}
            cells = compared_cells(board, key, values)
            return [words(name), Cell(f"{rows[name]:,}", order=rows[name]), *(cells[model] for model in models)]

        return [
            Table(
                [words(unit.title()), Cell("Rows"), *model_header(models)],
                [row(name, models) for name in names],
                style="dense" if len(models) <= 3 else "plain",
                title=title,
            )
            for models in (across(board.drawn) if names else [])
        ]

    label = label[0].upper() + label[1:]
    if len(rows) <= _ALL_LISTED:
        blocks = [
            f"Each {unit} is taken on its own, with its interval. The best value is in bold.",
            *tables(list(rows), key, label),
        ]
        if key != "f1" and board.values("f1"):
            blocks += tables(list(rows), "f1", "F1")
    else:
        worst, differing = _notable(board, 10)
        blocks = [
            f"Of the {len(rows):,} {units}, these stand out. They are picked from the results, so their figures are "
            "more extreme than they would be on new rows. results.json holds every one.",
            *tables(worst, key, f"{label} of the {units} that {named(board.order[0])} does worst on"),
            *tables(differing, key, f"{label} of the other {units} on which the models differ most"),
        ]
    return Section(f"Results by {unit}", blocks)


def label_thresholds(board: Board) -> Section:
    having = [
        model for model in board.drawn if len({own.threshold for own in board.models[model].classes.values()}) > 1
    ]
    labels = list(islice(board.models[board.order[0]].classes, _ALL_LISTED))

    def cell(model: str, name: str) -> Cell:
        threshold = board.models[model].classes[name].threshold
        return Cell("—" if threshold is None else score(threshold))

    tables = [
        Table(
            [words("Label"), *model_header(models)],
            [[words(name), *(cell(model, name) for model in models)] for name in labels],
            "The score from which a label is given. results.json holds every label’s.",
            "dense",
        )
        for models in across(having)
    ]
    return Section("Thresholds", tables)


def _confusion(result: ModelResult) -> dict[str, dict[str, float]]:
    return {true: dict(row) for true, row in (result.confusion or {}).items() if isinstance(row, dict)}


def confusion(board: Board, classes: list[str]) -> Section:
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
    if len(classes) > _ALL_DRAWN:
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
        Table(
            [words("Truth"), words("Taken for"), *model_header(models)],
            [[words(a), words(b), *(pair_cell(model, a, b) for model in models)] for a, b in worst_first[:_PAIRS]],
            "Rows, and their share of the true class.",
            "dense",
            title="Most confused pairs",
        )
        for models in (across(board.drawn) if mistakes else [])
    ]
    return Section("Confusion", blocks)


def _matrix(model: str, matrix: dict[str, dict[str, float]], shown: list[str], heads: list[str]) -> Table:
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
    return Table([Cell(), *map(Cell, heads)], rows, "", "matrix", model, "third" if small else "half")
