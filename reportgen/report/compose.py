"""The report's content in order."""

from dataclasses import replace

from reportgen.config.job import Job
from reportgen.content import Section, TableBlock
from reportgen.evaluation import Evaluation
from reportgen.report import first_page
from reportgen.report.chosen_sections import chosen_sections, is_kept
from reportgen.report.figures.style import Pen, pens_for
from reportgen.report.first_page import Page
from reportgen.results import Gate, Results
from reportgen.sections import appendix
from reportgen.sections.about import about_the_models
from reportgen.sections.differences import paired_differences
from reportgen.sections.disagreements import fixed_and_broken
from reportgen.sections.gate import gate_checks, gate_summary
from reportgen.sections.leaderboard import every_metric, leaderboard
from reportgen.sections.methods import methods
from reportgen.sections.slices import by_slice
from reportgen.sections.trend import recent_changes, trend_charts
from reportgen.stats.over_sets import FEWEST_SETS
from reportgen.wording import count, day, when

_WITH_SEVERAL_SETS = 5
"""The models whose every metric is printed, which is as many as one table holds."""
_ABOUT_A_METRIC = {"log_loss_clipped": "log_loss", "accuracy_paradox": "accuracy"}
"""Notes that are on page one only if their metric is."""


def facts(evaluation: Evaluation) -> list[str]:
    results, data = evaluation.results, evaluation.results.data
    drawn = [
        *(["weighted"] if data.weighted else []),
        *([count(data.groups, "group")] if data.groups else []),
        *([f"means over {data.folds} folds"] if data.folds else []),
        *([count(data.repeats, "repeat")] if data.repeats else []),
    ]
    rows = count(data.rows, f"test {data.unit}")
    sets = [count(data.datasets, "test set")] if data.datasets else []
    return [
        count(len(results.models), "model"),
        *sets,
        rows,
        *drawn,
        *evaluation.outline.facts,
        day(results.provenance.moment),
    ]


def reason(evaluation: Evaluation) -> str:
    """The recommendation, and why another metric ranks if one does."""
    recommendation, board = evaluation.results.recommendation, evaluation.board
    if board.ranked_by == recommendation.metric:
        return recommendation.reason + _second_opinion(evaluation)
    cause = "as the config asks" if evaluation.job.config.metric else "since none gives scores"
    return f"{recommendation.reason} The models are ranked by {board.metrics[board.ranked_by].term} instead, {cause}."


def _second_opinion(evaluation: Evaluation) -> str:
    """What the next metric says, where it agrees. A note speaks up where it does not."""
    board = evaluation.board
    if len(board.differences) < 2:
        return ""
    ranking = board.ranking(key := list(board.differences)[1])
    if len(ranking) < 2 or ranking[0] != board.order[0] or not board.is_better(key, *ranking[:2]):
        return ""
    doubt = "" if board.differ(key, *ranking[:2]) else ", but cannot separate it from the runner-up"
    return f" {board.metrics[key].label} puts the same model first{doubt}."


def full_leaderboard(evaluation: Evaluation, others: int = 5) -> TableBlock:
    intervals = others if evaluation.job.config.metrics else 1
    table = leaderboard(evaluation.board, evaluation.board.order, others=others, intervals=intervals)
    return replace(table, caption=f"{table.caption} {evaluation.outline.footnotes.brief}".strip())


def pens_of(evaluation: Evaluation) -> dict[str, Pen]:
    return pens_for(name for name in evaluation.results.models if name in evaluation.board.drawn)


def beyond(results: Results) -> tuple[str, str] | None:
    """With several test sets, the headline and the rest of the verdict on new ones."""
    if verdict := results.verdict.beyond:
        return verdict.headline, verdict.detail
    few = (results.data.datasets or FEWEST_SETS) < FEWEST_SETS and len(results.models) > 1
    return ("No verdict.", f"It takes {FEWEST_SETS} test sets to say how they vary.") if few else None


def scope(results: Results) -> str:
    return f"On these {sets} test sets" if (sets := results.data.datasets) != 1 else "On the one test set that counts"


def verdicts(results: Results) -> list[tuple[str, str, str]]:
    """For running text: what each is about, its headline and the rest."""
    first, second = (results.verdict.headline, results.verdict.detail), beyond(results)
    if second is None:
        return [("", *first)]
    return [(f"{scope(results)}: ", *first), ("On new test sets like these: ", *second)]


def _found_under(job: Job, title: str) -> str:
    return f"under “{title}”" if is_kept(job, title) else "in results.json"


def _gate_line(job: Job, gate: Gate) -> tuple[str, str]:
    headline, checks = gate_summary(gate)
    return headline, "".join(checks[:1]) + when(len(checks) > 1, f" The rest are {_found_under(job, 'Gate')}.")


def compose(evaluation: Evaluation, *, printed: bool = False) -> Page:
    results, board, outline = evaluation.results, evaluation.board, evaluation.outline
    shown = (None, board.ranked_by, *board.columns)
    first_notes = first_page.chosen_notes([note for note in results.notes if _ABOUT_A_METRIC.get(note.code) in shown])
    later_notes = [note for note in results.notes if note not in first_notes]
    notes = [note.text for note in first_notes]
    if later_notes and notes:
        notes[-1] += f" ({count(len(later_notes), 'more note')} {_found_under(evaluation.job, 'Further notes')}.)"
    table, *more = first_page.results_tables(evaluation)
    recommended = board.metrics[results.recommendation.metric]
    trend = trend_charts(board, evaluation.timeline)
    page = Page(
        results.verdict.detail,
        _gate_line(evaluation.job, results.gate) if results.gate else None,
        trend,
        facts(evaluation),
        f"Why {recommended.term}" if recommended.key == board.ranked_by else f"Recommended: {recommended.term}",
        outline.balance,
        reason(evaluation),
        table,
        notes,
        Section("", []) if trend.blocks else outline.overview,
        [],
        more,
        scope(results),
        beyond(results),
    )
    everyone = [full_leaderboard(evaluation)] if len(board.drawn) < len(board.order) else []
    sections = [
        gate_checks(results.gate),
        recent_changes(board, results.history),
        *([outline.overview] if trend.blocks else []),
        about_the_models(board, results.verdict),
        paired_differences(board, evaluation.beyond),
        Section("All models", everyone),
        appendix.further_notes(later_notes),
        *outline.sections,
        by_slice(board, results, printed=printed),
        fixed_and_broken(board, results),
        every_metric(board, board.drawn[: _WITH_SEVERAL_SETS if evaluation.sets else None] if printed else board.order),
        appendix.definitions(board, results),
        Section("Methods", [methods(board, results, outline)]),
        appendix.provenance(results),
    ]
    page = first_page.with_conclusion(page, evaluation.job.conclusion)
    page = first_page.fitted(page, results, evaluation.job.config.paper)
    kept = chosen_sections(evaluation.job, sections, [trend, outline.overview])
    return replace(page, sections=kept, fits=page.fits and bool(kept))  # With none, a new page would be blank.
