"""Measuring the models within each slice of the rows."""

from collections import Counter
from typing import Any

from reportgen.arrays import Ints, pick, split_rows
from reportgen.comparison.dead_slices import FEW_CASES, dead_slices, yardstick
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.pairs import holm
from reportgen.inputs.dataset import Dataset
from reportgen.measure import measure
from reportgen.parallel import Progress, in_parallel
from reportgen.results import Note, Scores, Slice
from reportgen.stats.difference import Difference, paired
from reportgen.stats.estimate import with_borrowed_run_variance
from reportgen.stats.intervals import Value, interval
from reportgen.tasks.task import Task
from reportgen.wording import count, listing, named

Slices = dict[str, dict[str, Slice]]

_MOST_RESAMPLED = 25


def rows_by_slice(dataset: Dataset) -> dict[str, dict[str, Ints]]:
    """By column and name, for the slices that have any."""
    return {
        column: {name: rows for name, rows in zip(own.names, split_rows(own.codes), strict=False) if len(rows)}
        for column, own in dataset.slices.items()
    }


def measure_slices(task: Task[Any, Any], board: Leaderboard, progress: Progress) -> tuple[Slices, list[Note]]:
    key, leader = board.ranked_by, board.order[0]
    parts = [(column, name, rows) for column, own in rows_by_slice(task.dataset).items() for name, rows in own.items()]

    yardsticks = {model: own for model in board.order if (own := yardstick(board, model))}

    keys, slices_of = [key, *board.columns], Counter(column for column, _, _ in parts)
    # A metric with no gradient has an interval only if it is tested, and resampling hundreds of slices takes too long.
    asked_for = {key, *(own for own in task.config.metrics or () if not board.metrics[own].biased)}

    def measure_slice(
        part: tuple[str, str, Ints],
    ) -> tuple[dict[str, Scores], dict[tuple[str, str], Difference], dict[str, Value]]:
        column, _, rows = part
        tested = asked_for if slices_of[column] <= _MOST_RESAMPLED else {key}
        by_model = {
            model: measure(task, model, {*keys, yardsticks.get(model, key)}, tested, rows, detailed=False)
            for model in board.models
        }

        def value(model: str, key: str) -> Value:
            return interval(by_model[model].estimates[key], board.metrics[key], board.confidence)

        alike = with_borrowed_run_variance({model: own.estimates[key] for model, own in by_model.items()})
        return (
            {model: Scores(metrics={own: value(model, own) for own in keys}) for model in board.models},
            paired(alike, [(rival, leader) for rival in board.order[1:]]),
            {model: value(model, own) for model, own in yardsticks.items() if by_model[model].size >= FEW_CASES},
        )

    measured = in_parallel(progress, "Slicing", measure_slice, parts, task.dataset.sample.rows)
    adjusted = iter(holm([each.p_value(board.confidence) for _, pairs, _ in measured for each in pairs.values()]))
    slices: Slices = {}
    for (column, name, rows), (scores, pairs, _) in zip(parts, measured, strict=True):
        tested = [(rival, difference.value, next(adjusted)) for (rival, _), difference in pairs.items()]
        ahead = [rival for rival, gap, p in tested if board.significant(p) and board.metrics[key].merit(gap) > 0]
        truth = pick(task.dataset.truth, task.dataset.each_once(rows))
        positives = None if task.data.positives is None else int(truth.sum())
        own_slices = slices.setdefault(column, {})
        own_slices[name] = Slice(rows=len(truth), positives=positives, models=scores, ahead_of_leader=ahead)
    notes: list[Note] = []
    for model, own in yardsticks.items():
        values = {part[:2]: each[model] for part, (_, _, each) in zip(parts, measured, strict=True) if model in each}
        notes += dead_slices(board, model, own, values)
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
