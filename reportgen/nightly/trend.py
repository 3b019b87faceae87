"""What the history shows beside the gate: recent changes, the timeline, and when a failure began."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.nightly.entries import Entry, Outcome
from reportgen.nightly.history import History
from reportgen.nightly.history_rule import redefinition
from reportgen.nightly.parts import Parts, where
from reportgen.nightly.record import Damaged, place_of
from reportgen.nightly.sketches import influence_sketch
from reportgen.nightly.snapshot import Snapshot
from reportgen.results import Change, Changes, Check, Trend
from reportgen.sections.trend import Point, Timeline
from reportgen.stats.difference import Difference, paired, unpaired
from reportgen.stats.estimate import Estimate

RUNS_SHOWN = 60


def changes(board: Leaderboard, history: History, tonight: Snapshot, entries: Sequence[Entry], key: str) -> Trend:
    """`entries` end with tonight's."""
    setting, now = board.metrics[key].depends_on[0], entries[-1]
    alike = {entry.number for entry in entries[:-1] if not redefinition(entry, now, setting)}

    def since(number: int, model: str) -> Change | None:
        difference = _difference(history, number, tonight, model, key) if number in alike else None
        if difference is None:
            return None
        low, high = difference.interval(board.confidence) or (None, None)
        return Change(run=number, difference=difference.value, low=low, high=high, paired=difference.paired)

    last = entries[-2].number if len(entries) > 1 else 0
    models = {model: Changes(last=since(last, model), pinned=since(history.pinned, model)) for model in board.models}
    return Trend(
        metric=key,
        run=tonight.run.number,
        pinned=history.pinned,
        adjusted=key in entries[-1].parts[None].adjusted,
        models=models,
    )


def changes_in(dataset: str, board: Leaderboard, entries: Sequence[Entry], pinned: int, key: str) -> Trend:
    """On one of several test sets. Only the mean's influences are kept, so these are never paired."""
    place, tonight, setting = place_of(dataset), entries[-1], board.metrics[key].depends_on[0]

    def estimate(entry: Entry, model: str) -> Estimate | None:
        own = entry.readings(place, key, adjusted=entry.number > pinned).get(model)
        return Estimate(own.value, own.size, own.variance) if own else None

    def since(then: Entry | None, model: str) -> Change | None:
        now, before = estimate(tonight, model), then and estimate(then, model)
        if not (then and now and before) or redefinition(then, tonight, setting, dataset):
            return None
        difference = unpaired(now, before) if now.minus(before) else Difference(0.0, paired=False)
        low, high = difference.interval(board.confidence) or (None, None)
        return Change(run=then.number, difference=difference.value, low=low, high=high, paired=False)

    last, first = (
        next((each for each in reversed(entries[:-1]) if at in (None, each.number)), None) for at in (None, pinned)
    )
    models = {model: Changes(last=since(last, model), pinned=since(first, model)) for model in board.models}
    return Trend(
        metric=key, run=tonight.number, pinned=pinned, adjusted=key in tonight.parts[place].adjusted, models=models
    )


def _difference(history: History, number: int, tonight: Snapshot, model: str, key: str) -> Difference | None:
    """Paired on the same rows, and otherwise at the pinned run's class balance. It allows for the test set alone."""
    if (then := history.run(number)) is None:
        return None
    same_rows = then.test_set == tonight.run.test_set
    now = tonight.run.estimate(model, key, adjusted=not same_rows)
    before = then.estimate(model, key, adjusted=not same_rows and number > history.pinned)
    if now.undefined or before.undefined:
        return None
    if (
        same_rows
        and not now.minus(before)
        and abs((now.variance or 0) - (before.variance or 0)) <= 1e-4 * (now.variance or 0)
    ):
        return Difference(0.0)
    try:
        stored = history.influence(then, model, key) if same_rows else None
    except Damaged:
        stored = None
    if stored is None or (model, key) not in tonight.paired:
        return unpaired(now, before)
    pair = {"now": tonight.paired[model, key], "then": replace(before, influence=influence_sketch(stored))}
    return paired(pair, [("now", "then")])["now", "then"]


def _subject(check: Check | Outcome) -> tuple[str | None, ...]:
    return check.model, check.metric, check.rule, check.dataset, check.slice_column, check.slice


def dated(checks: list[Check], earlier: Sequence[Entry], pinned: int, now: str) -> Iterator[Check]:
    """Each failure with the start of its spell. A run that lacked the check neither ends a spell nor starts one."""
    seen: Counter[tuple[str | None, ...]] = Counter()
    since, open_ = {}, {}
    for place, check in enumerate(checks):
        seen[subject := _subject(check)] += 1
        if check.status == "fail":
            since[place], open_[subject, seen[subject]] = now, place
    for entry in reversed(earlier):
        if not open_:
            break
        seen.clear()
        for outcome in entry.outcomes:
            seen[subject := _subject(outcome)] += 1
            if (subject, seen[subject]) not in open_:
                continue
            goes_on = outcome.status == "fail" and (outcome.rule != "history" or entry.number > pinned)
            if goes_on:
                since[open_[subject, seen[subject]]] = outcome.since or entry.moment
            if outcome.since or not goes_on:
                del open_[subject, seen[subject]]
    return (check.model_copy(update={"since": since.get(place)}) for place, check in enumerate(checks))


def timeline(
    board: Leaderboard,
    entries: Sequence[Entry],
    pinned: int,
    followed: str,
    failures: list[Check],
    parts: Parts,
) -> Timeline:
    """Of what the first failed check is about, or else of the followed metric. `entries` end with tonight's."""
    about = next((check for check in failures if check.metric in board.metrics), None)
    key = about.metric if about and about.metric else followed
    portion = parts.at[place := place_of(about.dataset, about.slice_column, about.slice) if about else None]
    adjusting, setting = about is None or about.rule == "history", board.metrics[key].depends_on[0]
    points = []
    for entry in entries[-RUNS_SHOWN:]:
        if place in entry.parts and not redefinition(entry, entries[-1], setting, portion.dataset):
            part, adjusted = entry.parts[place], adjusting and entry.number > pinned
            failed = failures if entry is entries[-1] else entry.outcomes
            point = Point(
                entry.number,
                entry.moment,
                entry.test_set,
                part.rows,
                part.prevalence,
                {
                    model: (own.value, own.low, own.high)
                    for model, own in entry.readings(place, key, adjusted=adjusted).items()
                },
                {check.model for check in failed if check.status == "fail" and check.model},
                adjusted and key in part.adjusted,
            )
            points.append(point)
    return Timeline(key, where(portion.dataset, portion.column, portion.title), pinned, points)
