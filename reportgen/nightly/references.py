"""Which earlier runs a model is held to."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

from reportgen.nightly.history import History
from reportgen.nightly.record import Run
from reportgen.stats.metric import Metric

NOISE_RUNS = 30


def anchor(history: History, model: str) -> Run | None:
    """The pinned run, or for a model that came later, the first run that has it."""
    pinned = history.pinned
    runs = filter(None, map(history.run, range(pinned, history.latest + 1)))
    return next((run for run in runs if model in run.results.models), None)


def earlier(history: History, model: str, tonight: Run | None = None) -> Iterator[Run]:
    """A model's runs since the pin, newest first, less those that tonight merely repeats."""
    runs = (run for run in history.newest_first(history.pinned) if model in run.results.models)
    return dropwhile(lambda run: tonight is not None and run.signature(model) == tonight.signature(model), runs)


def last_good(history: History, model: str, tonight: Run | None = None) -> Run | None:
    candidate = None
    for run in earlier(history, model, tonight):
        if run.failures(model) and run.number != history.pinned:
            candidate = None  # A run that no history rule judged does not end a spell of failing.
        elif run.held_to_history(model):
            return candidate or run
        else:
            candidate = candidate or run
    return candidate


def still_needed(history: History) -> set[int]:
    """The runs that a paired test, tomorrow or on a repeat of today, or `pin` may yet read the rows of."""
    newest = next(history.newest_first(), None)
    pinned = history.run(history.pinned)
    needed = [newest, pinned]
    # A model that is away may come back.
    for model in {model for run in history.newest_first(history.pinned) for model in run.results.models}:
        repeat = newest if newest and model in newest.results.models else None
        needed += [anchor(history, model), last_good(history, model), last_good(history, model, repeat)]
    return {run.number for run in needed if run}


def past_values(history: History, model: str, metric: Metric[Any], tonight: Run) -> tuple[list[float], list[bool]]:
    """A model's recent values, oldest first, and whether each failed. Repeated predictions count once."""
    seen, values, failed = {tonight.signature(model)}, [], []
    for run in history.newest_first():
        value = run.value(model, metric.key)
        if value is not None and run.signature(model) not in seen and not redefinition(run, tonight, metric):
            seen.add(run.signature(model))
            values.append(value)
            failed.append(bool(run.drops(model, metric.key)))
            if len(values) == NOISE_RUNS:
                break
    return values[::-1], failed[::-1]


def redefinition(then: Run, now: Run, metric: Metric[Any]) -> str | None:
    """What has changed that makes two runs' values of a metric different quantities."""
    before, after = then.results, now.results
    if before.task != after.task:
        return "the task"
    if before.data.positive != after.data.positive:
        return "the positive label"
    setting, default = metric.depends_on
    was, became = (each.provenance.config.get(setting, default) for each in (before, after))
    return setting if was != became else None
