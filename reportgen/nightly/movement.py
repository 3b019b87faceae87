"""How far a metric has moved between two models or two runs, and how sure that is."""

from dataclasses import dataclass, replace

from reportgen.comparison.pairs import paired_variance
from reportgen.nightly.history import History
from reportgen.nightly.record import Damaged, Run
from reportgen.nightly.snapshot import Snapshot
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Variance, combine, total_variance


@dataclass(frozen=True)
class Movement:
    difference: float
    variance: Variance | None
    """From sampling the test set."""
    paired: bool
    lost_rows: bool = False
    too_few: bool = False
    """The metric has a variance, but there are too few cases to estimate it."""


def between(now: Estimate, then: Estimate) -> Movement:
    difference = now.minus(then)
    if variance := paired_variance(now, then):
        return Movement(difference, variance, paired=True)
    parts = [part for part in map(total_variance, (now, then)) if part]
    too_few = now.variance is not None and len(parts) < 2
    return Movement(difference, combine(parts) if parts else None, paired=False, too_few=too_few)


def since(history: History, then: Run, tonight: Snapshot, model: str, key: str) -> Movement | None:
    """None if either run has no value."""
    now, before = tonight.run.estimate(model, key, tonight.influences.get((model, key))), then.estimate(model, key)
    if now.undefined or before.undefined:
        return None
    if then.signature(model) == tonight.run.signature(model):
        return Movement(0.0, None, paired=True)
    try:
        influence = history.influence(then, model, key) if then.test_set == tonight.run.test_set else None
    except Damaged:
        return replace(between(now, before), lost_rows=True)
    return between(now, replace(before, influence=influence))
