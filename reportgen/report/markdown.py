"""summary.md: page one as text, for a pull request or a chat."""

import re

from reportgen.content import Cell, TableBlock
from reportgen.evaluation import Evaluation
from reportgen.report.compose import facts, full_leaderboard, reason
from reportgen.report.folder import SIGNATURE
from reportgen.results import Gate
from reportgen.sections.nightly import gate_summary, trend
from reportgen.wording import named, printable


def escaped(text: str) -> str:
    r"""Text that no Markdown renderer reads as markup, a link or a mention.

    >>> print(escaped("1. *a*_b | <c> [d](e)"))
    1\. \*a\*\_b \| &lt;c&gt; \[d\](e)
    """
    text = printable(text).strip().replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"([\\`*_\[\]|~#$]|^[-+=]|:(?=//|\w+:)|(?<=www)\.)", r"\\\1", text)
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text).replace("@", "@\u2060")


def _cell(cell: Cell) -> str:
    text = escaped(named(cell.text))
    return (f"**{text}**" if cell.strong else text) + (f" ({escaped(cell.small)})" if cell.small else "")


def _table(table: TableBlock) -> str:
    rule = [":--" if cell.words else "--:" for cell in table.header]
    rows = [[_cell(cell) for cell in table.header], rule, *([_cell(cell) for cell in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _gate(gate: Gate) -> list[str]:
    headline, checks = gate_summary(gate)
    return [f"**{escaped(headline)}**", "\n".join(f"- {escaped(check)}" for check in checks)]


def render_markdown(evaluation: Evaluation) -> str:
    results, table = evaluation.results, full_leaderboard(evaluation)
    verdict, changes = results.verdict, trend(evaluation.board, results.history, evaluation.recent_history)
    parts = [
        f"# {escaped(results.title)}",
        escaped(" · ".join(facts(evaluation))),
        escaped(results.description or ""),
        *(_gate(results.gate) if results.gate else []),
        f"**{escaped(verdict.headline)}** {escaped(verdict.detail)}",
        _table(table),
        escaped(table.caption.replace("Small figures", "Figures in brackets")),
        *(_table(block) for block in changes.blocks if isinstance(block, TableBlock)),
        escaped(reason(evaluation)),
        "\n".join(f"- {escaped(note.text)}" for note in results.notes),
        SIGNATURE,
    ]
    return "\n\n".join(part for part in parts if part) + "\n"
