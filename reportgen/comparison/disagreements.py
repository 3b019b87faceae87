"""The rows that each model gets right or wrong where the baseline does the opposite."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.results import Disagreement, Mistake

MISTAKES_KEPT = 5


@dataclass(frozen=True, eq=False)
class Decisions:
    """One model's decisions."""

    right: Bools
    sureness: Callable[[Ints], Floats]
    """How confident it is on some rows, on any scale."""
    mistake: Callable[[int], Mistake]


def disagreements(board: Leaderboard, decisions_of: Callable[[str], Decisions | None]) -> dict[str, Disagreement]:
    candidates = ((name, decisions_of(name)) for name in [board.baseline, *board.order] if name is not None)
    baseline, reference = next(((name, decisions) for name, decisions in candidates if decisions), ("", None))
    if reference is None:
        return {}
    found = {}
    for name in board.models:
        if name != baseline and (own := decisions_of(name)):
            broken = np.flatnonzero(reference.right & ~own.right)
            surest = broken[np.argsort(-own.sureness(broken), kind="stable")[:MISTAKES_KEPT]]
            found[name] = Disagreement(
                against=baseline,
                fixes=int(np.count_nonzero(own.right & ~reference.right)),
                breaks=len(broken),
                mistakes=[own.mistake(row) for row in surest.tolist()],
            )
    return found
