"""Each model's largest gaps between the slices of a column."""

from collections.abc import Mapping

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, TableBlock
from reportgen.results import Gap, Rate
from reportgen.sections.cells import model_cell, words
from reportgen.stats.gaps import FEWEST
from reportgen.wording import named, number, when

_RATES: dict[Rate, str] = {"recall": "Recall", "fpr": "FPR", "flagged": "Share flagged"}


def largest_gaps(board: Leaderboard, column: str, gaps: Mapping[str, Mapping[Rate, Gap]], slices: int) -> list[Block]:
    shown = {model: gaps[model] for model in board.drawn if model in gaps}
    if not shown:
        return []
    first = next(iter(shown.values()))
    header = [words("Model"), *(words(_RATES[rate]) for rate in first)]
    decimals = {rate: 4 if max(own[rate].high for own in shown.values()) < 0.1 else 3 for rate in first}
    rows = [
        [model_cell(model), *(_cell(gap, decimals[rate]) for rate, gap in own.items())] for model, own in shown.items()
    ]
    left_out = any(rate not in first or first[rate].slices < slices for rate in _RATES)
    caption = "Each interval allows for the gap being the largest, and a gap in bold is beyond chance." + when(
        left_out,
        f" A slice needs {FEWEST} positives to count for recall, {FEWEST} negatives for FPR, or {FEWEST} rows.",
    )
    return [TableBlock(header, rows, caption, title=f"Largest gaps by {named(column)}")]


def _cell(gap: Gap, decimals: int) -> Cell:
    size, low, high = (number(each, decimals) for each in (gap.difference, gap.low, gap.high))
    between = when(gap.difference, f"highest “{named(gap.highest)}”, lowest “{named(gap.lowest)}”")
    if gap.surest and gap.surest != (gap.highest, gap.lowest):
        between += f"; surest is “{named(gap.surest[0])}” above “{named(gap.surest[1])}”"
    unbroken = f"{size} ({low} to {high})".replace(" ", "\u00a0")
    return Cell(unbroken, between, words=True, strong=bool(gap.surest), order=gap.difference)
