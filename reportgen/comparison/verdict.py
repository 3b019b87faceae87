"""Which model is best, and how sure that is, in words."""

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.results import Comparison, Data, Verdict
from reportgen.wording import count, level, named, names, percent, sentence, when

_POWER = 0.8
_QUOTED = 2


def decide(board: Leaderboard, data: Data | None, margin: float | None) -> Verdict:
    """Without `data`, it does not say what would settle a close call."""
    key = board.ranked_by
    ranking, winner = board.ranking(key), board.winner(key)
    as_good = None if margin is None else [name for name in ranking if _within(board, name, margin)]
    rows_needed = None if winner or len(ranking) < 2 or not data else _rows_needed(board, data.rows)
    if not ranking:
        headline = f"No verdict: {board.metrics[key].term} is undefined."
        details = [sentence(str(board.value(board.order[0], key).undefined))]
    elif len(ranking) == 1:
        headline, *details = _alone(board, ranking[0])
    elif winner:
        headline, *details = _won(board, ranking)
    else:
        headline, *details = _undecided(board)
        details += [_to_settle(board, data, rows_needed) if data else "", *_ruled_out(board)]
    if margin is not None and as_good and len(ranking) > 1:
        details.append(_as_good(board, as_good, margin))
    return Verdict(
        metric=key,
        leader=ranking[0] if ranking else None,
        contenders=board.contenders,
        winner=winner,
        as_good=as_good,
        rows_needed=rows_needed,
        headline=headline,
        text=" ".join(filter(None, [headline, *details])),
    )


def _within(board: Leaderboard, name: str, margin: float) -> bool:
    """Whether the whole interval of its loss to the leader, as page one shows it, is within the margin."""
    if name == board.order[0]:
        return True
    pair, merit = board.pair(board.ranked_by, name, board.order[0]), board.metrics[board.ranked_by].merit
    return pair.low is not None and pair.high is not None and min(merit(pair.low), merit(pair.high)) >= -margin


def _rows_needed(board: Leaderboard, rows: int) -> int | None:
    """For the leader to beat each rival four times in five, if the gaps are as they seem. To two digits."""
    key = board.ranked_by
    differences = [board.difference(key, board.order[0], rival) for rival in board.unbeaten(key)]
    growths = [each.growth_needed(board.confidence, _POWER) for each in differences if each]
    return int(float(f"{rows * max(filter(None, growths)):.2g}")) if all(growths) else None


def _brief(models: list[str], otherwise: str) -> str:
    return names(models) if len(models) <= 3 and sum(map(len, models)) <= 60 else otherwise


def _as_share(board: Leaderboard, leader: str, rival: str) -> str:
    values = board.values(board.ranked_by)
    return f", or {percent(1 - values[leader] / values[rival])}" if board.ranked_by in board.geometric else ""


def _gap(board: Leaderboard, pair: Comparison) -> str:
    """A difference that is beyond the noise, with its interval."""
    key, text = pair.metric, board.show_gap(pair.metric, pair.difference or 0)
    low, high = sorted([abs(pair.low or 0), abs(pair.high or 0)])
    adjusted = when(board.comparisons(key, pair.a, pair.b) > 1, "adjusted ")
    interval = f"{adjusted}{level(board.confidence)} interval {board.show_gap(key, low)} to {board.show(key, high)}"
    return f"{text} ({interval}){_as_share(board, pair.a, pair.b)}"


def _alone(board: Leaderboard, name: str) -> list[str]:
    key = board.ranked_by
    value, term = board.value(name, key), board.metrics[key].term
    interval = "It has no interval."
    if value.low is not None:
        interval = (
            f"Its {level(board.confidence)} interval is {board.show(key, value.low)} to {board.show(key, value.high)}."
        )
    others = "It is the only model" + (f" for which {term} is defined" if len(board.models) > 1 else "")
    return [
        f"{named(name)} scores {board.show(key, value.value)} on {term}.",
        f"{interval} {others}, so there is no contest.",
    ]


def _won(board: Leaderboard, ranking: list[str]) -> list[str]:
    key, (winner, second, *rest) = board.ranked_by, ranking
    return [
        f"{named(winner)} is the best model on {board.metrics[key].term}.",
        f"It leads {named(second)} by {_gap(board, board.pair(key, winner, second))}, more than {board.noise} "
        "explains.",
        when(rest, f"It also beats {_brief(rest, f'the other {len(rest)}')}."),
    ]


def _undecided(board: Leaderboard) -> list[str]:
    key, contenders = board.ranked_by, board.contenders
    leader, term = contenders[0], board.metrics[key].term
    rival = next((name for name in board.unbeaten(key) if name in contenders), contenders[1])
    difference, p = board.difference(key, leader, rival), board.p_value(key, leader, rival)
    assert difference is not None
    headline = f"Too close to call between {_brief(contenders, count(len(contenders), 'model'))}."
    over = when(_brief([leader, rival], "") or rival != board.order[1], f" {named(rival)}")
    gap = board.show_gap(key, difference.value) + _as_share(board, leader, rival)
    lead = f"{named(leader)} leads{over} on {term} by {gap}"
    if p is None:
        headline = "No winner: the lead is untested."
        why = f"{term} has no test" if board.metrics[key].extreme else "there are too few independent cases for a test"
        detail = f"{lead}, but {why}."
    elif board.significant(p):
        rivals = count(board.comparisons(key, leader, rival), "rival")
        detail = f"{lead}, which is within {board.noise} once its {rivals} are allowed for."
    else:
        detail = f"{lead}, which is within {board.noise}."
    return [headline, detail if difference.value else f"{names([leader, rival])} score the same on {term}."]


def _ruled_out(board: Leaderboard) -> list[str]:
    """A model's interval against the leader shows why it is out, unless another model is what ruled it out."""
    leader, beaten = board.order[0], board.ruled_out
    by_leader = [name for name, rival in beaten.items() if rival == leader] if len(beaten) > 1 else []
    others = [name for name in beaten if name not in by_leader]
    said = [
        f"{named(name)} is ruled out: it trails {named(beaten[name])} by "
        f"{_gap(board, board.pair(board.ranked_by, beaten[name], name))}."
        for name in others[:_QUOTED]
    ]
    if rest := others[_QUOTED:]:
        said.append(f"Other models rule out {_brief(rest, f'{len(rest)} more')} in the same way.")
    if by_leader:
        said.insert(0, f"The leader clearly beats {_brief(by_leader, f'{len(by_leader)} of the rest')}.")
    return said


def _to_settle(board: Leaderboard, data: Data, rows_needed: int | None) -> str:
    key = board.ranked_by
    if rows_needed:
        groups = when(data.groups, ", in groups like these,")
        return f"If the lead is as large as it looks, about {rows_needed:,} test {data.unit}s{groups} would settle it."
    close = [board.difference(key, board.order[0], rival) for rival in board.unbeaten(key)]
    retraining = all(each and each.value and each.run_variance and each.can_show(board.confidence) for each in close)
    return when(retraining, "The runs vary so much that it would take more runs to settle it.")


def _as_good(board: Leaderboard, as_good: list[str], margin: float) -> str:
    (leader, *others), allowed = as_good, board.show_limit(board.ranked_by, margin)
    if not others:
        return f"No other model is shown to be within the margin of {allowed} of {named(leader)}."
    who = _brief(others, count(len(others), "other model"))
    return f"{who} {'is' if len(others) == 1 else 'are'} as good as {named(leader)}, within the margin of {allowed}."
