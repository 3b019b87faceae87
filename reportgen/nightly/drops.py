"""How far a metric has moved between two models or two runs, and whether that is more of a drop than is allowed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from reportgen.arrays import exceeds
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.pairs import paired_variance
from reportgen.nightly.history import History
from reportgen.nightly.record import Damaged, Run
from reportgen.nightly.snapshot import Snapshot
from reportgen.results import Status
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Variance, combine, total_variance

_SEVERITY: list[Status] = ["pass", "inconclusive", "fail"]
_FINDINGS = {
    "pass": "clearly no more of a drop than the {} allowed",
    "fail": "clearly more than the {} allowed",
    "inconclusive": "and the noise leaves it open whether it has dropped by more than the {} allowed",
}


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


@dataclass(frozen=True)
class Ruling:
    status: Status
    text: str
    change: float | None = None


def gravest(rulings: Iterable[Ruling]) -> Ruling:
    return max(rulings, key=lambda ruling: _SEVERITY.index(ruling.status))


def drop_status(gain: float, variance: Variance | None, max_drop: float, confidence: float) -> Status:
    """`gain` is the change for the better."""
    margin = variance.margin(confidence) if variance else 0.0
    if exceeds(-gain - margin, max_drop):
        return "fail"
    return "inconclusive" if exceeds(margin - gain, max_drop) else "pass"


def show_limit(board: Leaderboard, key: str, limit: float) -> str:
    return (f"{100 * limit:g}%" if board.metrics[key].percent else f"{limit:g}").replace("-", "−")


def show_change(board: Leaderboard, key: str, difference: float, reference: str) -> str:
    metric = board.metrics[key]
    if not difference:
        return f"{metric.term} is the same as {reference}"
    way = "better" if metric.merit(difference) > 0 else "worse"
    return f"{metric.term} is {board.show_gap(key, difference)} {way} than {reference}"


def rule_on_drop(
    board: Leaderboard, key: str, moved: Movement, max_drop: float, reference: str, noise: Variance | None = None
) -> Ruling:
    change, allowed = show_change(board, key, moved.difference, reference), show_limit(board, key, max_drop)
    if moved.too_few:
        return Ruling("inconclusive", f"{change}, on too few cases to test", moved.difference)
    variances = [variance for variance in (noise, moved.variance) if variance]
    variance = combine(variances) if variances else None
    # A model has two references in its history, and so two chances of a false alarm, which share the risk.
    confidence = (1 + board.confidence) / 2 if noise else board.confidence
    status = drop_status(board.metrics[key].merit(moved.difference), variance, max_drop, confidence)
    if variance and variance.value:
        return Ruling(status, f"{change}, {_FINDINGS[status].format(allowed)}", moved.difference)
    return Ruling(status, f"{change}, where a drop of {allowed} is allowed", moved.difference)
