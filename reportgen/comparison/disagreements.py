"""The rows that each model gets right or wrong where the baseline does the opposite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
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
    if reference is None:
        return {}
    rivals = ((name, decisions_of(name)) for name in board.models if name != baseline)
    found = dataset.sample.whole(
        lambda: {name: _flipped(dataset, own, reference, show_ids=show_ids) for name, own in rivals if own}
    )
    binary = dataset.truth.dtype == bool
    return {
        name: Disagreement(
            against=baseline,
            fixes=fixes,
            breaks=breaks,
            positives=Flips(fixes=positive[0], breaks=positive[1]) if binary else None,
            negatives=Flips(fixes=fixes - positive[0], breaks=breaks - positive[1]) if binary else None,
            mistakes=[each for _, each in sorted(mistakes, key=lambda own: (own[0], own[1].row))[:MISTAKES_KEPT]],
        )
        for name, ((fixes, breaks), positive, mistakes) in found.items()
    }


def _flipped(
    dataset: Dataset, own: Decisions, reference: Decisions, *, show_ids: bool
) -> tuple[tuple[int, ...], tuple[int, ...], list[tuple[float, Mistake]]]:
    """The rows fixed and broken, the positives among them, and the surest mistakes after minus their sureness."""
    truth, differing = dataset.truth, np.flatnonzero(own.predicted != reference.predicted)
    differing = differing if dataset.repeat is None else differing[dataset.repeat[differing] == 0]
    fixed, broken = (differing[each.predicted[differing] == truth[differing]] for each in (own, reference))
    doubt, mistakes = -own.sureness(own.score(broken)) if own.score else np.zeros(len(broken)), []
    for at in np.lexsort((broken if dataset.positions is None else dataset.positions[broken], doubt))[:MISTAKES_KEPT]:
        row = int(broken[at])
        label, predicted = (own.classes[int(each[row])] for each in (truth, own.predicted))
        mistake = Mistake(
            row=dataset.row_number(row),
            id=dataset.row_id(row) if show_ids else None,
            label=label,
            predicted=predicted,
            score=own.score(np.array([row])).item() if own.score else None,
        )
        mistakes.append((float(doubt[at]), mistake))
    return (len(fixed), len(broken)), tuple(int(np.count_nonzero(truth[each])) for each in (fixed, broken)), mistakes
