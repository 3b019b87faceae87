"""A run's dealings with its history and its gate, from before it is measured until it is recorded."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.errors import InputError, ReportgenError
from reportgen.inputs.dataset import Dataset
from reportgen.nightly import references
from reportgen.nightly.gate import Gatekeeper, rule_metrics
from reportgen.nightly.history import History, Influences, file_name
from reportgen.nightly.history_rule import HistoryRule
from reportgen.nightly.record import Run
from reportgen.nightly.snapshot import take_snapshot
from reportgen.results import Changes, Note, Results, Trend
from reportgen.stats.estimate import Estimate
from reportgen.stats.metric import Metric
from reportgen.storage import locked
from reportgen.wording import listing, printable

RUNS_SHOWN = 60


class Night:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.history = History(job.locate(job.config.history)) if job.config.history else None
        self._tonight: tuple[Run, Influences] | None = None

    def watched(self, metrics: Mapping[str, Metric[Any]], ranked_by: str) -> tuple[str, list[str]]:
        """The metric that the trend follows, and each rule's."""
        pinned = self.history.run(self.history.pinned) if self.history else None
        default = pinned.results.verdict.metric if pinned else ranked_by
        return default if default in metrics else ranked_by, rule_metrics(self.job, metrics, default, pinned)

    def paired(self, metrics: Mapping[str, Metric[Any]], ranked_by: str) -> list[str]:
        """The metrics whose per-row influences tonight's tests, or later ones, will need."""
        followed, keys = self.watched(metrics, ranked_by)
        dropping = [key for rule, key in zip(self.job.config.gate, keys, strict=True) if rule.kind != "limit"]
        return [key for key in dict.fromkeys([ranked_by, followed, *dropping]) if key in metrics]

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep other runs out of the history from the judging until the record is written."""
        if self.history is None:
            yield
            return
        try:
            with locked(self.history.folder):
                self.history.refresh()
                yield
        except OSError as error:
            where = printable(str(self.history.folder))
            raise ReportgenError(
                f"{where}: the history cannot be written ({error.strerror}). Make room, and run again."
            ) from None

    def judge(
        self, board: Leaderboard, results: Results, dataset: Dataset, estimates: dict[str, dict[str, Estimate]]
    ) -> Results:
        history, history_rule = self.history, None
        followed, keys = self.watched(board.metrics, board.ranked_by)
        if history:
            paired = self.paired(board.metrics, board.ranked_by)
            tonight = take_snapshot(history.latest + 1, history.pinned, results, dataset, estimates, paired)
            history_rule = HistoryRule(board, history, tonight)
        gate = Gatekeeper(board, estimates, history_rule).gate(self.job.config.gate, keys) if keys else None
        if history is None or history_rule is None:
            return results.model_copy(update={"gate": gate})
        last, pinned = next(history.newest_first(), None), history.run(history.pinned)
        changes = {
            model: Changes(
                last=history_rule.change(last, model, followed), pinned=history_rule.change(pinned, model, followed)
            )
            for model in board.models
        }
        run = tonight.run
        trend = Trend(metric=followed, run=run.number, pinned=run.pinned, models=changes)
        stored = run.model_copy(update={"results": run.results.model_copy(update={"gate": gate})})
        self._tonight = stored, tonight.influences()
        notes = [*_history_notes(history, pinned, run), *results.notes]
        return results.model_copy(update={"gate": gate, "history": trend, "notes": notes})

    def runs_to_show(self) -> list[Run]:
        """Oldest first, ending with tonight."""
        if not (self.history and self._tonight):
            return []
        return [self._tonight[0], *islice(self.history.newest_first(), RUNS_SHOWN - 1)][::-1]

    def record(self) -> None:
        if self.history and self._tonight:
            self.history.add(*self._tonight)
            self.history.keep_rows_of(references.still_needed(self.history))

    def pin(self) -> Run:
        history = self.history
        if history is None:
            raise self.job.error(
                "history", "there is no `history` folder to pin a run in. Add one, and run the config."
            )
        if not history.latest:
            raise self.job.error("history", "the history has no run yet. Run the config first.")
        with self.alone():
            if (newest := history.run(history.latest)) is None:
                path = printable(str(history.folder / file_name(history.latest)))
                raise InputError(f"{path}: the newest record is damaged. Run the config again, and then pin.")
            history.pin(newest.number)
            history.keep_rows_of(references.still_needed(history))
        return newest


def _history_notes(history: History, pinned: Run | None, tonight: Run) -> Iterator[Note]:
    names = [file_name(number) for number in sorted(history.damaged)]
    names += [file_name(number, "rows.npz") for number in sorted(history.damaged_rows)]
    if names:
        yield Note(code="damaged_history", text=f"Damaged in the history, and left in place: {listing(names)}.")
    if pinned and pinned.test_set != tonight.test_set:
        text = (
            f"The test set differs from that of the pinned run ({pinned.number}), so the two are compared unpaired, "
            "and a change may be the data’s and not the model’s."
        )
        yield Note(code="test_set_changed", text=text)
