"""How far a metric has moved between two models or two runs, and how sure that is."""

from dataclasses import dataclass, replace

from reportgen.comparison.pairs import paired_spread
from reportgen.metrics.estimates.evidence import Evidence
from reportgen.metrics.estimates.intervals import Spread, combine, spread_of
from reportgen.nightly.history import History
from reportgen.nightly.record import Damaged, Run
from reportgen.nightly.snapshot import Snapshot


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
    difference = now.minus(then)
    if spread := paired_spread(now, then):
        return Movement(difference, spread, paired=True)
    parts = [part for part in map(spread_of, (now, then)) if part]
    too_few = now.variance is not None and len(parts) < 2
    return Movement(difference, combine(parts) if parts else None, paired=False, too_few=too_few)


def since(history: History, then: Run, tonight: Snapshot, model: str, key: str) -> Movement | None:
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
