"""Holding a model to its own history: which runs can be compared with tonight, and what came of it."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, is_rounding_error
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.nightly.entries import DEFINING, SETS, Entry, Reading
from reportgen.nightly.history import file_name
from reportgen.nightly.noise import Series, damage_can_pass_for_noise
from reportgen.nightly.record import TEST_SETS, Place
from reportgen.nightly.rulings import Ruling, on_drop, show_change
from reportgen.nightly.sketches import directions
from reportgen.nightly.stretches import judge
from reportgen.stats.estimate import Estimate
from reportgen.wording import count, day, days, named, names, when

_USUAL_OVER = 30
_NEAR_BALANCE = 0.1
"""A record in format 1 has no adjusted values, and counts if its prevalence is within this share of the pinned one."""


@dataclass(frozen=True, eq=False)
class HistoryRule:
    board: Leaderboard
    pinned: int
    entries: list[Entry]
    """Those that can be read, from the pinned run to tonight."""
    min_coverage: float
    datasets: Mapping[Place, str | None]
    """The test set that each of tonight's places is in, if there are several."""
    _runs: dict[tuple[Place, str], list[tuple[int, str, Mapping[str, Reading]]]] = field(default_factory=dict)

    @cached_property
    def _shrunk(self) -> dict[int, tuple[Place, int]]:
        """By index, the runs in which a test set has under half its usual rows: which set, and what was usual."""
        shrunk: dict[int, tuple[Place, int]] = {}
        for place in (place for place in self.entries[-1].parts if place is None or place[0] == TEST_SETS):
            recent: list[int] = []
            for at, entry in enumerate(self.entries):
                usual, part = statistics.median_low(recent or [0]), entry.parts.get(place)
                if part and 2 * part.rows < usual:
                    shrunk[at] = place, usual
                elif part:
                    recent = [*recent[1 - _USUAL_OVER :], part.rows]
        return shrunk

    @cached_property
    def _directions(self) -> Floats:
        return directions([each.row_sketch for each in self.entries], [each.test_set for each in self.entries])

    @cached_property
    def _quantiles(self) -> Floats:
        return np.asarray(ndtri([(1 + entry.confidence) / 2 for entry in self.entries]))

    @cached_property
    def _alike(self) -> list[int]:
        """The indexes of the runs whose test sets can stand beside each other."""
        first = self.entries[0].parts[None].prevalence or 0

        def counts(entry: Entry) -> bool:
            balanced = entry.row_sketch or abs((entry.parts[None].prevalence or 0) - first) <= _NEAR_BALANCE * first
            return bool(balanced) and (entry.coverage >= self.min_coverage or entry is self.entries[-1])

        return [at for at, entry in enumerate(self.entries) if at not in self._shrunk and counts(entry)]

    def obstacle(self, key: str, dataset: str | None) -> str | None:
        """Why tonight cannot be compared with the history."""
        tonight = self.entries[-1]
        if lost := set(range(self.pinned, tonight.number)) - {entry.number for entry in self.entries}:
            others = when(len(lost) > 1, f", as are {len(lost) - 1:,} more")
            return f"{file_name(min(lost))} is damaged or missing{others}. Restore it, or run reportgen pin"
        is_new = dataset is not None and not self.entries[0].definition_on(dataset)[SETS]
        if not is_new and (changed := redefinition(self.entries[0], tonight, self._setting(key), dataset)):
            return (
                f"{changed} has changed since the pinned run ({self.pinned}), so {self.board.metrics[key].term} cannot "
                "be compared. Run reportgen pin"
            )
        if shrunk := self._shrunk.get(len(self.entries) - 1):
            place, usual = shrunk
            name = f" “{named(place[1])}”" if place else ""
            return (
                f"the test set{name} has {count(tonight.parts[place].rows, 'row')}, "
                f"under half of the usual {usual:,}. Check the files, or run reportgen pin"
            )
        return None

    def _setting(self, key: str) -> str:
        return self.board.metrics[key].depends_on[0]

    def _readings(self, place: Place, key: str, model: str) -> dict[int, Reading]:
        """By each run's index. A run that only repeats the one before is no new evidence, and is left out."""
        readings: dict[int, Reading] = {}
        last_rows, last = "", 0.0
        for at, test_set, own in self._comparable(place, key):
            reading = own.get(model)
            if (
                reading
                and reading.size >= 2
                and (test_set != last_rows or not is_rounding_error(reading.value - last, last))
            ):
                readings[at], last_rows, last = reading, test_set, reading.value
        return readings

    def _comparable(self, place: Place, key: str) -> list[tuple[int, str, Mapping[str, Reading]]]:
        """The index, test set and readings of each run in which a metric meant what it does tonight."""
        if (place, key) not in self._runs:
            now, setting = self.entries[-1], self._setting(key)
            entries = {at: self.entries[at] for at in self._alike}
            if self.board.metrics[key].extreme:  # How far the worst row may move on other rows cannot be told.
                entries = {at: entry for at, entry in entries.items() if entry.test_set == self.entries[-1].test_set}
            self._runs[place, key] = [
                (at, entry.test_set, entry.readings(place, key, adjusted=entry.number > self.pinned))
                for at, entry in entries.items()
                if not redefinition(entry, now, setting, self.datasets[place])
            ]
        return self._runs[place, key]

    def _series(self, place: Place, key: str, readings: dict[int, Reading], *, guarded: bool) -> Series:
        """An interval knows what a variance does not, such as that a recall of 1 on 20 positives is uncertain."""
        metric, at = self.board.metrics[key], np.array(list(readings))

        def each(field: str) -> Floats:
            return np.array(list(map(attrgetter(field), readings.values())), float)

        values = each("value")
        errors = (values - each("low") if metric.better == "higher" else each("high") - values) / self._quantiles[at]
        variances = np.fmax(errors**2, each("variance"))
        # A metric that is resampled has a variance only in the runs that tested it.
        variances[np.isnan(variances)] = np.nan_to_num(variances[-1])
        amounts = np.column_stack([[self.entries[run].parts[place].rows for run in readings], each("size")])
        return Series(values * metric.merit(1), variances, amounts, self._directions, at, guarded)

    def apply(
        self, board: Leaderboard, place: Place, key: str, model: str, own: Estimate, max_drop: float, shared_with: int
    ) -> Ruling:
        """Call when there is no obstacle. `own` is tonight's estimate, and `board` that of its test set."""
        metric, tonight, readings = self.board.metrics[key], self.entries[-1], self._readings(place, key, model)
        if tonight.readings(place, key, adjusted=True)[model].size < 2:
            return Ruling("fail" if readings and not place else "inconclusive", "there are too few cases to test")
        entries = [self.entries[at] for at in readings]
        if entries == [tonight]:
            return Ruling(
                "inconclusive", "there is no earlier run" + when(metric.extreme, " on these rows") + " to compare with"
            )
        if len(entries) == 1:
            said = f"{metric.term} is the same as {self._name(entries)}"
            return on_drop(board, key, "pass", said, 0.0, max_drop, 0)
        series = self._series(place, key, readings, guarded=damage_can_pass_for_noise(own))
        status, gap = judge(series, max_drop, self.board.confidence, shared_with)
        change = 0.0 if is_rounding_error(gap.change, own.value) else metric.merit(gap.change)
        said = (
            when(key in tonight.parts[place].adjusted, "at the pinned run’s class balance, ")
            + metric.term
            + when(len(gap.trial) > 1, f" over the last {len(gap.trial)} runs")
            + f" is {show_change(board, key, change, self._name([entries[at] for at in gap.reference]))}"
        )
        return on_drop(board, key, status, said, change, max_drop, gap.fail_margin)

    def _name(self, runs: list[Entry]) -> str:
        if len(runs) > 1:
            return f"the mean of {len(runs)} runs {days([run.moment for run in runs])}"
        number = runs[0].number
        return f"the pinned run ({number})" if number == self.pinned else f"run {number}, of {day(runs[0].moment)}"


def redefinition(earlier: Entry, later: Entry, setting: str, dataset: str | None = None) -> str | None:
    """What has changed that makes two runs' values of a metric different quantities."""
    then, now = earlier.definition_on(dataset), later.definition_on(dataset)
    if dataset is None and (moved := set(then[SETS] or ()) ^ set(now[SETS] or ())):
        return f"the list of test sets in the mean ({names(sorted(moved))})"
    return next((name for name in (*DEFINING, setting) if then.get(name) != now.get(name)), None)
