"""Which model is best, and how sure that is."""

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.results import Verdict
from reportgen.wording import count, level, named, names, sentence

FEWEST_FOR_A_WINNER = 10


def decide(board: Leaderboard) -> Verdict:
    key = board.ranked_by
    ranking = board.ranking(key)
    contenders = [
        name
        for place, name in enumerate(ranking)
        if not any(board.differ(key, rival, name) for rival in ranking[:place])
    ]
    decided = len(contenders) == 1 and len(ranking) > 1 and board.size >= FEWEST_FOR_A_WINNER
    if not ranking:
        headline = f"No verdict: {board.metrics[key].term} is undefined."
        detail = sentence(str(board.value(board.order[0], key).undefined))
    elif len(ranking) == 1:
        headline, detail = _alone(board, ranking[0])
    elif decided:
        headline, detail = _won(board, ranking)
    else:
        headline, detail = _too_close(board, ranking, contenders)
    return Verdict(
        metric=key,
        leader=ranking[0] if ranking else None,
        contenders=contenders,
        winner=ranking[0] if decided else None,
        headline=headline,
        text=f"{headline} {detail}",
    )


def _alone(board: Leaderboard, name: str) -> tuple[str, str]:
    key = board.ranked_by
    value, term = board.value(name, key), board.metrics[key].term
    interval = "It has no interval."
    if value.low is not None:
        interval = (
            f"Its {level(board.confidence)} interval is {board.show(key, value.low)} to {board.show(key, value.high)}."
        )
    others = "It is the only model" + (f" for which {term} is defined" if len(board.models) > 1 else "")
    return (
        f"{named(name)} scores {board.show(key, value.value)} on {term}.",
        f"{interval} {others}, so there is no contest.",
    )


def _won(board: Leaderboard, ranking: list[str]) -> tuple[str, str]:
    key, (winner, second, *rest) = board.ranked_by, ranking
    pair, term = board.pair(key, winner, second), board.metrics[key].term
    lead = f"It leads {named(second)} by {board.show_gap(key, pair.difference or 0)}"
    if pair.low is not None and pair.high is not None:
        low, high = sorted([abs(pair.low), abs(pair.high)])
        lead += f" ({level(board.confidence)} interval {board.show(key, low)} to {board.show(key, high)})"
    behind = f" {names(rest)} {'is' if len(rest) == 1 else 'are'} further behind." if rest else ""
    return (
        f"{named(winner)} is the best model on {term}.",
        f"{lead}, more than the noise of this test set explains.{behind}",
    )


def _too_close(board: Leaderboard, ranking: list[str], contenders: list[str]) -> tuple[str, str]:
    key, leader = board.ranked_by, ranking[0]
    term, rivals = board.metrics[key].term, contenders if len(contenders) > 1 else ranking[:2]
    pair = board.pair(key, leader, rivals[1])
    brief = len(rivals) <= 3 and sum(map(len, rivals)) <= 60
    headline = f"Too close to call between {names(rivals) if brief else count(len(rivals), 'model')}."
    over = "" if brief and len(rivals) == 2 else f" {named(rivals[1])}"
    lead = f"{named(leader)} leads{over} on {term} by {board.show_gap(key, pair.difference or 0)}"
    if not pair.difference:
        detail = f"{names(rivals[:2])} score the same on {term}."
    elif board.size < FEWEST_FOR_A_WINNER:
        detail = f"{lead}, but there are too few cases to name a winner."
    elif pair.p is None:
        detail = f"{lead}, but that difference cannot be tested."
    elif pair.p < 1 - board.confidence:
        pairs = len(ranking) * (len(ranking) - 1) // 2
        detail = f"{lead}, which is within the noise of this test set once all {pairs} pairs are allowed for."
    else:
        detail = f"{lead}, which is within the noise of this test set."
    beaten = [name for name in ranking if name not in rivals]
    if len(beaten) == 1:
        gap = board.show_gap(key, board.pair(key, leader, beaten[0]).difference or 0)
        detail += f" {named(beaten[0])} is behind by {gap} and can be ruled out."
    elif beaten:
        few = len(beaten) <= 3 and sum(map(len, beaten)) <= 60
        detail += f" {names(beaten) if few else f'The other {len(beaten)}'} can be ruled out."
    return headline, detail
