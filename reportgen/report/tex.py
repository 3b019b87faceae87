"""tables.tex: booktabs tables, each of which fits a page, for a paper to input or to copy from."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reportgen.content import Cell, TableBlock
from reportgen.evaluation import Evaluation
from reportgen.report.tex_escaping import LETTER_MACRO, tex_escaped
from reportgen.sections.methods import methods
from reportgen.sections.paper_tables import NOT_WORSE, paper_tables
from reportgen.signatures import TEX_SIGNATURE
from reportgen.wording import when

_ACROSS, _DOWN = 80, 40
"""How many digits and rows fit a page of LaTeX's article class, in the tables' font and under a caption."""
_LONGEST_UNWRAPPED = 26
_GUTTER, _SCRIPT_SIZE = 2.2, 0.95
_CODE = 7
"""How much wider a letter is where pdfLaTeX prints its code."""


def _digits(text: str) -> float:
    """About how many digits are as wide."""
    plain = sum(0.62 if each in " .,()fijlrt" else 1.5 if each in "mw+−%" or each.isupper() else 1.05 for each in text)
    return plain + _CODE * tex_escaped(text).count(r"\reportgenletter")


def _wrapped(text: str, width: int) -> list[str]:
    """Text that may be printed as codes gets fewer letters to a line."""
    crowding = 1 + _CODE * tex_escaped(text).count(r"\reportgenletter") / max(len(text), 1)
    return textwrap.wrap(text, max(int(width / crowding), 1)) or [""]


@dataclass(frozen=True)
class _Column:
    header: Cell
    cells: Sequence[Cell]

    @property
    def _words(self) -> bool:
        return self.header.words or any(cell.words for cell in self.cells)

    @property
    def _has_intervals(self) -> bool:
        """They get a column of their own, so that the values' digits align."""
        return not self._words and any(cell.small for cell in self.cells)

    @property
    def _heading(self) -> list[str]:
        return _wrapped(self.header.text, _LONGEST_UNWRAPPED if self._has_intervals else 14)

    @property
    def width(self) -> float:
        body = max(_digits(line) for row in range(len(self.cells)) for line in self.lines(row))
        small = max(_digits(when(cell.small, f" ({cell.small})")) for cell in self.cells)
        return _GUTTER + max(body + _SCRIPT_SIZE * small, *map(_digits, self._heading))

    @property
    def spec(self) -> str:
        return "l" if self._words else r"r@{\hspace{0.7em}}l" if self._has_intervals else "r"

    def heading(self) -> str:
        text = _stacked(list(map(tex_escaped, self._heading)), "b", "l" if self._words else "c")
        return rf"\multicolumn{{2}}{{c}}{{{text}}}" if self._has_intervals else text

    def lines(self, row: int) -> list[str]:
        return _wrapped(self.cells[row].text, _LONGEST_UNWRAPPED)

    def cell(self, row: int) -> str:
        cell = self.cells[row]
        marked = not self._words and cell.text.endswith(NOT_WORSE)
        lines = [tex_escaped(line.removesuffix(when(marked, NOT_WORSE))) for line in self.lines(row)]
        text = _stacked([rf"\textbf{{{line}}}" if cell.strong else line for line in lines], "t", "l")
        text += when(marked, r"\rlap{$^\dagger$}")
        small = when(cell.small, rf"{{\scriptsize({tex_escaped(cell.small.replace(' – ', '–'))})}}")
        return f"{text} & {small}" if self._has_intervals else f"{text} {small}".rstrip()


def _stacked(lines: list[str], anchor: str, side: str) -> str:
    stack = r"\\".join(lines)
    return stack if len(lines) == 1 else rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}"


def _across(table: TableBlock) -> list[list[_Column]]:
    """The columns in batches that fit the page, each after the first column."""
    first, *others = (_Column(header, cells) for header, *cells in zip(table.header, *table.rows, strict=True))
    batches = [[first]]
    for column in others:
        if len(batches[-1]) > 1 and sum(each.width for each in [*batches[-1], column]) > _ACROSS:
            batches.append([first])
        batches[-1].append(column)
    return batches


def _tabulars(columns: list[_Column], summary_rows: int) -> Iterator[tuple[str, int]]:
    """Each with its height in lines."""
    runs: list[dict[int, int]] = [{}]
    for row in range(len(columns[0].cells)):
        height = max(len(column.lines(row)) for column in columns)
        if runs[-1] and sum(runs[-1].values()) + height > _DOWN:
            runs.append({})
        runs[-1][row] = height
    summary = len(columns[0].cells) - summary_rows
    for run in runs:
        lines = [
            rf"\begin{{tabular}}{{{''.join(column.spec for column in columns)}}}",
            r"\toprule",
            " & ".join(column.heading() for column in columns) + r" \\",
            r"\midrule",
            *(
                when(row == summary, "\\midrule\n") + " & ".join(column.cell(row) for column in columns) + r" \\"
                for row in run
            ),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        yield "\n".join(lines), sum(run.values()) + 3


def _floats(label: str, table: TableBlock) -> Iterator[str]:
    pages: list[list[str]] = []
    room = 0
    for tabular, height in (each for columns in _across(table) for each in _tabulars(columns, table.summary_rows)):
        if height > room:
            pages.append([])
            room = _DOWN
        pages[-1].append(tabular)
        room -= height
    for number, tabulars in enumerate(pages, 1):
        # A list of tables gets the short title, since it is set before this file's macro is defined.
        first = (
            rf"\caption[{label.replace('-', ' ').capitalize()}]{{{tex_escaped(table.caption)}}}\label{{tab:{label}}}"
        )
        lines = [
            r"\begin{table}[htbp]",
            first if number == 1 else r"\addtocounter{table}{-1}\caption[Continued]{Continued.}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4.5pt}\smallskip",
            "\n\\par\\medskip\n".join(tabulars),
            r"\end{table}",
        ]
        yield "\n".join(lines)


def render_tex(evaluation: Evaluation) -> str:
    found = evaluation.board, evaluation.results, evaluation.outline
    return tex_of(paper_tables(*found, evaluation.boards), methods(*found))


def tex_of(tables: Mapping[str, TableBlock], method: str) -> str:
    """`tables` are by label. A figure that ends in a dagger keeps it as a mark."""
    floats = [each for label, table in tables.items() if table.rows for each in _floats(label, table)]
    paragraph = textwrap.wrap(tex_escaped(method), 110, break_long_words=False, break_on_hyphens=False)
    parts = [
        f"{TEX_SIGNATURE}\n% These tables need \\usepackage{{booktabs}}.",
        "\n".join(f"% {line}" for line in ["Methods, to paste into the text:", *paragraph]),
        *floats,
    ]
    if any(r"\reportgenletter" in part for part in parts):
        parts.insert(1, LETTER_MACRO)
    return "\n\n".join(parts) + "\n"
