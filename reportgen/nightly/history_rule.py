"""Holding a model to its own history."""

from dataclasses import dataclass, replace
from itertools import takewhile

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.nightly import references
from reportgen.nightly.drops import Ruling, gravest, rule_on_drop, show_change, since
from reportgen.nightly.history import History, file_name
from reportgen.nightly.noise import Noise, run_to_run
from reportgen.nightly.record import Run
from reportgen.nightly.snapshot import Snapshot
from reportgen.results import Change
from reportgen.wording import when


@dataclass(frozen=True, eq=False)
class HistoryRule:
    board: Leaderboard
    history: History
    tonight: Snapshot

    @property
    def pinned_models(self) -> list[str]:
        pinned = self.history.run(self.history.pinned)
        return list(pinned.results.models) if pinned else []

    def change(self, run: Run | None, model: str, key: str) -> Change | None:
        """Tonight's value minus an earlier run's, with the uncertainty of the test set alone."""
        metric = self.board.metrics[key]
        comparable = run and model in run.results.models and not references.redefinition(run, self.tonight.run, metric)
        moved = since(self.history, run, self.tonight, model, key) if run and comparable else None
        if run is None or moved is None:
            return None
        difference = moved.difference
        low, high = difference.interval(self.board.confidence) or (None, None)
        return Change(run=run.number, difference=difference.value, low=low, high=high, paired=difference.paired)

    def apply(self, model: str, key: str, max_drop: float) -> Ruling:
        """The pinned run catches slow drift, and the last good run catches a fall after a gain."""
        first, good = (
            references.anchor(self.history, model),
            references.last_good(self.history, model, self.tonight.run),
        )
        if lost := self._lost_reference(first, good):
            return Ruling(
                "fail",
                f"{file_name(lost)}, which may be its reference, is damaged or missing. Restore it, or run "
                "reportgen pin",
            )
        if first is None:
            return Ruling("inconclusive", "there is no earlier run to compare with")
        noise = run_to_run(
            *references.past_values(self.history, model, self.board.metrics[key], self.tonight.run), max_drop
        )
        held_to = [(first, "the pinned run" if first.number == self.history.pinned else "its first run")]
        held_to += [(good, "the last good run")] if good and good is not first else []
        return gravest(
            self._against(run, f"{role} ({run.number})", model, key, max_drop, noise) for run, role in held_to
        )

    def _lost_reference(self, first: Run | None, good: Run | None) -> int | None:
        """A run that cannot be read, and might have been the pinned, the first or the last good one."""
        history = self.history
        if history.latest and history.run(history.pinned) is None:
            return history.pinned
        first_at, good_at = (run.number if run else 0 for run in (first, good or first))
        suspects = (number for number in history.unreadable if number > history.pinned)
        return max((number for number in suspects if number > good_at or number < first_at), default=None)

    def _against(self, run: Run, role: str, model: str, key: str, max_drop: float, noise: Noise) -> Ruling:
        metric, now = self.board.metrics[key], self.tonight.run
        if changed := references.redefinition(run, now, metric):
            return Ruling(
                "fail", f"{changed} has changed since {role}, so {metric.term} cannot be compared. Run reportgen pin"
            )
        moved = since(self.history, run, self.tonight, model, key)
        if moved is None:
            return Ruling("fail", f"{role} has no {metric.term} to compare with. Run reportgen pin")
        repeat = run.signature(model) == now.signature(model)
        ruling = rule_on_drop(self.board, key, moved, max_drop, role, None if repeat else noise.observed)
        if ruling.status == "fail":
            ruling = rule_on_drop(self.board, key, moved, max_drop, role, noise.feared)
        gain = metric.merit(moved.difference.value)
        if (
            ruling.status == "inconclusive"
            and gain < -max_drop
            and (why := self._no_doubt(run, model, key, gain, max_drop, moved.lost_rows))
        ):
            ruling = replace(
                ruling, status="fail", text=f"{show_change(self.board, key, moved.difference.value, role)}, {why}"
            )
        unpaired = when(run.test_set != now.test_set, " (the test set differs, so the comparison is unpaired)")
        return replace(ruling, text=ruling.text + unpaired)

    def _no_doubt(
        self, reference: Run, model: str, key: str, gain: float, max_drop: float, lost_rows: bool
    ) -> str | None:
        """Why a drop that is within the noise fails all the same."""
        history = self.history
        if lost_rows or any(number > history.latest - references.NOISE_RUNS for number in history.damaged):
            return "and the noise cannot be judged from a damaged history"
        good = references.last_good(history, model, self.tonight.run) or reference
        spell = takewhile(lambda run: run.number > good.number, references.earlier(history, model, self.tonight.run))
        drops = [run for run in spell if run.drops(model, key)]
        if drops:
            fall = self.board.metrics[key].merit(
                (drops[-1].value(model, key) or 0) - (reference.value(model, key) or 0)
            )
            if gain < (fall - max_drop) / 2:
                return f"and has not recovered since it failed in run {drops[-1].number}"
        return None
