"""A run's dealings with its history and its gate, from before it is measured until it is recorded."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.errors import InputError, ReportgenError
from reportgen.measure import Estimates
from reportgen.nightly import trend
from reportgen.nightly.entries import Entry, Skimmer
from reportgen.nightly.freshness import staleness
from reportgen.nightly.gate import Gatekeeper, rule_metrics
from reportgen.nightly.history import History, Influences, file_name
from reportgen.nightly.history_rule import HistoryRule
from reportgen.nightly.identity import OF_PARTITIONS
from reportgen.nightly.parts import Measurer, Parts
from reportgen.nightly.record import Run, body_of
from reportgen.nightly.snapshot import take_snapshot
from reportgen.results import Check, Gate, Note, Results, Status
from reportgen.rows import Rows
from reportgen.sections.trend import Timeline
from reportgen.stats.metric import Metric
from reportgen.storage import locked
from reportgen.wording import listing, names, printable

_SEVERITY: list[Status] = ["pass", "inconclusive", "fail"]


class Night:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.history = History(job.locate(job.config.history)) if job.config.history else None
        self._tonight: tuple[Run, Influences] | None = None

    @property
    def _pinned(self) -> Run | None:
        return self.history.run(self.history.pinned) if self.history else None

    def _watched(self, metrics: Mapping[str, Metric[Any]], ranked_by: str) -> tuple[str, list[str]]:
        """The metric that the trend follows, and each rule's."""
        default = self._pinned.results.verdict.metric if self._pinned else ranked_by
        return default if default in metrics else ranked_by, rule_metrics(self.job, metrics, default, self._pinned)

    def tested(self, metrics: Mapping[str, Metric[Any]], ranked_by: str) -> list[str]:
        """The metrics whose noise tonight's checks, or later ones, will need."""
        followed, keys = self._watched(metrics, ranked_by)
        dropping = [key for rule, key in zip(self.job.config.gate, keys, strict=True) if rule.max_drop is not None]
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

    def parts(
        self, rows: Rows, board: Leaderboard, estimates: dict[str, Estimates], dataset: str | None = None
    ) -> Parts:
        """Of the one test set, or of one of several."""
        followed, keys = self._watched(board.metrics, board.ranked_by)
        ruled = [
            key for rule, key in zip(self.job.config.gate, keys, strict=True) if rule.slice and key in board.metrics
        ]
        sliced = list(dict.fromkeys([board.ranked_by, followed, *ruled]))
        tested = self.tested(board.metrics, board.ranked_by)
        return Measurer(rows, board, dataset, sliced, tested, self._pinned).parts(estimates)

    def judge(self, results: Results, parts: Parts) -> tuple[Results, Timeline | None]:
        config, history, now, board = self.job.config, self.history, results.provenance.moment, parts.at[None].board
        followed, keys = self._watched(board.metrics, board.ranked_by)
        if history is None:
            checks = list(Gatekeeper(self.job, parts, None, None).checks(keys))
            return _with_gate(results, _gate(list(trend.dated(checks, [], 0, now)))), None
        ruled = [key for key in keys if key in board.metrics]
        tonight = take_snapshot(
            history, self.job, results, parts, list(dict.fromkeys([board.ranked_by, followed])), ruled
        )
        wanted = {None, *(rule.slice for rule in config.gate)}
        columns = {place[0] for place, each in parts.at.items() if place and each.column in wanted}
        entries = _entries(history, tonight.run, board, {followed, *ruled}, columns)
        earlier = entries[:-1]
        since_pin = [entry for entry in entries if entry.number >= history.pinned]
        datasets = {place: each.dataset for place, each in parts.at.items()}
        history_rule = HistoryRule(board, history.pinned, since_pin, config.min_coverage, datasets)
        checks = list(Gatekeeper(self.job, parts, history_rule, self._pinned).checks(keys))
        if (stale := staleness(earlier, entries[-1])) and checks:
            checks.insert(0, Check(rule="stale", status="inconclusive", text=stale))
        gate = _gate(list(trend.dated(checks, earlier, history.pinned, now)))
        changes = trend.changes(board, history, tonight, entries, followed)
        stored = tonight.run.model_copy(update={"results": tonight.run.results.model_copy(update={"gate": gate})})
        self._tonight = (
            stored,
            {at: each.influence for at, each in tonight.paired.items() if each.influence is not None},
        )
        notes = [*_history_notes(history, since_pin, stale), *results.notes]
        timeline = trend.timeline(board, entries, history.pinned, followed, gate.failures if gate else [], parts)
        sets = {
            name: own.model_copy(update={"history": trend.changes_in(name, board, entries, history.pinned, followed)})
            for name, own in results.datasets.items()
        }
        results = results.model_copy(update={"history": changes, "notes": notes, "datasets": sets})
        return _with_gate(results, gate), timeline

    def record(self) -> None:
        if self.history and self._tonight:
            self.history.add(*self._tonight)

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
                raise InputError(
                    f"{path}: the newest record is damaged or missing. Run the config again, and then pin."
                )
            history.pin(newest.number)
        return newest


def _entries(history: History, tonight: Run, board: Leaderboard, keys: set[str], columns: set[str]) -> list[Entry]:
    """Those since the pin or in the trend, ending with tonight's. They hold only some metrics and slices."""
    settings, shown = dict(metric.depends_on for metric in board.metrics.values()), tonight.number - trend.RUNS_SHOWN
    old, recent = (Skimmer(keys, columns, settings, recent=each) for each in (False, True))
    numbers = range(min(history.pinned, shown), tonight.number)
    return [
        *filter(None, (history.read(at, old if at < shown else recent) for at in numbers)),
        recent(body_of(tonight)),
    ]


def _gate(checks: list[Check]) -> Gate | None:
    return Gate(status=max((check.status for check in checks), key=_SEVERITY.index), checks=checks) if checks else None


def _with_gate(results: Results, gate: Gate | None) -> Results:
    """Each test set's results have its own checks too."""
    sets = {
        name: _with_gate(own, gate and _gate([check for check in gate.checks if check.dataset == name]))
        for name, own in results.datasets.items()
    }
    return results.model_copy(update={"gate": gate, "datasets": sets})


def _history_notes(history: History, since_pin: list[Entry], stale: str | None) -> Iterator[Note]:
    if stale:
        yield Note(code="stale_inputs", text=stale)
    files = [file_name(number) for number in sorted(history.damaged)]
    files += [file_name(number, "rows.npz") for number in sorted(history.damaged_rows)]
    if files:
        yield Note(code="damaged_history", text=f"Damaged in the history, and left in place: {listing(files)}.")
    seen = [set(chain.from_iterable(entry.parts[None].measured.values())) for entry in since_pin[-3:]]
    if len(seen) == 3 and (gone := sorted(seen[0] & seen[1] - seen[2])):
        yield Note(code="model_gone", text=f"The last two runs had {names(gone)}, but this one does not.")
    # With a third test set the rows are plainly meant to change, and that is no news.
    test_sets = {entry.test_set for entry in since_pin}
    if len(test_sets) == 2 and since_pin[0].test_set != since_pin[-1].test_set:
        pinned = f"the pinned run ({history.pinned})"
        cause = f"The test set differs from that of {pinned}"
        if len({each.startswith(OF_PARTITIONS) for each in test_sets}) > 1:
            cause = f"Only one of this run and {pinned} was made on a cluster"
        text = f"{cause}, so the two are compared unpaired, and a change may be the data’s and not the model’s."
        yield Note(code="test_set_changed", text=text)
