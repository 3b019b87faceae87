"""Measuring a model over its folds and runs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from reportgen.arrays import Ints, pick
from reportgen.results import ModelResult
from reportgen.stats.bootstrap import bootstrapped
from reportgen.stats.estimate import Estimate, estimate_metric, over_folds, over_runs, with_run
from reportgen.tasks.task import Task

Estimates = dict[str, Estimate]


@dataclass(frozen=True)
class Measured:
    estimates: Estimates
    size: float
    details: tuple[ModelResult, Any] | None


def measure(
    task: Task[Any, Any],
    model: str,
    keys: Collection[str],
    tested: Collection[str],
    rows: Ints | None = None,
    *,
    detailed: bool = True,
) -> Measured:
    """Some metrics of one model, `tested` being those that are compared in pairs.

    With `detailed`, its first run is described in detail too.
    """
    dataset, runs = task.dataset, len(task.dataset.models[model])
    folds, distinct = dataset.fold_rows(rows), dataset.each_once(rows)
    details, size, by_run = None, 0.0, {key: list[Estimate]() for key in keys}
    for run in range(runs):
        case = task.case(model, run, distinct)
        kept = () if folds else keys if runs > 1 else tested
        estimates = {key: estimate_metric(task.metrics[key], case) for key in keys if key not in kept}
        if run == 0:
            size, details = case.size, task.details(model, case) if detailed else None
        # Last, so that their per-row arrays are not held beside the working ones of the rest.
        estimates |= {key: estimate_metric(task.metrics[key], case, paired=True) for key in kept}
        if dataset.repeats > 1:
            estimates = _with_values_of(_estimates(task, model, run, rows, keys), estimates)
        averaged = [key for key in keys if not task.metrics[key].extreme]
        if folds:
            by_fold = [_estimates(task, model, run, fold, keys) for fold in folds]
            for key in averaged:
                estimates[key] = over_folds([fold[key] for fold in by_fold], estimates[key], dataset.repeats)
        for key in averaged:
            wanted = key in tested or task.metrics[key].own
            if wanted and estimates[key].variance is None and not estimates[key].undefined:
                estimates[key] = _resampled(task, model, run, distinct, key, estimates[key])
        for key in by_run:
            by_run[key] = with_run(by_run[key], estimates.pop(key))
    combined = {key: over_runs(by_run.pop(key)) for key in keys}
    return Measured(
        {key: each if key in tested else each.without_units() for key, each in combined.items()}, size, details
    )


def _estimates(task: Task[Any, Any], model: str, run: int, rows: Ints | None, keys: Collection[str]) -> Estimates:
    case = task.case(model, run, rows)
    return {key: estimate_metric(task.metrics[key], case) for key in keys}


def _with_values_of(repeats: Estimates, one_repeat: Estimates) -> Estimates:
    """Every repeat counts toward a value, but they share their rows, so its uncertainty is that of one."""
    return {
        key: every if every.undefined else replace(one_repeat[key], value=every.value) for key, every in repeats.items()
    }


def _resampled(task: Task[Any, Any], model: str, run: int, rows: Ints | None, key: str, estimate: Estimate) -> Estimate:
    """Rows are drawn in the order of their ids, so that the files' order changes nothing."""
    order = task.dataset.in_id_order(rows)

    def value_on(places: Ints) -> float:
        return _estimates(task, model, run, places if order is None else order[places], [key])[key].value

    sample, stratum = task.dataset.sample_of(order), task.dataset.sample_of(rows).stratum
    sample = replace(sample, stratum=None if stratum is None else pick(stratum, order))
    return bootstrapped(estimate, value_on, sample, full_size=task.metrics[key].own)
