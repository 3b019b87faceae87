"""Measuring the models within each slice of the rows."""

from reportgen.comparison.dead_slices import FEW_IN_A_SLICE, dead_slices, yardstick
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.pairs import holm
from reportgen.measure import Measured
from reportgen.results import Note, Scores, Slice
from reportgen.rows import Request, Rows
from reportgen.stats.difference import Difference, paired
from reportgen.stats.estimate import with_borrowed_run_variance
from reportgen.stats.intervals import Value, interval
from reportgen.wording import count, listing, named

Slices = dict[str, dict[str, Slice]]
_Summary = tuple[dict[str, Scores], dict[tuple[str, str], Difference], dict[str, Value]]
"""Of one slice: the models' values, their differences from the leader, and their yardsticks."""

_MOST_RESAMPLED = 25


def measure_slices(rows: Rows, board: Leaderboard) -> tuple[Slices, list[Note]]:
    key, leader = board.ranked_by, board.order[0]
    yardsticks = {model: own for model in board.order if (own := yardstick(board, model))}
    keys = [key, *board.columns]
    # A metric with no gradient has an interval only if it is tested, and resampling hundreds of slices takes too long.
    asked_for = {key, *(own for own in rows.task.config.metrics or () if not board.metrics[own].biased)}

    def summarise(by_model: dict[str, Measured]) -> _Summary:
        def value(model: str, key: str) -> Value:
            return interval(by_model[model].estimates[key], board.metrics[key], board.confidence)

        alike = with_borrowed_run_variance({model: own.estimates[key] for model, own in by_model.items()})
        return (
            {model: Scores(metrics={own: value(model, own) for own in keys}) for model in board.models},
            paired(alike, [(rival, leader) for rival in board.order[1:]]),
            {model: value(model, own) for model, own in yardsticks.items() if by_model[model].size >= FEW_IN_A_SLICE},
        )

    parts, measured = [], list[_Summary]()
    for column in rows.task.dataset.slices:
        census = rows.census(column)
        tested = asked_for if len(census) <= _MOST_RESAMPLED else {key}
        request = Request(dict.fromkeys([*keys, *yardsticks.values()]), tested, [key], column)
        parts += [(column, name, own) for name, own in census.items()]
        measured += rows.measure(request, summarise).values()
    adjusted = iter(holm([each.p_value(board.confidence) for _, pairs, _ in measured for each in pairs.values()]))
    slices: Slices = {}
    for (column, name, counted), (scores, pairs, _) in zip(parts, measured, strict=True):
        gaps = [(rival, difference.value, next(adjusted)) for (rival, _), difference in pairs.items()]
        ahead = [rival for rival, gap, p in gaps if board.significant(p) and board.metrics[key].merit(gap) > 0]
        found = Slice(rows=counted.rows, positives=counted.positives, models=scores, ahead_of_leader=ahead)
        slices.setdefault(column, {})[name] = found
    notes: list[Note] = []
    for model, metric in yardsticks.items():
        values = {part[:2]: each[model] for part, (_, _, each) in zip(parts, measured, strict=True) if model in each}
        notes += dead_slices(board, model, metric, values)
    return slices, [*notes, *_leader_behind(leader, slices, len(parts))]


def _leader_behind(leader: str, slices: Slices, looked_at: int) -> list[Note]:
    places = [
        f"{named(each.ahead_of_leader[0])} where {named(column)} is “{named(name)}”"
        for column, own in slices.items()
        for name, each in own.items()
        if each.ahead_of_leader
    ]
    if not places:
        return []
    text = (
        f"{named(leader)} leads overall but is behind {listing(places, most=2)}, even allowing for "
        f"{count(looked_at, 'slice')}."
    )
    return [Note(code="leader_behind", model=leader, text=text)]
