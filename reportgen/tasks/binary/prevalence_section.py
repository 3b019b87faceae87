"""Each model's AUPR at other class balances, and whether the lead would change."""

from collections.abc import Mapping
from itertools import groupby, pairwise

import numpy as np

from reportgen.arrays import Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Chart, Guide, Line, Panels, Section
from reportgen.results import Data
from reportgen.sections.cells import model_keys
from reportgen.tasks.binary.log_axes import log_floor
from reportgen.tasks.binary.summary import ScoreSummary, class_curves_in
from reportgen.wording import chance, listing, named, when

_TITLE = "At another prevalence"
_POINTS = 60
_TIED = 2e-5
"""The areas are good to half of this."""
_MOST_SPELLS = 3


def aupr_by_prevalence(
    board: Leaderboard, summaries: Mapping[str, ScoreSummary], data: Data, recommended: str
) -> Section:
    of_negatives = "aupr_negative" in (recommended, board.ranked_by)
    sides = class_curves_in(summaries, of_negatives=of_negatives)
    steps = {model: own.steps for model, own in sides.items()}
    if not steps:
        return Section(_TITLE, [])
    stated = {"observed": data.prevalence, "assumed": data.assumed_prevalence}
    marked = {label: 1 - share if of_negatives else share for label, share in stated.items() if share and share < 1}
    # At a prevalence of a few rows in the test set, an area rests on its few highest negatives.
    low = min(log_floor(max(0.01, 300 / data.rows)), log_floor(2 * min(marked.values(), default=1)), 0.01)
    most = max(marked.values(), default=0)
    high = 0.5 if most < 0.4 else 1.0
    shares = np.union1d(np.geomspace(low, high, _POINTS), list(marked.values()))
    areas = {model: own.area(shares) for model, own in steps.items()}
    area, axis = ("AUPR (negatives)", "share of negatives") if of_negatives else ("AUPR", "prevalence")
    caption = f"{area} with the classes reweighted, on a log axis."
    if len(areas) > 1:
        among = when(len(board.drawn) < len(board.order), "Of these models, ")
        caption += f" {among}{_leaders(shares, areas, axis)}. No lead here is tested."
    caption += when(data.folds, " The folds are pooled.")
    caption += when(any(board.models[model].runs > 1 for model in areas), " Each line is a model’s first run.")
    chart = Chart(
        "aupr-by-prevalence",
        "",
        axis.capitalize(),
        area,
        [Line(shares, own, model) for model, own in areas.items()],
        guides=_guides(marked, shares, areas),
        x_limits=(low, high),
        log_x=True,
        size="wide",
    )
    return Section(_TITLE, [Panels([chart], caption, model_keys(areas))])


def _guides(marked: Mapping[str, float], shares: Floats, areas: Mapping[str, Floats]) -> list[Guide]:
    """Each label stands at the top, or at the bottom if a curve or the other label is in its way."""
    guides: list[Guide] = []
    for label, share in marked.items():
        along = float(max(np.interp(share, shares, own) for own in areas.values()) < 0.8)
        if guides and 1 / 6 < guides[0].start[0] / share < 6:
            along = 1 - guides[0].along
        guides.append(Guide((share, 0), (share, 1), f"{label} {chance(share)}", along))
    return guides


def _leaders(shares: Floats, areas: Mapping[str, Floats], axis: str) -> str:
    models, table = list(areas), np.array(list(areas.values()))
    best, second = np.sort(table, axis=0)[[-1, -2]]
    clear = np.flatnonzero(best - second > _TIED).tolist()
    spells = [(model, list(places)) for model, places in groupby(clear, lambda place: int(table[:, place].argmax()))]
    leaders = [named(models[model]) for model, _ in spells]
    if not spells:
        return f"No model leads alone at any {axis} shown"
    if len(spells) == 1:
        return f"{leaders[0]} {'leads' if len(clear) == len(shares) else 'leads or ties'} at every {axis} shown"
    changes = []
    for (one, before), (other, after) in pairwise(spells):
        ends = [before[-1], after[0]]
        changes.append(chance(float(np.exp(np.interp(0, table[other, ends] - table[one, ends], np.log(shares[ends]))))))
    if len(spells) > _MOST_SPELLS:
        return f"The lead changes {len(changes)} times, between {changes[0]} and {changes[-1]}"
    middle = [f"{leader} up to {end}" for leader, end in zip(leaders[1:], changes[1:], strict=False)]
    return "The lead changes: " + listing(
        [f"{leaders[0]} leads below {changes[0]}", *middle, f"{leaders[-1]} above that"]
    )
