"""The report's content in order, with page one fitted to one page."""

import math
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime

from reportgen.analysis.analyse import Analysis
from reportgen.content import Balance, Chart, ChartSize, Panels, Section, Table
from reportgen.figures.style import Pen, pens_for
from reportgen.results import Note, Results
from reportgen.sections import appendix
from reportgen.sections.differences import paired_differences
from reportgen.sections.disagreements import fixed_and_broken
from reportgen.sections.leaderboard import every_metric, leaderboard
from reportgen.sections.nightly import gate_checks, gate_summary, trend
from reportgen.sections.slices import by_slice
from reportgen.wording import count, when

_NOTES_ON_PAGE_ONE = 3
_ROOMY_ROWS = 5


@dataclass(frozen=True)
class Page:
    results: Results
    facts: list[str]
    why: str
    balance: Balance | None
    reason: str
    leaderboard: Table
    notes: list[str]
    overview: Section
    sections: list[Section]
    fits: bool = True
    """Whether page one has room for its figures. If not, what follows them does not wait for a new page."""

    @property
    def gate(self) -> tuple[str, str] | None:
        """Its headline and the first check that decided it."""
        if self.results.gate is None:
            return None
        headline, checks = gate_summary(self.results.gate)
        return headline, "".join(checks[:1]) + when(len(checks) > 1, " The rest are under “Gate”.")

    @property
    def verdict_detail(self) -> str:
        return self.results.verdict.text.removeprefix(self.results.verdict.headline).strip()


def facts(analysis: Analysis) -> list[str]:
    results, data = analysis.results, analysis.results.data
    day = datetime.fromisoformat(results.provenance.time)
    drawn = [
        *(["weighted"] if data.weighted else []),
        *([count(data.groups, "group")] if data.groups else []),
        *([f"means over {data.folds} folds"] if data.folds else []),
    ]
    rows = count(data.rows, f"test {data.unit}")
    return [count(len(results.models), "model"), rows, *drawn, *analysis.outline.facts, f"{day.day} {day:%B %Y}"]


def reason(analysis: Analysis) -> str:
    """The recommendation, and why another metric ranks if one does."""
    recommendation, board = analysis.results.recommendation, analysis.board
    if board.ranked_by == recommendation.metric:
        return recommendation.reason + _second_opinion(analysis)
    cause = "as the config asks" if analysis.job.config.metric else "since none gives scores"
    return f"{recommendation.reason} The models are ranked by {board.metrics[board.ranked_by].term} instead, {cause}."


def _second_opinion(analysis: Analysis) -> str:
    """What the next metric says, where it agrees. A note speaks up where it does not."""
    board, key = analysis.board, analysis.task.compared[1]
    ranking = board.ranking(key)
    if len(ranking) < 2 or ranking[0] != board.order[0] or not board.is_better(key, *ranking[:2]):
        return ""
    doubt = "" if board.differ(key, *ranking[:2]) else ", but cannot separate it from the runner-up"
    return f" {board.metrics[key].label} puts the same model first{doubt}."


def full_leaderboard(analysis: Analysis) -> Table:
    table = leaderboard(analysis.board, analysis.outline.columns, analysis.board.order)
    return replace(table, caption=f"{table.caption} {analysis.outline.footnote}".strip())


def pens_of(analysis: Analysis) -> dict[str, Pen]:
    return pens_for(name for name in analysis.results.models if name in analysis.board.drawn)


def compose(analysis: Analysis, *, printed: bool = False) -> Page:
    results, board, outline = analysis.results, analysis.board, analysis.outline
    shows_log_loss = "log_loss" in (board.ranked_by, *outline.columns)
    first_notes = _gravest([note for note in results.notes if shows_log_loss or note.code != "log_loss_clipped"])
    later_notes = [note for note in results.notes if note not in first_notes]
    notes = [note.text for note in first_notes]
    if later_notes and notes:
        notes[-1] += f" ({count(len(later_notes), 'more note')} under “Further notes”.)"
    table = _first_table(analysis)
    recommended = board.metrics[results.recommendation.metric]
    page = Page(
        results,
        facts(analysis),
        f"Why {recommended.term}" if recommended.key == board.ranked_by else f"Recommended: {recommended.term}",
        outline.balance,
        reason(analysis),
        table,
        notes,
        outline.overview,
        [],
    )
    everyone = [full_leaderboard(analysis)] if len(table.rows) < len(board.order) else []
    sections = [
        gate_checks(results.gate),
        trend(board, results.history, analysis.runs),
        paired_differences(board),
        Section("All models", everyone),
        appendix.further_notes(later_notes),
        *outline.sections,
        by_slice(board, results),
        fixed_and_broken(board, results),
        every_metric(board, board.drawn if printed else board.order),
        appendix.definitions(board, results),
        appendix.provenance(results),
    ]
    return replace(
        _fitted(page, analysis.job.config.paper), sections=[section for section in sections if section.blocks]
    )


def _gravest(notes: list[Note]) -> list[Note]:
    """The first note of each kind, so that one kind repeated for many models hides no other."""
    if len(notes) <= _NOTES_ON_PAGE_ONE:
        return notes
    kinds: dict[str, Note] = {}
    for note in notes:
        kinds.setdefault(note.code, note)
    return list(kinds.values())[:_NOTES_ON_PAGE_ONE]


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _first_table(analysis: Analysis) -> Table:
    board, outline = analysis.board, analysis.outline
    longest, dense = max(map(_width, board.drawn)), len(board.drawn) > _ROOMY_ROWS
    # Long names and intervals set on one line take their room from the lesser metrics.
    others = (5 if longest <= 30 else 3) if not dense else (3 if longest <= 18 else 1)
    table = leaderboard(board, outline.columns, board.drawn, others=others, roomy=not dense)
    rest = (
        f"The leading models are shown; all {len(board.order)} follow." if len(board.drawn) < len(board.order) else ""
    )
    caption = " ".join(part for part in (rest, table.caption, outline.footnote) if part)
    return replace(table, caption=caption, style="dense" if dense else "plain")


def _fitted(page: Page, paper: str) -> Page:
    """Page one's figures, made lower and stripped of their legends when the text above leaves less room."""

    def lines(text: str, across: int) -> int:
        return math.ceil(_width(text) / across)

    table, results = page.leaderboard, page.results
    dense, names = table.style == "dense", [row[0].text for row in table.rows]
    name_lines = [lines(name, 36 if len(table.header) <= 6 else 20) for name in names]
    millimetres = (
        9 * lines(results.title, 42)
        + 6 * lines(results.verdict.headline, 56)
        + 4.7 * sum(lines(text, 98) for text in (results.description or "", page.verdict_detail, page.reason))
        + sum(2.2 + 3.9 * (each if dense else max(each, 2)) for each in name_lines)
        + 4.2 * sum(lines(note, 108) for note in page.notes)
        + 18 * (paper == "letter")
        + 9 * bool(page.notes)
        + (8 + 4.7 * lines(" ".join(page.gate), 95) if page.gate else 0)
    )
    size: ChartSize = "tall" if millimetres < 88 else "half" if millimetres < 102 else "low"
    crowded = len(names) > _ROOMY_ROWS or sum(map(_width, names)) > 70

    def fit(item: Chart | Table) -> Chart | Table:
        if isinstance(item, Table):
            return item
        legend = [key for key in item.legend if not (crowded and key.model)]
        caption = item.caption + when(len(legend) < len(item.legend), " Lines as in the table.")
        return replace(item, size=size, legend=legend, caption=caption)

    blocks = [
        replace(block, items=[fit(item) for item in block.items]) if isinstance(block, Panels) else block
        for block in page.overview.blocks
    ]
    return replace(page, overview=Section(page.overview.title, blocks), fits=millimetres < 120)
