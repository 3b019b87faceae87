"""One run as the history stores it."""

import hashlib
import re

from pydantic import Field, ValidationError

from reportgen.results import Record, Results
from reportgen.stats.estimate import Estimate

FORMAT = 2
"""Format 2 adds the fields from `whole` on, leaves out what has its default, and keeps a sketch of long influences."""

Place = tuple[str, str] | None
"""A slice's column and name, or None for the whole test set or the mean over several."""
TEST_SETS = "(test sets)"
"""The column under which test sets are stored, as if they were slices."""

_ENVELOPE = re.compile(rb'\{"format": (\d{1,9}), "sha256": "(\w{64})", "run": ')
_ANY_FORMAT = re.compile(rb'"format":\s*(\d{1,9})')


def slices_column(dataset: str | None, column: str) -> str:
    return column if dataset is None else f"{TEST_SETS} {dataset!r} {column}"


def place_of(dataset: str | None, column: str | None = None, name: str | None = None) -> Place:
    if column is not None and name is not None:
        return slices_column(dataset, column), name
    return None if dataset is None else (TEST_SETS, dataset)


class Damaged(Exception):
    """A record is not as it was written."""


class NewerFormat(Exception):
    """A record comes from a later release."""


class Uncertainty(Record):
    """With the value in the results, all that an unpaired test needs."""

    size: float
    variance: float | None
    run_variance: float = 0.0


StoredReadings = dict[str, dict[str, tuple[float, float | None, float | None, float | None, float]]]
"""By metric and model: the value, the ends of its interval, its variance and the effective sample size."""


class Part(Record):
    """The whole test set, or a slice of it."""

    rows: int
    balance: dict[str, float]
    """Each class's share of the weight."""
    measured: StoredReadings = Field(default_factory=dict)
    """Empty for the whole, whose values are in the results."""
    adjusted: StoredReadings = Field(default_factory=dict)
    """At the pinned run's class balance, where that gives another value."""


class Run(Record):
    number: int
    pinned: int
    """The run that was the gate's reference at the time."""
    test_set: str
    """A digest of the ids, labels, weights, groups and folds. A cluster's equals none that was made in memory."""
    paired: list[str]
    """The metrics whose per-row influences were saved beside the record."""
    rows_sha256: str = ""
    precision: dict[str, dict[str, Uncertainty]]
    results: Results
    whole: Part | None = None
    slices: dict[str, dict[str, Part]] = Field(default_factory=dict)
    test_sets: dict[str, str] = Field(default_factory=dict)
    """If there are several, what each measures. A mean over others is another quantity."""
    row_sketch: str = ""
    """Hexadecimal. It tells how far two runs share their rows."""
    coverage: float = 1.0
    """The least share of the labelled rows that a model scored."""
    written: float | None = None
    """When the newest input file was, in seconds since 1970."""

    def estimate(self, model: str, key: str, *, adjusted: bool) -> Estimate:
        result = self.results.models.get(model)
        if result is None or key not in result.metrics or (value := result.metrics[key].value) is None:
            return Estimate(undefined=f"run {self.number} has no value for it")
        own, folds = self.precision[model][key], self.results.data.folds or 0
        size, variance = own.size, own.variance
        if adjusted and self.whole and (reading := self.whole.adjusted.get(key, {}).get(model)):
            value, _, _, variance, size = reading
        runs = result.runs
        return Estimate(value, size, variance, folds=folds, runs=runs, run_variance=own.run_variance, run_df=runs - 1)

    def balance(self, place: Place) -> dict[str, float]:
        """The class balance that later runs are held to. A slice that has under two classes takes the whole's."""
        if place and (part := self.slices.get(place[0], {}).get(place[1])) and len(part.balance) > 1:
            return part.balance
        if self.whole:
            return self.whole.balance
        data = self.results.data
        if data.prevalence is not None:
            return {"0": 1 - data.prevalence, "1": data.prevalence}
        return {} if data.weighted else {name: rows / data.rows for name, rows in (data.classes or {}).items()}


def brief(number: float | None) -> float | None:
    """A measure of noise needs few digits, and a long history is read the faster for having no more."""
    return number and float(f"{number:.6g}")


def body_of(run: Run) -> bytes:
    return run.model_dump_json(exclude_defaults=True).encode()


def seal(run: Run) -> bytes:
    body = body_of(run)
    return b'{"format": %d, "sha256": "%s", "run": %s}\n' % (FORMAT, hashlib.sha256(body).hexdigest().encode(), body)


def unseal(content: bytes) -> memoryview:
    """A record's body, once it is seen to be whole. That is quick, where parsing it is not."""
    if (stated := _ANY_FORMAT.search(content[:200])) and int(stated[1]) > FORMAT:
        raise NewerFormat(int(stated[1]))
    envelope = _ENVELOPE.match(content)
    body = memoryview(content)[envelope.end() if envelope else 0 : content.rfind(b"}")]
    if not envelope or hashlib.sha256(body).hexdigest().encode() != envelope[2]:
        raise Damaged
    return body


def parse(body: memoryview) -> Run:
    try:
        return Run.model_validate_json(bytes(body))
    except ValidationError:
        raise Damaged from None
