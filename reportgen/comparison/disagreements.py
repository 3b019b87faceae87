"""The rows that each model gets right or wrong where the baseline does the opposite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, Ints
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.inputs.dataset import Dataset
from reportgen.results import Disagreement, Flips, Mistake

MISTAKES_KEPT = 5


@dataclass(frozen=True, eq=False)
class Decisions:
    classes: Sequence[str]
    predicted: NDArray[Any]
    """Each row's place among the classes."""
    score: Callable[[Ints], Floats] | None
    """On some rows, in the model's own units."""
    sureness: Callable[[Floats], Floats]
    """From those scores, on any scale."""


def disagreements(
    board: Leaderboard, dataset: Dataset, decisions_of: Callable[[str], Decisions | None], *, show_ids: bool
) -> dict[str, Disagreement]:
    candidates = ((name, decisions_of(name)) for name in [board.baseline, *board.order] if name is not None)
    baseline, reference = next(((name, decisions) for name, decisions in candidates if decisions), ("", None))
    found, truth = {}, dataset.truth
    for name in board.models:
        if reference and name != baseline and (own := decisions_of(name)):
            differing = np.flatnonzero(own.predicted != reference.predicted)
            differing = differing if dataset.repeat is None else differing[dataset.repeat[differing] == 0]
            fixed, broken = (differing[each.predicted[differing] == truth[differing]] for each in (own, reference))
            surest = broken[np.argsort(-own.sureness(own.score(broken)), kind="stable")] if own.score else broken
            mistakes = []
            for row in surest[:MISTAKES_KEPT].tolist():
                label, predicted = (own.classes[int(each[row])] for each in (truth, own.predicted))
                score = own.score(np.array([row])).item() if own.score else None
                mistakes.append(
                    Mistake(
                        row=dataset.row_number(row),
                        id=dataset.row_id(row) if show_ids else None,
                        label=label,
                        predicted=predicted,
                        score=score,
                    )
                )
            binary = truth.dtype == bool
            found[name] = Disagreement(
                against=baseline,
                fixes=len(fixed),
                breaks=len(broken),
                positives=_flips(truth[fixed], truth[broken]) if binary else None,
                negatives=_flips(~truth[fixed], ~truth[broken]) if binary else None,
                mistakes=mistakes,
            )
    return found


def _flips(fixed: Bools, broken: Bools) -> Flips:
    return Flips(fixes=int(fixed.sum()), breaks=int(broken.sum()))
