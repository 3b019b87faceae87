"""The results within each slice of the rows, and where the overall leader falls behind."""

from typing import Any

from reportgen.analysis.measure import measure
from reportgen.comparison.board import Board
from reportgen.comparison.pairs import compare_pair, holm
from reportgen.comparison.verdict import FEWEST_FOR_A_WINNER
from reportgen.metrics.arrays import Ints, split_rows
from reportgen.metrics.estimates.evidence import Evidence
from reportgen.metrics.estimates.intervals import interval
from reportgen.parallel import in_parallel
from reportgen.progress import Progress
from reportgen.results import Comparison, Note, Scores, Slice
from reportgen.tasks.task import Task
from reportgen.wording import count, listing, named

Slices = dict[str, dict[str, Slice]]


def measure_slices(task: Task[Any, Any], board: Board, repeats: int, progress: Progress) -> tuple[Slices, list[Note]]:
    key, leader = board.ranked_by, board.order[0]
    parts = [
        (column, name, rows)
        for column, slicing in task.dataset.slices.items()
        for name, rows in zip(slicing.names, split_rows(slicing.codes, len(slicing.names)), strict=True)
        if len(rows)
    ]

    def measure_slice(rows: Ints) -> tuple[dict[str, Scores], list[Comparison]]:
        findings = {model: measure(task, model, [key], [key], repeats, rows).findings[key] for model in board.models}
        scores = {
            model: Scores(metrics={key: interval(finding, board.metrics[key], board.confidence)})
            for model, finding in findings.items()
        }
        own = findings[leader]
        rivals = board.order[1:] if isinstance(own, Evidence) and own.size >= FEWEST_FOR_A_WINNER else []
        return scores, [compare_pair(key, (rival, leader), findings[rival], own, board.confidence) for rival in rivals]

    measured = in_parallel(progress, "Slicing", measure_slice, [rows for _, _, rows in parts], task.dataset.sample.rows)
    adjusted = iter(holm([pair.p for _, pairs in measured for pair in pairs]))
    slices: Slices = {}
    for (column, name, rows), (scores, pairs) in zip(parts, measured, strict=True):
        tested = [(pair, next(adjusted)) for pair in pairs]
        ahead = [
            pair.a
            for pair, p in tested
            if p is not None and p < 1 - board.confidence and board.metrics[key].merit(pair.difference or 0) > 0
        ]
        slices.setdefault(column, {})[name] = Slice(rows=len(rows), models=scores, ahead_of_leader=ahead)
    return slices, _leader_behind(leader, slices, len(parts))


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
