"""Which earlier runs a model is held to, and how far it has moved from one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile

from reportgen.comparison.pairs import paired_spread
from reportgen.metrics.evidence import Evidence, is_noise
from reportgen.metrics.intervals import Spread, combine, spread_of
from reportgen.nightly.history import History
from reportgen.nightly.record import Damaged, Run
from reportgen.nightly.tonight import Tonight

NOISE_RUNS = 30

_SETTING_BEHIND = {"fbeta": "beta", "partial_auroc": "max_fpr", "aupro": "max_fpr", "cost": "costs"}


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


def past_values(history: History, model: str, key: str, tonight: Run) -> tuple[list[float], list[bool]]:
    """A model's recent values, oldest first, and whether each failed. Repeated predictions count once."""
    seen, values, failed = {tonight.signature(model)}, [], []
    for run in history.newest_first():
        value = run.value(model, key)
        if value is not None and run.signature(model) not in seen and not redefinition(run, tonight, key):
            seen.add(run.signature(model))
            values.append(value)
            failed.append(bool(run.drops(model, key)))
            if len(values) == NOISE_RUNS:
                break
    return values[::-1], failed[::-1]


def redefinition(then: Run, now: Run, key: str) -> str | None:
    """What has changed that makes two runs' values of a metric different quantities."""
    before, after = then.results, now.results
    if before.task != after.task:
        return "the task"
    if before.data.positive != after.data.positive:
        return "the positive label"
    setting = _SETTING_BEHIND.get(key, "")
    return setting if before.provenance.config.get(setting) != after.provenance.config.get(setting) else None


@dataclass(frozen=True)
class Movement:
    difference: float
    spread: Spread | None
    """From sampling the test set."""
    paired: bool
    lost_rows: bool = False
    too_few: bool = False
    """The metric has a variance, but there are too few cases to estimate it."""


def between(now: Evidence, then: Evidence) -> Movement:
    difference = 0.0 if is_noise(now.value - then.value, now.value) else now.value - then.value
    if spread := paired_spread(now, then):
        return Movement(difference, spread, paired=True)
    parts = [part for part in map(spread_of, (now, then)) if part]
    too_few = now.variance is not None and len(parts) < 2
    return Movement(difference, combine(parts) if parts else None, paired=False, too_few=too_few)


def since(history: History, then: Run, tonight: Tonight, model: str, key: str) -> Movement | None:
    """None if either run has no value."""
    now, before = tonight.run.finding(model, key, tonight.influences.get((model, key))), then.finding(model, key)
    if not (isinstance(now, Evidence) and isinstance(before, Evidence)):
        return None
    if then.signature(model) == tonight.run.signature(model):
        return Movement(0.0, None, paired=True)
    try:
        influence = history.influence(then, model, key) if then.test_set == tonight.run.test_set else None
    except Damaged:
        return replace(between(now, before), lost_rows=True)
    return between(now, replace(before, influence=influence))
