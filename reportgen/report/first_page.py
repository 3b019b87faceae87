"""What the template is given, and how page one is fitted to one page."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

from reportgen.content import Balance, Chart, ChartSize, Panels, Section, TableBlock
from reportgen.evaluation import Evaluation
from reportgen.report.figures.style import INCHES
from reportgen.results import Note
from reportgen.sections.leaderboard import leaderboard
from reportgen.wording import when

_NOTES_ON_PAGE_ONE = 3
_ROOMY_ROWS = 5


@dataclass(frozen=True)
class Page:
    verdict_detail: str
    gate: tuple[str, str] | None
    """Its headline and the first check that decided it."""
    facts: list[str]
    why: str
    balance: Balance | None
    reason: str
    leaderboard: TableBlock
    notes: list[str]
    overview: Section
    sections: list[Section]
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


def short_leaderboard(evaluation: Evaluation) -> TableBlock:
    board, outline = evaluation.board, evaluation.outline
    longest, dense = max(map(_width, board.drawn)), len(board.drawn) > _ROOMY_ROWS
    # Long names and intervals set on one line take their room from the lesser metrics.
    others = (5 if longest <= 30 else 3) if not dense else (3 if longest <= 18 else 1)
    table = leaderboard(board, outline.columns, board.drawn, others=others, roomy=not dense)
    rest = (
        f"The leading models are shown; all {len(board.order)} follow." if len(board.drawn) < len(board.order) else ""
    )
    caption = " ".join(part for part in (rest, table.caption, outline.footnote) if part)
    return replace(table, caption=caption, style="dense" if dense else "plain")


def _with_overview(page: Page, change: Callable[[Chart], Chart]) -> Page:
    blocks = [
        replace(block, items=[change(item) if isinstance(item, Chart) else item for item in block.items])
        if isinstance(block, Panels)
        else block
        for block in page.overview.blocks
    ]
    return replace(page, overview=Section(page.overview.title, blocks))


def uncrowded(page: Page) -> Page:
    """With many models or long names, the table above the figures is their legend."""

    def without_models(chart: Chart) -> Chart:
        legend = [key for key in chart.legend if not key.model]
        return replace(
            chart,
            legend=legend,
            caption=chart.caption + when(len(legend) < len(chart.legend), " Lines as in the table."),
        )

    names = [row[0].text for row in page.leaderboard.rows]
    return _with_overview(page, without_models) if len(names) > _ROOMY_ROWS or _width("".join(names)) > 70 else page


def fitted(page: Page, room: float) -> Page:
    """With the tallest figures that fit. `room` is the inches that are left on the page with the lowest."""
    sizes: tuple[ChartSize, ...] = ("tall", "half")
    # On letter paper a figure is drawn a little larger than its size.
    size: ChartSize = next((each for each in sizes if 1.05 * (INCHES[each][1] - INCHES["low"][1]) <= room), "low")
    return replace(_with_overview(page, lambda chart: replace(chart, size=size)), fits=room >= 0)
