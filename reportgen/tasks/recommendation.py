"""AUROC or AUPR, chosen from the labels and the user's aim and never from the results."""

from collections.abc import Sequence
from statistics import median

from reportgen.arrays import exceeds
from reportgen.results import Recommendation
from reportgen.wording import named, number, percent, when

_ROC = "AUROC measures how well a model ranks positives above negatives; guessing scores 0.500."


def _chance(share: float) -> str:
    return number(share, 3 if share >= 0.001 or not share else 6)


def for_two_classes(prevalence: float, focus: str | None, imbalance: float, *, assumed: bool = False) -> Recommendation:
    plain = _by_balance(prevalence, focus, imbalance)
    stated = when(assumed, "This follows the stated prevalence, and not the test set’s. ")
    return Recommendation(metric=plain.metric, reason=stated + plain.reason)


def _by_balance(prevalence: float, focus: str | None, imbalance: float) -> Recommendation:
    shares = {"positive": prevalence, "negative": 1 - prevalence}
    rare = next((side for side, share in shares.items() if not exceeds(share, imbalance)), None)
    if focus == "both":
        reason = f"Both classes matter here (focus: both), with {percent(prevalence)} of the rows positive. {_ROC}"
        return Recommendation(metric="auroc", reason=reason)
    if focus and rare and focus != rare:
        reason = (
            f"The focus is on {focus}s, but they are {percent(shares[focus])} of the rows, so guessing already scores "
            f"{_chance(shares[focus])} on their AUPR and it says little. {_ROC}"
        )
        return Recommendation(metric="auroc", reason=reason)
    side = focus or rare
    if side is None:
        reason = (
            f"Neither class is rare ({percent(prevalence)} of the rows are positive), so both kinds of error count."
        )
        return Recommendation(metric="auroc", reason=f"{reason} {_ROC}")
    share = shares[side]
    why = f"The focus is on {side}s ({percent(share)})" if focus else f"{side.title()}s are rare ({percent(share)})"
    if side == "positive":
        reason = f"{why}, so what matters is how many of the alarms are real. AUPR measures that"
        return Recommendation(metric="aupr", reason=f"{reason}; a model that guesses scores {_chance(share)}.")
    reason = (
        f"{why}, so what matters is how many of the rows called negative really are. The negatives’ AUPR measures "
        f"that; a model that guesses scores {_chance(share)} on it, and {_chance(prevalence)} on the usual AUPR."
    )
    return Recommendation(metric="aupr_negative", reason=reason)


def for_many_classes(shares: dict[str, float], focus: str | None, imbalance: float) -> Recommendation:
    """`shares` holds the classes that have rows."""
    rarest, even = min(shares, key=lambda name: shares[name]), 1 / len(shares)
    fact = (
        f"The rarest class, “{named(rarest)}”, has {percent(shares[rarest])} of the rows (an even split "
        f"gives {percent(even)})"
    )
    return _for_a_mean(fact, "class", not exceeds(shares[rarest], 2 * imbalance * even), even, focus)


def for_many_labels(shares: Sequence[float], focus: str | None, imbalance: float) -> Recommendation:
    fact = f"The median label is on {percent(median(shares))} of the rows"
    return _for_a_mean(fact, "label", not exceeds(median(shares), imbalance), sum(shares) / len(shares), focus)


def _for_a_mean(fact: str, unit: str, rare: bool, chance: float, focus: str | None) -> Recommendation:
    aim = f" The config sets focus: {focus}." if focus else ""
    if focus == "positive" or (rare and focus != "both"):
        reason = (
            f"{fact}.{aim} What matters for a {'' if focus else 'rare '}{unit} is how many of the rows given to "
            f"it belong there. AUPR measures that, averaged so that each {unit} counts alike; guessing scores "
            f"{_chance(chance)}."
        )
        return Recommendation(metric="aupr", reason=reason)
    reason = (
        f"{fact}{f'.{aim}' if focus else ', which is not rare.'} AUROC measures how well a model ranks each {unit}’s "
        f"rows above the rest, averaged so that each {unit} counts alike; guessing scores 0.500."
    )
    return Recommendation(metric="auroc", reason=reason)
