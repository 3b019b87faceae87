"""The report's content in order."""

from dataclasses import replace
from datetime import datetime

from reportgen.analysis.analyse import Analysis
from reportgen.content import Section, Table
from reportgen.figures.style import Pen, pens_for
from reportgen.report import first_page
from reportgen.report.page import Page
from reportgen.sections import appendix
from reportgen.sections.differences import paired_differences
from reportgen.sections.disagreements import fixed_and_broken
from reportgen.sections.leaderboard import every_metric, leaderboard
from reportgen.sections.nightly import gate_checks, trend
from reportgen.sections.slices import by_slice
from reportgen.wording import count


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
    first_notes = first_page.chosen_notes(
        [note for note in results.notes if shows_log_loss or note.code != "log_loss_clipped"]
    )
    later_notes = [note for note in results.notes if note not in first_notes]
    notes = [note.text for note in first_notes]
    if later_notes and notes:
        notes[-1] += f" ({count(len(later_notes), 'more note')} under “Further notes”.)"
    table = first_page.short_leaderboard(analysis)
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
        trend(board, results.history, analysis.recent_history),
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
        first_page.fitted(page, analysis.job.config.paper), sections=[section for section in sections if section.blocks]
    )
