"""Slices in which a good model is no better than chance."""

from collections.abc import Iterator, Mapping

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.results import Note
from reportgen.stats.intervals import Value
from reportgen.wording import listing, named

FEW_IN_A_SLICE = 10
"""A slice with fewer may well lack a class, or any flagged row, though nothing is wrong."""

_CHANCE = {"auroc": 0.5, "kappa": 0.0, "balanced_accuracy": 0.5, "r2": 0.0}
"""Metrics whose chance level is the same in every slice, and whose best is 1."""
_GOOD = 0.4
"""Of the way from chance to the best."""


def yardstick(board: Leaderboard, model: str) -> str | None:
    """The metric by which a model is far better than chance overall, if it is."""
    key = next((key for key in _CHANCE if key in board.metrics and model in board.values(key)), None)
    low = key and board.value(model, key).low
    return key if key and low and low >= _CHANCE[key] + _GOOD * (1 - _CHANCE[key]) else None


def dead_slices(board: Leaderboard, model: str, key: str, slices: Mapping[tuple[str, str], Value]) -> Iterator[Note]:
    """A slice is dead if it is not shown to beat chance, lies near chance, and is clearly below the whole."""
    overall, chance = board.values(key)[model], _CHANCE[key]
    dead = [
        f"{named(column)} is “{named(name)}” ({board.show(key, own.value)})"
        for (column, name), own in slices.items()
        if own.value is not None and own.low is not None and own.high is not None
        if own.low <= chance and own.value <= chance + (overall - chance) / 3 and own.high < overall
    ]
    if dead:
        text = (
            f"{named(model)} is no better than chance where {listing(dead, most=2)}, though its "
            f"{board.metrics[key].term} is {board.show(key, overall)} overall."
        )
        yield Note(code="dead_slice", model=model, text=text)
