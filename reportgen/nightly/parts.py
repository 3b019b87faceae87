"""Tonight's estimates on the whole test set and in its slices, as measured and at the pinned run's class balance."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.arrays import Ints, is_rounding_error
from reportgen.config.advice import advised
from reportgen.inputs.columns.slices import MOST_VALUES
from reportgen.measure import Estimates, Measured, measure
from reportgen.nightly.record import Part, Place, Run, StoredReadings, brief
from reportgen.parallel import in_parallel, once, unwatched
from reportgen.slicing import rows_by_slice
from reportgen.stats.intervals import interval
from reportgen.tasks.task import Task
from reportgen.wording import quoted


@dataclass(frozen=True, eq=False)
class Parts:
    task: Task[Any, Any]
    whole: dict[str, Estimates]
    sliced_keys: Collection[str]
    """The metrics that are measured in slices."""
    tested: Collection[str]
    _sliced: dict[str, dict[str, dict[str, Measured]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A rule means the same every night, so it cannot follow a period that changes with the span of the dates."""
        for place, rule in enumerate(self.task.config.gate):
            if rule.slice and (period := self.task.dataset.slices[rule.slice].chosen_period) not in (None, "day"):
                raise self.task.job.error(
                    ("gate", place, "slice"),
                    f"{quoted(rule.slice)} holds dates, and a rule needs the same period every night. "
                    f"Name one, as in {advised(slices={rule.slice: period})}.",
                )

    @once
    def rows(self) -> dict[str, dict[str, Ints]]:
        """By column and name. Slices go by the names that are the same every night."""
        slices = self.task.dataset.slices
        return {
            column: {slices[column].lasting_name(name): rows for name, rows in own.items()}
            for column, own in rows_by_slice(self.task.dataset).items()
        }

    def title(self, column: str, lasting: str) -> str:
        slicing = self.task.dataset.slices[column]
        return next((name for name in slicing.names if slicing.lasting_name(name) == lasting), lasting)

    def sliced(self, column: str) -> dict[str, dict[str, Measured]]:
        """By slice and model."""
        if column not in self._sliced:
            own = self.rows[column]
            self._sliced[column] = {name: self._measure(self.task, self.sliced_keys, own[name]) for name in own}
        return self._sliced[column]

    def _measure(self, task: Task[Any, Any], keys: Collection[str], rows: Ints | None) -> dict[str, Measured]:
        def work(model: str) -> Measured:
            return measure(task, model, keys, self.tested, rows, detailed=False)

        size = task.dataset.sample.rows if rows is None else len(rows)
        return dict(zip(self.whole, in_parallel(unwatched, "", work, list(self.whole), size), strict=True))

    def whole_to_store(self, pinned: Run | None) -> Part:
        """Every metric is adjusted, so that a rule which is added later finds its values."""
        balanced = self.task.at_balance([(None, pinned.balance(None))]) if pinned else None
        part = self._part(None, self.whole, balanced, self.task.metrics)
        return part.model_copy(update={"measured": {}})

    def slices_to_store(self, pinned: Run | None) -> dict[str, dict[str, Part]]:
        """A column of many slices would swell every record, so it is stored only for a rule."""
        stored: dict[str, dict[str, Part]] = {}
        ruled = {rule.slice for rule in self.task.config.gate}
        for column, own in self.rows.items():
            if len(own) > MOST_VALUES + 1 and column not in ruled:
                continue
            wanted = [(rows, pinned.balance((column, name))) for name, rows in own.items()] if pinned else []
            balanced = self.task.at_balance(wanted)
            stored[column] = {
                name: self._part(rows, self.estimates((column, name)), balanced, self.sliced_keys)
                for name, rows in own.items()
            }
        return stored

    def estimates(self, place: Place) -> dict[str, Estimates]:
        return self.whole if place is None else _estimates(self.sliced(place[0])[place[1]])

    def _part(
        self,
        rows: Ints | None,
        estimates: dict[str, Estimates],
        balanced: Task[Any, Any] | None,
        keys: Collection[str],
    ) -> Part:
        measured = self._readings(estimates)
        again = self._readings(_estimates(self._measure(balanced, keys, rows))) if balanced else {}
        adjusted = {
            key: own
            for key, own in again.items()
            if not all(is_rounding_error(each[0] - estimates[name][key].value, 1) for name, each in own.items())
        }
        count = self.task.dataset.count_once(rows)
        return Part(rows=count, balance=self.task.balance(rows), measured=measured, adjusted=adjusted)

    def _readings(self, estimates: dict[str, Estimates]) -> StoredReadings:
        readings: StoredReadings = {}
        for model, own in estimates.items():
            for key, estimate in own.items():
                value = interval(estimate, self.task.metrics[key], self.task.config.confidence)
                if value.value is not None:
                    low, high, variance = map(brief, (value.low, value.high, estimate.variance))
                    size = round(estimate.size, 2)
                    readings.setdefault(key, {})[model] = value.value, low, high, variance, size
        return readings


def _estimates(measured: Mapping[str, Measured]) -> dict[str, Estimates]:
    return {model: each.estimates for model, each in measured.items()}
