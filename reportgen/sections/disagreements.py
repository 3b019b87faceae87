"""Where the models' decisions differ from the baseline's."""

from reportgen.comparison.board import Board
from reportgen.content import Cell, Section, Table
from reportgen.results import Mistake, Results
from reportgen.sections.cells import model_cell, words
from reportgen.wording import named, number, score


def _mistake(mistake: Mistake) -> str:
    scored = "" if mistake.score is None else f", {score(mistake.score, 3)}"
    return f"{named(mistake.id)} ({named(mistake.label)} as {named(mistake.predicted)}{scored})"


def fixed_and_broken(board: Board, results: Results) -> Section:
    shown = {name: results.disagreements[name] for name in board.drawn if name in results.disagreements}
    if not shown:
        return Section("Disagreements", [])
    rows = [
        [
            model_cell(name),
            *(Cell(f"{amount:,}", order=amount) for amount in (each.fixes, each.breaks)),
            Cell(number(each.fixes - each.breaks, 0, signed=True), order=each.fixes - each.breaks),
            words(" · ".join(map(_mistake, each.mistakes))),
        ]
        for name, each in shown.items()
    ]
    header = [words("Model"), Cell("Fixes"), Cell("Breaks"), Cell("Net"), words("Most confident new mistakes")]
    caption = (
        f"A model fixes a row that {named(next(iter(shown.values())).against)} gets wrong, and breaks one that it gets "
        "right. Each mistake is the row, its label, what it was taken for, and the score."
    )
    return Section("Disagreements", [Table(header, rows, caption, "prose")])
