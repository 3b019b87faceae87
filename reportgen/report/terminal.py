"""What the command prints. Users' text goes in as `Text`, never as markup."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from reportgen.content import Cell, TableBlock
from reportgen.evaluation import Evaluation
from reportgen.report.compose import facts, reason, verdicts
from reportgen.report.first_page import by_test_set
from reportgen.results import Results
from reportgen.sections.appendix import column_roles, reading, used_as
from reportgen.sections.gate import gate_summary
from reportgen.sections.leaderboard import leaderboard
from reportgen.wording import count, names, printable, when


def _text(cell: Cell) -> Text:
    small = Text(f"\n{cell.small}", "dim") if cell.small else ""
    return Text.assemble((printable(cell.text), "bold" if cell.strong else ""), small)


def _width(table: TableBlock) -> int:
    """Long names may wrap, while figures never do."""
    columns = zip(table.header, *table.rows, strict=True)
    return (
        sum(2 + min(24, max(len(text) for cell in column for text in (cell.text, cell.small))) for column in columns)
        + 1
    )


def _table(table: TableBlock) -> RichTable:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for cell in table.header:
        shown.add_column(
            _text(cell), justify="left" if cell.words else "right", no_wrap=not cell.words, overflow="fold"
        )
    for row in table.rows:
        shown.add_row(*map(_text, row))
    return shown


def print_summary(
    console: Console, evaluation: Evaluation, folder: Path, written: Sequence[Path], removed: Sequence[Path]
) -> None:
    results, board = evaluation.results, evaluation.board
    console.print(Text.assemble((printable(results.title), "bold"), "\n", (" · ".join(facts(evaluation)), "dim"), "\n"))
    for scope, headline, detail in verdicts(results):
        console.print(Text.assemble(scope, (headline, "bold"), " ", detail))
    for table in by_test_set(evaluation, board.order):
        if _width(table) <= console.width:
            console.print(_table(table), Text(table.caption, "dim"))
    tables = [leaderboard(board, board.order, others=others, intervals=0) for others in range(5, -1, -1)]
    console.print(_table(next((table for table in tables if _width(table) <= console.width), tables[-1])))
    console.print(Text(reason(evaluation)))
    _print_notes(console, evaluation)
    if results.gate:
        headline, checks = gate_summary(results.gate)
        colour = {"pass": "green", "inconclusive": "yellow", "fail": "red"}[results.gate.status]
        console.print(Text(f"\n{headline}", f"bold {colour}"), *map(Text, checks), sep="\n")
    if written:
        made, gone = (
            ", ".join(dict.fromkeys(path.relative_to(folder).parts[0] for path in paths))
            for paths in (written, removed)
        )
        console.print(
            Text(printable(f"Wrote {made} to {folder}" + when(gone, f", and removed an earlier run's {gone}")), "dim"),
            soft_wrap=True,
        )


def print_reading(console: Console, evaluation: Evaluation) -> None:
    for name, own in (evaluation.sets or {"": evaluation}).items():
        if name:
            console.print(Text(f"Test set {printable(name)}", "bold underline"))
        _print_files(console, own.results)
        console.print(Text(f"\n{reading(own.results)}" + when(name, "\n")))
    _print_notes(console, evaluation)
    console.print("The config and its inputs are valid.", style="bold")


def _print_files(console: Console, results: Results) -> None:
    for file in results.provenance.inputs:
        heading = Text.assemble(
            (printable(used_as(file)), "bold"), f": {file.path}, {count(file.rows, results.data.unit)}"
        )
        console.print(heading, Text(f"  {column_roles(file)}"), sep="\n", soft_wrap=True)
        if file.unused:
            console.print(Text(f"  not used: {names(file.unused, most=12)}", "dim"))


def _print_notes(console: Console, evaluation: Evaluation) -> None:
    for note in evaluation.results.notes:
        console.print(Text.assemble(("Note: ", "yellow"), note.text))
