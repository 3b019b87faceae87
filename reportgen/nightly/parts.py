"""Tonight's estimates on each test set and in its slices, as measured and at the pinned run's class balance."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.advice import advised
from reportgen.inputs.columns.slices import MOST_VALUES
from reportgen.measure import Estimates, Measured
from reportgen.nightly.identity import Identity, identify, of_several
from reportgen.nightly.record import Place, Run, place_of
from reportgen.rows import WHOLE, Request, Rows
from reportgen.tasks.task import Task
from reportgen.wording import named, quoted


@dataclass(frozen=True, eq=False)
class Portion:
    """A test set, a slice of one, or the mean over several."""

    board: Leaderboard
    """Of its test set, for showing values in that one's units."""
    rows: int
    size: float
    estimates: Mapping[str, Estimates]
    adjusted: Mapping[str, Estimates] = field(default_factory=dict)
    """At the pinned run's class balance, if that is another."""
    balance: dict[str, float] = field(default_factory=dict)
    dataset: str | None = None
    column: str | None = None
    title: str = ""
    """The slice's name in tonight's report."""


def where(dataset: str | None, column: str | None, title: str) -> str:
    """
    >>> where("external", "sex", "F"), where(None, None, "")
    ('on “external” where sex is “F”', '')
    """
    said = [f"on “{named(dataset)}”"] if dataset else []
    return " ".join([*said, *([f"where {named(column)} is “{named(title)}”"] if column else [])])


@dataclass(frozen=True, eq=False)
class Parts:
    """All that the gate and the history need of the rows."""

    at: dict[Place, Portion]
    coverage: dict[tuple[str | None, str], float]
    """By test set and model."""
    identity: Identity | None

    @classmethod
    def of_several(cls, mean: Portion, sets: Mapping[str, "Parts"], counted: Collection[str]) -> "Parts":
        """`counted` are the sets that the ranking metric's mean takes in."""
        identities = {name: own.identity for name, own in sets.items() if own.identity}
        return cls(
            {None: mean} | {place: each for own in sets.values() for place, each in own.at.items()},
            {at: share for own in sets.values() for at, share in own.coverage.items()},
            of_several(identities, counted) if identities else None,
        )


@dataclass(frozen=True, eq=False)
class Measurer:
    rows: Rows
    board: Leaderboard
    dataset: str | None
    """The test set's name, if it is one of several."""
    sliced_keys: Collection[str]
    """The metrics that are measured in slices."""
    tested: Collection[str]
    pinned: Run | None

    @property
    def task(self) -> Task[Any, Any]:
        return self.rows.task

    def parts(self, estimates: Mapping[str, Estimates]) -> Parts:
        task, place = self.task, place_of(self.dataset)
        whole = Portion(self.board, task.data.rows, self.board.size, estimates, dataset=self.dataset)
        if task.config.history:
            # Every metric is adjusted, so that a rule which is added later finds its values.
            adjusted = self._adjusted(Request(task.metrics, self.tested, ()), {WHOLE: place})
            whole = replace(whole, adjusted=adjusted.get(WHOLE, {}), balance=self.rows.census()[WHOLE].balance)
        return Parts(
            {place: whole} | dict(self._slices()),
            {(self.dataset, model): share for model, share in task.dataset.omissions.coverage.items()},
            identify(self.rows, self.board, self.pinned) if task.config.history else None,
        )

    def _slices(self) -> Iterator[tuple[Place, Portion]]:
        """Slices go by the names that are the same every night. Many would swell a record, so they wait for a rule."""
        config, ruled = self.task.config, self._ruled_columns()
        for column, slicing in self.task.dataset.slices.items() if ruled or config.history else ():
            census = self.rows.census(column)
            few = len(census) <= MOST_VALUES + 1 and self.dataset is None
            if not (column in ruled or (config.history and few)):
                continue
            places = {name: place_of(self.dataset, column, slicing.lasting_name(name)) for name in census}
            request = Request(self.sliced_keys, self.tested, (), column)
            rivalry = any(rule.slice == column and rule.against for rule in config.gate)
            measured = self.rows.measure(replace(request, paired=self.tested if rivalry else ()), dict)
            adjusted = self._adjusted(request, places)
            for name, own in census.items():
                size = next(iter(measured[name].values())).size
                numbers = own.rows, size, _estimates(measured[name]), adjusted.get(name, {}), own.balance
                yield places[name], Portion(self.board, *numbers, self.dataset, column, name)

    def _ruled_columns(self) -> set[str]:
        """A rule means the same every night, so it cannot follow a period that changes with the span of the dates."""
        slices, rules = self.task.dataset.slices, self.task.config.gate
        ruled = {rule.slice: place for place, rule in enumerate(rules) if rule.slice and rule.slice in slices}
        for column, place in ruled.items():
            if (period := slices[column].chosen_period) not in (None, "day"):
                raise self.task.job.error(
                    ("gate", place, "slice"),
                    f"{quoted(column)} holds dates, and a rule needs the same period every night. "
                    f"Name one, as in {advised(slices={column: period})}.",
                )
        return set(ruled)

    def _adjusted(self, request: Request, places: Mapping[str, Place]) -> Mapping[str, Mapping[str, Estimates]]:
        """Each part's estimates at the pinned run's class balance. Empty if nothing would change."""
        if self.pinned is None:
            return {}
        balance = {name: self.pinned.balance(place) for name, place in places.items()}
        return self.rows.measure(replace(request, balance=balance), _estimates)


def _estimates(measured: Mapping[str, Measured]) -> dict[str, Estimates]:
    return {model: each.estimates for model, each in measured.items()}
