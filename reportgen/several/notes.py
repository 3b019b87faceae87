"""What to be wary of in a mean over test sets."""

import math
from collections.abc import Iterator, Mapping

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.notes import FEW_CASES
from reportgen.evaluation import Evaluation
from reportgen.results import Data, Note
from reportgen.wording import count, listing, named, names, rounded, when

_SCALES_APART = 20
_OF_ONE_RANKING = ("ranking_differs", "accuracy_paradox", "single_run", "unranked")
"""Notes on how the models stand in one test set, which the mean replaces with its own."""


def _quoted(sets: list[str]) -> str:
    return listing([f"“{named(name)}”" for name in sets], most=3)


def left_out(sets: Mapping[str, Evaluation]) -> Iterator[Note]:
    """`sets` are those on which no model has the ranking metric."""
    for own in list(sets.values())[:1]:
        board = own.board
        reason = board.value(board.order[0], board.ranked_by).undefined
        text = (
            f"The means leave out {_quoted(list(sets))}, where no model has {board.metrics[board.ranked_by].term}: "
            f"{reason}."
        )
        yield Note(code="test_sets_left_out", text=text)


def scales_differ(board: Leaderboard, sets: Mapping[str, Evaluation]) -> Iterator[Note]:
    metric = board.metrics[board.ranked_by]
    if metric.key in board.geometric or math.isfinite(metric.range[1] - metric.range[0]):
        return
    sizes = {name: max(map(abs, own.board.values(metric.key).values()), default=0) for name, own in sets.items()}
    least, most = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
    if sizes[most] > _SCALES_APART * sizes[least] > 0:
        text = (
            f"{metric.label} reaches {rounded(sizes[most])} in size on {_quoted([most])}, but only "
            f"{rounded(sizes[least])} on {_quoted([least])}, so the larger values decide the mean. Put the test sets "
            "on one scale, or go by the mean ranks."
        )
        yield Note(code="scales_differ", text=text)


def few_shared_groups(data: Data, sets: Mapping[str, Evaluation]) -> Iterator[Note]:
    apart = sum(own.results.data.groups or 0 for own in sets.values())
    if data.groups and data.groups < min(apart, FEW_CASES):
        text = (
            f"Groups of one name are taken to be the same in every test set, so there are {data.groups} and not "
            f"{apart:,}. If they are different groups, give them different names."
        )
        yield Note(code="groups_shared", text=text)


def gathered(sets: Mapping[str, Evaluation], leader: str) -> Iterator[Note]:
    """Each kind of note once, in the words of the first test set that has it."""
    found: dict[str, list[tuple[str, Note]]] = {}
    for name, own in sets.items():
        for note in own.results.notes:
            if note.code not in _OF_ONE_RANKING and (note.code != "miscalibrated" or note.model == leader):
                found.setdefault(note.code, []).append((name, note))
    for (first, note), *others in found.values():
        models = list(dict.fromkeys(each.model for _, each in others if each.model))
        places = list(dict.fromkeys(name for name, _ in others))
        where = _quoted(places) if len(places) <= 2 else count(len(places), "test set")
        whom = when(models, f", for {names(models) if len(models) <= 2 else count(len(models), 'model')}")
        more = f" results.json has {len(others):,} more like this, on {where}{whom}."
        yield note.model_copy(update={"text": f"Test set {_quoted([first])}: {note.text}{when(others, more)}"})
