"""Deciding and wording whether a metric has dropped by more than is allowed."""

from collections.abc import Iterable
from dataclasses import dataclass

from reportgen.arrays import exceeds
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.nightly.movement import Movement
from reportgen.results import Status
from reportgen.stats.intervals import Variance, combine

_SEVERITY: list[Status] = ["pass", "inconclusive", "fail"]
_FINDINGS = {
    "pass": "clearly no more of a drop than the {} allowed",
    "fail": "clearly more than the {} allowed",
    "inconclusive": "and the noise leaves it open whether it has dropped by more than the {} allowed",
}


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
