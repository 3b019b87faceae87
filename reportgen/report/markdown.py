"""summary.md: page one as text, for a pull request or a chat. What comes before the first table stands alone."""

from reportgen.content import Cell, TableBlock
from reportgen.evaluation import Evaluation
from reportgen.report.compose import facts, full_leaderboard, reason, verdicts
from reportgen.report.escaping import escaped
from reportgen.report.first_page import by_test_set
from reportgen.results import Gate
from reportgen.sections.about import leading_facts, with_facts
from reportgen.sections.gate import gate_summary
from reportgen.sections.trend import recent_changes
from reportgen.signatures import SIGNATURE
from reportgen.wording import count, day, named

_CHECKS_LISTED = 5


def _cell(cell: Cell) -> str:
    text = escaped(named(cell.text))
    return (f"**{text}**" if cell.strong else text) + (f" ({escaped(cell.small)})" if cell.small else "")


def _table(table: TableBlock) -> str:
    rule = [":--" if cell.words else "--:" for cell in table.header]
    rows = [[_cell(cell) for cell in table.header], rule, *([_cell(cell) for cell in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _gate(gate: Gate, moment: str) -> list[str]:
    headline, checks = gate_summary(gate)
    if len(checks) > _CHECKS_LISTED + 1:
        checks = [*checks[:_CHECKS_LISTED], f"The report lists {count(len(checks) - _CHECKS_LISTED, 'more check')}."]
    return [
        f"**{escaped(headline)}** This is the run of {day(moment)}.",
        "\n".join(f"- {escaped(check)}" for check in checks),
    ]


def _conclusion(text: str) -> list[str]:
    if not text.strip():
        return []
    from reportgen.report.conclusion import Conclusion

    return ["## The author’s conclusion", Conclusion(text).as_markdown(), "## Results"]


def render_markdown(evaluation: Evaluation) -> str:
    results, table = evaluation.results, full_leaderboard(evaluation, len(evaluation.board.columns))
    changes = recent_changes(evaluation.board, results.history)
    parts = [
        f"# {escaped(results.title)}",
        *(_gate(results.gate, results.provenance.moment) if results.gate else []),
        *(f"{scope}**{escaped(headline)}** {escaped(detail)}" for scope, headline, detail in verdicts(results)),
        escaped(" · ".join(facts(evaluation))),
        escaped(results.description or ""),
        *_conclusion(evaluation.job.conclusion),
        *(f"{_table(each)}\n\n{escaped(each.caption)}" for each in by_test_set(evaluation, evaluation.board.order)),
        _table(with_facts(table, evaluation.board, leading_facts(evaluation.board))),
        escaped(table.caption.replace("Small figures", "Figures in brackets")),
        *(_table(block) for block in changes.blocks if isinstance(block, TableBlock)),
        escaped(reason(evaluation)),
        "\n".join(f"- {escaped(note.text)}" for note in results.notes),
        SIGNATURE,
    ]
    return "\n\n".join(part for part in parts if part) + "\n"
