"""What the template is given, and how page one is fitted to one page."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.content import Balance, Chart, ChartSize, Panels, Section, TableBlock
from reportgen.evaluation import Evaluation
from reportgen.report.chosen_sections import is_kept
from reportgen.results import Note, Results
from reportgen.sections.about import leading_facts, with_facts
from reportgen.sections.cells import metric_label
from reportgen.sections.leaderboard import further_metrics, leaderboard
from reportgen.sections.set_tables import listed, sets_by_models
from reportgen.wording import names, when

_NOTES_ON_PAGE_ONE = 3
_ROOMY_ROWS = 5


@dataclass(frozen=True)
class Page:
    verdict_detail: str
    gate: tuple[str, str] | None
    """Its headline and the first check that decided it."""
    trend: Section
    """It takes the place of the overview."""
    facts: list[str]
    why: str
    balance: Balance | None
    reason: str
    leaderboard: TableBlock
    notes: list[str]
    overview: Section
    sections: list[Section]
    more: Sequence[TableBlock] = ()
    """Further tables of results."""
    scope: str = ""
    """What the verdict is about, where there is a second."""
    beyond: tuple[str, str] | None = None
    """The headline and the rest of the verdict on new test sets."""
    conclusion: str = ""
    """The author's own, as safe markup."""
    conclusion_lines: Sequence[str] = ()
    """Its paragraphs, items and rows as plain text, to judge its height by."""
    fits: bool = True
    """Whether page one has room for its figures. If not, what follows them does not wait for a new page."""


def chosen_notes(notes: list[Note]) -> list[Note]:
    """The first note of each kind, so that one kind repeated for many models hides no other."""
    if len(notes) <= _NOTES_ON_PAGE_ONE:
        return notes
    kinds: dict[str, Note] = {}
    for note in notes:
        kinds.setdefault(note.code, note)
    return list(kinds.values())[:_NOTES_ON_PAGE_ONE]


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def results_tables(evaluation: Evaluation) -> list[TableBlock]:
    """The table of test sets if there are several, the leaderboard, and any metrics that it lacks room for."""
    board, first = evaluation.board, _short_leaderboard(evaluation)
    headings = {cell.text for cell in first.header}
    asked = board.columns if evaluation.job.config.metrics else []
    rest = [key for key in asked if metric_label(board, key) not in headings]
    return [*by_test_set(evaluation, listed(board)), first, *further_metrics(board, board.drawn, rest)]


def by_test_set(evaluation: Evaluation, models: Sequence[str]) -> list[TableBlock]:
    return [sets_by_models(evaluation.board, evaluation.boards, models)] if evaluation.sets else []


def _short_leaderboard(evaluation: Evaluation) -> TableBlock:
    board, outline = evaluation.board, evaluation.outline
    longest, dense = max(map(_width, board.drawn)), len(board.drawn) > _ROOMY_ROWS
    # Long names and intervals set on one line take their room from the lesser metrics.
    others = (5 if longest <= 30 else 3) if not dense else (3 if longest <= 18 else 1)
    facts = leading_facts(board)
    others = max(others - len(facts) - bool(evaluation.results.data.folds), 0)
    intervals = 0 if dense else others if evaluation.job.config.metrics else 1
    table = with_facts(leaderboard(board, board.drawn, others=others, intervals=intervals), board, facts)
    follow = when(is_kept(evaluation.job, "All models"), f"; all {len(board.order)} follow")
    shown = "The leading models" + when(board.failing, " and some that failed the gate")
    rest = when(len(board.drawn) < len(board.order), f"{shown} are shown{follow}.")
    unlisted = [name for name in board.contenders if name not in board.drawn]
    rest += when(unlisted, f" Contenders too: {names(unlisted, most=len(unlisted))}.")
    caption = " ".join(part for part in (rest, table.caption, outline.footnotes.brief) if part)
    return replace(table, caption=caption, style="dense" if dense else "plain")


def with_conclusion(page: Page, text: str) -> Page:
    if not text.strip():
        return page
    from reportgen.report.conclusion import Conclusion

    conclusion = Conclusion(text)
    return replace(page, conclusion=conclusion.as_html(), conclusion_lines=conclusion.lines())


def _millimetres(page: Page, results: Results, paper: str) -> float:
    """A guess at the height of the text above the figures. Measuring it in a layout adds a tenth to a short run."""

    def lines(text: str, across: int) -> int:
        return math.ceil(_width(text) / across)

    table = page.leaderboard
    name_lines = [lines(row[0].text, 36 if len(table.header) <= 6 else 20) for row in table.rows]
    return (
        9 * lines(results.title, 42)
        + 6 * lines(results.verdict.headline, 56)
        + 4.7 * sum(lines(text, 98) for text in (results.description or "", page.verdict_detail, page.reason))
        + sum(2.2 + 3.9 * (each if table.style == "dense" else max(each, 2)) for each in name_lines)
        + 4.2 * sum(lines(note, 108) for note in page.notes)
        + 3.9 * (lines(table.caption, 118) - 1)
        + sum(9 + 5.6 * len(each.rows) for each in page.more)
        + (12 + 4.7 * lines(" ".join(page.beyond), 95) if page.beyond else 0)
        + sum(1.5 + 4.6 * max(lines(text, 98), 1) for text in page.conclusion_lines)
        + 8 * bool(page.conclusion)
        + 18 * (paper == "letter")
        + 9 * bool(page.notes)
        + (8 + 4.7 * lines(" ".join(page.gate), 95) if page.gate else 0)
    )


def fitted(page: Page, results: Results, paper: str) -> Page:
    """Page one's figures, made lower and stripped of their legends when the text above leaves less room."""
    above, models = _millimetres(page, results, paper), [row[0].text for row in page.leaderboard.rows]
    size: ChartSize = "tall" if above < 88 else "half" if above < 102 else "low"
    crowded = len(models) > _ROOMY_ROWS or _width("".join(models)) > 70

    def fit(item: Chart | TableBlock) -> Chart | TableBlock:
        if isinstance(item, TableBlock):
            return item
        legend = [key for key in item.legend if not (crowded and key.model)]
        caption = item.caption + when(len(legend) < len(item.legend), " Lines as in the table.")
        return replace(item, size=size, legend=legend, caption=caption)

    blocks = [
        replace(block, items=[fit(item) for item in block.items]) if isinstance(block, Panels) else block
        for block in page.overview.blocks
    ]
    return replace(page, overview=Section(page.overview.title, blocks), fits=above < (95 if page.trend.blocks else 120))
