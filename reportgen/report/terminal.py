"""What the command prints. Users' text goes in as `Text`, never as markup."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from reportgen.analysis import Analysis
from reportgen.content import Cell, Table
from reportgen.report.page import facts, reason
from reportgen.sections.appendix import column_roles, reading, used_as
from reportgen.sections.leaderboard import leaderboard
from reportgen.wording import count, printable


def _text(cell: Cell) -> Text:
    small = Text(f"\n{cell.small}", "dim") if cell.small else ""
    return Text.assemble((printable(cell.text), "bold" if cell.strong else ""), small)


def _table(table: Table) -> RichTable:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for cell in table.header:
        shown.add_column(
            _text(cell), justify="left" if cell.words else "right", no_wrap=not cell.words, overflow="fold"
        )
    for row in table.rows:
        shown.add_row(*map(_text, row))
    return shown


def print_summary(console: Console, analysis: Analysis, written: Sequence[Path]) -> None:
    results, board = analysis.results, analysis.board
    console.print(Text.assemble((printable(results.title), "bold"), "\n", (" · ".join(facts(analysis)), "dim"), "\n"))
    console.print(
        Text.assemble((results.verdict.headline, "bold"), results.verdict.text.removeprefix(results.verdict.headline))
    )
    others = max(1, min(5, (console.width - 50) // 10))
    console.print(_table(leaderboard(board, analysis.outline.columns, board.order, others=others, roomy=False)))
    console.print(Text(reason(analysis)))
    _print_notes(console, analysis)
    if written:
        files = ", ".join(dict.fromkeys(path.name for path in written))
        console.print(
            Text(printable(f"Wrote {files} to {written[0].parent}"), "dim"), new_line_start=True, soft_wrap=True
        )


def print_reading(console: Console, analysis: Analysis) -> None:
    results = analysis.results
    for file in results.provenance.inputs:
        heading = Text.assemble(
            (printable(used_as(file)), "bold"), f": {file.path}, {count(file.rows, results.data.unit)}"
        )
        console.print(heading, Text(f"  {column_roles(file)}"), sep="\n", soft_wrap=True)
    console.print(Text(f"\n{reading(results)}"))
    _print_notes(console, analysis)
    console.print("The config and its inputs are valid.", style="bold")


def _print_notes(console: Console, analysis: Analysis) -> None:
    for note in analysis.results.notes:
        console.print(Text.assemble(("Note: ", "yellow"), note.text))
