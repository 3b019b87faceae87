"""Measuring one model, over its folds and runs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from reportgen.metrics.arrays import Ints, pick, split_rows
from reportgen.metrics.estimates.evidence import Evidence, Finding, Missing, evaluate, over_folds, over_runs
from reportgen.tasks.task import Details, Task


@dataclass(frozen=True)
class Measured:
    findings: dict[str, Finding]
    size: float
    details: Details[Any] | None


def measure(
    task: Task[Any, Any],
    model: str,
    keys: Collection[str],
    paired: Collection[str],
    repeats: int,
    rows: Ints | None = None,
) -> Measured:
    """Some metrics of one model. On all the rows, its first run is described in detail too."""
    runs, folds = len(task.dataset.models[model]), _fold_rows(task.dataset.folds, rows)
    details, size, by_run = None, 0.0, []
    for run in range(runs):
        case = task.case(model, run, rows)
        kept = () if folds else keys if runs > 1 else paired
        findings = {key: evaluate(task.metrics[key], case) for key in keys if key not in kept}
        if run == 0:
            size = case.size if case.sample.groups is not None else case.size / repeats
            details = task.details(model, case) if rows is None else None
        # Last, so that their per-row arrays are not held beside the working ones of the rest.
        findings |= {key: evaluate(task.metrics[key], case, paired=True) for key in kept}
        if folds:
            by_fold = [_in_fold(task, model, run, fold, keys) for fold in folds]
            averaged = [key for key in keys if not task.metrics[key].extreme]
            findings |= {key: over_folds([fold[key] for fold in by_fold], findings[key], repeats) for key in averaged}
        by_run.append(findings)
    combined = {key: over_runs([run[key] for run in by_run]) for key in keys}
    return Measured(
        {key: each if key in paired else _without_influence(each) for key, each in combined.items()}, size, details
    )


def _in_fold(task: Task[Any, Any], model: str, run: int, rows: Ints, keys: Collection[str]) -> dict[str, Finding]:
    if not len(rows):
        return dict.fromkeys(keys, Missing("there are no such rows"))
    case = task.case(model, run, rows)
    return {key: evaluate(task.metrics[key], case) for key in keys}


def _without_influence(finding: Finding) -> Finding:
    return replace(finding, influence=None) if isinstance(finding, Evidence) else finding


def _fold_rows(folds: Ints | None, rows: Ints | None) -> list[Ints]:
    if folds is None:
        return []
    return [part if rows is None else rows[part] for part in split_rows(pick(folds, rows), int(folds.max()) + 1)]
