"""What a reader should be wary of, in any task where it applies."""

from collections.abc import Callable, Iterator

import numpy as np

from reportgen.arrays import Floats, exceeds, without_rounding_error
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.results import Note
from reportgen.wording import named, names, number, tallied

FEW_CASES = 30


def few_cases(board: Leaderboard, cases: str) -> Iterator[Note]:
    if board.size < FEW_CASES:
        outcome = "no interval can be given" if board.size < 2 else "the intervals are wide and only approximate"
        amount = tallied(round(board.size, 1))
        yield Note(
            code="few_cases", text=f"The number of {cases} is only {amount}, so {outcome}. Aim for {FEW_CASES} or more."
        )


def below_chance(board: Leaderboard, key: str, advice: str) -> Iterator[Note]:
    for name, value in board.values(key).items():
        if exceeds(0.5, value):
            high = board.value(name, key).high
            clear = high is not None and high < 0.5
            text = f"{named(name)} ranks worse than guessing ({board.metrics[key].term} {board.show(key, value)})"
            yield Note(
                code="below_chance",
                model=name,
                text=f"{text}. {advice}" if clear else f"{text}, though within the noise.",
            )


def too_good(board: Leaderboard, key: str) -> Iterator[Note]:
    perfect = [name for name, value in board.values(key).items() if not exceeds(1, value)]
    if perfect and board.size >= FEW_CASES:
        text = (
            f"{board.metrics[key].label} is perfect for {names(perfect)}. Check that the labels are the truth and not "
            "a model’s own predictions, and that no model saw them."
        )
        yield Note(code="perfect_score", text=text)


def ranking_differs(board: Leaderboard, one: str, other: str, why: str) -> Iterator[Note]:
    both = board.values(one).keys() & board.values(other).keys()
    first, second = ([name for name in board.ranking(key) if name in both][:1] for key in (one, other))
    if first and board.is_better(one, first[0], second[0]) and board.is_better(other, second[0], first[0]):
        terms = [board.metrics[key].term for key in (one, other)]
        text = f"{named(first[0])} leads on {terms[0]}, but {named(second[0])} leads on {terms[1]}. {why}"
        if not (board.differ(one, first[0], second[0]) or board.differ(other, first[0], second[0])):
            text += " Neither lead is beyond the noise."
        yield Note(code="ranking_differs", text=text)


def accuracy_paradox(board: Leaderboard, majority: float, rule: str, chance: float) -> Iterator[Note]:
    """`rule` always answers with the largest class, whose share is `majority`. `chance` is its balanced accuracy."""
    accuracy, balanced = board.values("accuracy"), board.values("balanced_accuracy")
    if not balanced or majority < chance + 0.1:
        return
    fairest = max(balanced, key=lambda name: balanced[name])
    most_accurate = max(balanced, key=lambda name: accuracy[name])
    outscored = [name for name in board.order if balanced.get(name, 0) > chance + 0.1 and accuracy[name] <= majority]
    flattered = [
        name for name in board.order if balanced.get(name, 1) < chance + 0.1 and accuracy[name] > chance + 0.25
    ]

    def figures(name: str) -> str:
        return f"{named(name)} scores {number(accuracy[name])} with a balanced accuracy of {number(balanced[name])}"

    if outscored:
        detail = f"{figures(outscored[0])}, so it is the more useful"
    elif flattered:
        detail = f"{figures(flattered[0])}, which is near guessing"
    elif balanced[fairest] > balanced[most_accurate] + 0.05 and accuracy[most_accurate] > accuracy[fairest]:
        detail = f"{figures(most_accurate)}, while {figures(fairest)}"
    else:
        return
    yield Note(code="accuracy_paradox", text=f"Accuracy misleads here: {rule} scores {number(majority)}. {detail}.")


def identical_models(
    board: Leaderboard, keys: tuple[str, ...], alike: Callable[[str, str], bool], how: str
) -> Iterator[Note]:
    """`alike` is asked only about models that agree on the metrics in `keys`."""
    values = {name: [without_rounding_error(board.value(name, key).value) for key in keys] for name in board.models}
    families: dict[str, list[str]] = {}
    for name in board.models:
        first = next((first for first in families if values[first] == values[name] and alike(first, name)), name)
        families.setdefault(first, []).append(name)
    for family in (family for family in families.values() if len(family) > 1):
        yield Note(code="identical_models", text=f"{names(family)} {how}. Check that they are different models.")


def order_alike(one: Floats, other: Floats) -> bool:
    order = np.argsort(one)
    ranked, follows = one[order], other[order]
    return bool(
        (follows[1:] >= follows[:-1]).all() and ((ranked[1:] > ranked[:-1]) == (follows[1:] > follows[:-1])).all()
    )


def unranked(board: Leaderboard) -> Iterator[Note]:
    key = board.ranked_by
    ranked = board.values(key)
    for name in board.models:
        if ranked and name not in ranked:
            reason = board.value(name, key).undefined
            yield Note(
                code="unranked",
                model=name,
                text=f"{named(name)} is not ranked, having no {board.metrics[key].term}: {reason}.",
            )


def clipped_log_loss(model: str, rows: int) -> Iterator[Note]:
    if rows:
        text = (
            f"{named(model)} gives the true class a probability of 0 in {rows:,} of the rows. "
            "That would make log loss infinite, so it is taken as 2e-16 there."
        )
        yield Note(code="log_loss_clipped", model=model, text=text)


def single_runs(board: Leaderboard) -> Iterator[Note]:
    single = [name for name in board.order if board.models[name].runs == 1]
    if 0 < len(single) < len(board.order):
        text = (
            f"There is only one run of {names(single)}. The paired tests take {'it' if len(single) == 1 else 'each'} "
            "to vary between runs as much as the models that have several."
        )
        yield Note(code="single_run", text=text)
