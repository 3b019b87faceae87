"""Measuring the models: over their folds and runs, and within each slice of the rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from reportgen.arrays import Ints, pick, split_rows
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.pairs import compare_pair, holm
from reportgen.comparison.verdict import FEWEST_FOR_A_WINNER
from reportgen.parallel import Progress, in_parallel
from reportgen.results import Comparison, ModelResult, Note, Scores, Slice
from reportgen.stats.estimate import Estimate, estimate_metric, over_folds, over_runs
from reportgen.stats.intervals import interval
from reportgen.tasks.task import Task
from reportgen.wording import count, listing, named


@dataclass(frozen=True)
class Measured:
    estimates: dict[str, Estimate]
    size: float
    details: tuple[ModelResult, Any] | None


def measure(
    task: Task[Any, Any], model: str, keys: Collection[str], paired: Collection[str], rows: Ints | None = None
) -> Measured:
    """Some metrics of one model. On all the rows, its first run is described in detail too."""
    runs, folds = len(task.dataset.models[model]), _fold_rows(task.dataset.folds, rows)
    details, size, by_run, repeats = None, 0.0, [], task.config.repeats
    for run in range(runs):
        case = task.case(model, run, rows)
        kept = () if folds else keys if runs > 1 else paired
        estimates = {key: estimate_metric(task.metrics[key], case) for key in keys if key not in kept}
        if run == 0:
            size = case.size if case.sample.groups is not None else case.size / repeats
            details = task.details(model, case) if rows is None else None
        # Last, so that their per-row arrays are not held beside the working ones of the rest.
        estimates |= {key: estimate_metric(task.metrics[key], case, paired=True) for key in kept}
        if folds:
            by_fold = [_in_fold(task, model, run, fold, keys) for fold in folds]
            averaged = [key for key in keys if not task.metrics[key].extreme]
            estimates |= {key: over_folds([fold[key] for fold in by_fold], estimates[key], repeats) for key in averaged}
        by_run.append(estimates)
    combined = {key: over_runs([run[key] for run in by_run]) for key in keys}
    return Measured(
        {key: each if key in paired else replace(each, influence=None) for key, each in combined.items()}, size, details
    )


def _in_fold(task: Task[Any, Any], model: str, run: int, rows: Ints, keys: Collection[str]) -> dict[str, Estimate]:
    if not len(rows):
        return dict.fromkeys(keys, Estimate(undefined="there are no such rows"))
    case = task.case(model, run, rows)
    return {key: estimate_metric(task.metrics[key], case) for key in keys}


def _fold_rows(folds: Ints | None, rows: Ints | None) -> list[Ints]:
    if folds is None:
        return []
    return [part if rows is None else rows[part] for part in split_rows(pick(folds, rows), int(folds.max()) + 1)]


Slices = dict[str, dict[str, Slice]]


def measure_slices(task: Task[Any, Any], board: Leaderboard, progress: Progress) -> tuple[Slices, list[Note]]:
    key, leader = board.ranked_by, board.order[0]
    parts = [
        (column, name, rows)
        for column, slicing in task.dataset.slices.items()
        for name, rows in zip(slicing.names, split_rows(slicing.codes, len(slicing.names)), strict=True)
        if len(rows)
    ]

    def measure_slice(rows: Ints) -> tuple[dict[str, Scores], list[Comparison]]:
        estimates = {model: measure(task, model, [key], [key], rows).estimates[key] for model in board.models}
        scores = {
            model: Scores(metrics={key: interval(estimate, board.metrics[key], board.confidence)})
            for model, estimate in estimates.items()
        }
        own = estimates[leader]
        rivals = board.order[1:] if own.size >= FEWEST_FOR_A_WINNER else []
        return scores, [compare_pair(key, (rival, leader), estimates[rival], own, board.confidence) for rival in rivals]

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
