"""How far a metric has moved between two models or two runs, and whether that is more of a drop than is allowed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from reportgen.arrays import exceeds
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.nightly.history import History
from reportgen.nightly.record import Damaged, Run
from reportgen.nightly.snapshot import Snapshot
from reportgen.results import Status
from reportgen.stats.difference import Difference, paired, unpaired
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Variance

_SEVERITY: list[Status] = ["pass", "inconclusive", "fail"]
_FINDINGS = {
    "pass": "clearly no more of a drop than the {} allowed",
    "fail": "clearly more than the {} allowed",
    "inconclusive": "and the noise leaves it open whether it has dropped by more than the {} allowed",
}


@dataclass(frozen=True)
class Movement:
    difference: Difference
    too_few: bool = False
    """The metric has a variance, but there are too few cases to estimate it."""
    lost_rows: bool = False


def between(now: Estimate, then: Estimate) -> Movement:
    same_rows = now.influence is not None and then.influence is not None
    difference = (
        paired({"now": now, "then": then}, [("now", "then")])["now", "then"] if same_rows else unpaired(now, then)
    )
    return Movement(difference, too_few=now.variance is not None and difference.variance is None)


def since(history: History, then: Run, tonight: Snapshot, model: str, key: str) -> Movement | None:
    """None if either run has no value."""
    # The history keeps no offsets, so tonight's would stand against nothing.
    now, before = replace(tonight.estimates[model][key], offset=None), then.estimate(model, key)
    if now.undefined or before.undefined:
        return None
    if then.signature(model) == tonight.run.signature(model):
        return Movement(Difference(0.0))
    try:
        stored = history.influence(then, model, key) if then.test_set == tonight.run.test_set else None
    except Damaged:
        return replace(between(now, before), lost_rows=True)
    return between(now, before if stored is None else replace(before, influence=tonight.in_tonights_order(stored, now)))


@dataclass(frozen=True)
class Ruling:
    status: Status
    text: str
    change: float | None = None


def gravest(rulings: Iterable[Ruling]) -> Ruling:
    return max(rulings, key=lambda ruling: _SEVERITY.index(ruling.status))


def drop_status(least: float, most: float, max_drop: float) -> Status:
    """From the least and the most that the change for the better may be."""
    return "fail" if exceeds(-most, max_drop) else "inconclusive" if exceeds(-least, max_drop) else "pass"


def show_change(board: Leaderboard, key: str, difference: float, reference: str) -> str:
    metric = board.metrics[key]
    if not difference:
        return f"{metric.term} is the same as {reference}"
    way = "better" if metric.merit(difference) > 0 else "worse"
    return f"{metric.term} is {board.show_gap(key, difference)} {way} than {reference}"


def rule_on_drop(
    board: Leaderboard, key: str, moved: Movement, max_drop: float, reference: str, noise: Variance | None = None
) -> Ruling:
    difference = moved.difference.plus(noise) if noise else moved.difference
    change, allowed = show_change(board, key, difference.value, reference), board.show_limit(key, max_drop)
    if moved.too_few:
        return Ruling("inconclusive", f"{change}, on too few cases to test", difference.value)
    # Each end is one-sided. A model has two references in its history, whose chances of a false alarm share the risk.
    ends = difference.interval(board.confidence if noise else 2 * board.confidence - 1) or [difference.value] * 2
    least, most = sorted(map(board.metrics[key].merit, ends))
    status = drop_status(least, most, max_drop)
    if least < most:
        return Ruling(status, f"{change}, {_FINDINGS[status].format(allowed)}", difference.value)
    return Ruling(status, f"{change}, where a drop of {allowed} is allowed", difference.value)
