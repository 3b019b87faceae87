"""The little of each record that tonight's rules and trend need.

Thousands of records are read every night. msgspec skips what a type does not name, seven times as fast as parsing it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypedDict

import msgspec

from reportgen.nightly.record import Damaged, Place
from reportgen.results import moment

SETS = "the task or positive label of a test set"
DEFINING = (SETS, "the task", "the positive label")
"""What every metric's meaning depends on. The first holds those of each test set in the mean, by its name."""


class Reading(msgspec.Struct, array_like=True, gc=False):
    """So many are held that the garbage collector is kept off them, as it is off the other structs."""

    value: float
    low: float | None
    high: float | None
    variance: float | None
    size: float


Readings = dict[str, dict[str, Reading]]
"""By metric and model."""


class Outcome(msgspec.Struct, gc=False):
    """A check, without its text."""

    rule: str
    status: str
    model: str | None = None
    metric: str | None = None
    dataset: str | None = None
    slice_column: str | None = None
    slice: str | None = None
    since: str | None = None


class _Value(msgspec.Struct, gc=False):
    value: Any
    low: float | None = None
    high: float | None = None


class _Uncertainty(msgspec.Struct, gc=False):
    size: float
    variance: float | None


class _Input(msgspec.Struct, gc=False):
    columns: dict[str, str]
    sha256: str = ""


@dataclass(frozen=True, eq=False, slots=True)
class Values:
    """Of the whole test set, or of a slice."""

    rows: int
    prevalence: float | None
    measured: Readings
    adjusted: Readings


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """Most fields are described in `Run`."""

    number: int
    time: str
    moment: str
    confidence: float
    definition: dict[str, Any]
    """What is `DEFINING`, and the config keys that some metric's meaning depends on."""
    test_set: str
    row_sketch: str
    coverage: float
    inputs: int | None
    """A hash of the input files' digests and of the columns read from them. None for arrays."""
    written: float | None
    outcomes: list[Outcome]
    parts: dict[Place, Values]

    def definition_on(self, dataset: str | None) -> dict[str, Any]:
        """One of several test sets does not depend on the others."""
        if dataset is None:
            return self.definition
        return self.definition | dict.fromkeys(DEFINING) | {SETS: (self.definition[SETS] or {}).get(dataset)}

    def readings(self, place: Place, key: str, *, adjusted: bool) -> Mapping[str, Reading]:
        """By model. Only a run after the pinned one is `adjusted` to its balance, and the rest to an earlier pin's."""
        if (part := self.parts.get(place)) is None:
            return {}
        return (part.adjusted if adjusted and key in part.adjusted else part.measured).get(key, {})


def _only(names: Collection[str] = (), kind: Any = Any, /, **fields: Any) -> Any:
    """The type of a JSON object of which only some keys are read."""
    return TypedDict("Only", dict.fromkeys(names, kind) | fields, total=False)  # type: ignore[operator]


@cache
def _decoder(
    keys: tuple[str, ...], columns: tuple[str, ...], settings: tuple[str, ...], recent: bool
) -> msgspec.json.Decoder[Any]:
    readings = _only(keys, _by_name(Reading))
    model = _only(metrics=_only(keys, _Value))
    results = _only(
        ("task", "confidence"),
        data=_only(("rows", "positive", "prevalence")),
        models=_by_name(model),
        provenance=_only(["inputs"] * recent, list[_Input], time=str, config=_only(("date", *settings))),
        gate=_only(["checks"] * recent, list[Outcome]) | None,
    )
    run = _only(
        ("number", "test_set", "test_sets", "row_sketch", "coverage", "written"),
        precision=_by_name(_only(keys, _Uncertainty)),
        results=results,
        whole=_only(adjusted=readings) | None,
        slices=_only(columns, _by_name(_only(rows=int, balance=_only(["1"]), measured=readings, adjusted=readings))),
    )
    return msgspec.json.Decoder(run)


def _by_name(kind: Any) -> Any:
    return dict[str, kind]


class Skimmer:
    def __init__(
        self, keys: Collection[str], columns: Collection[str], settings: Mapping[str, object], *, recent: bool
    ) -> None:
        """For some metrics and slice columns. `settings` are config keys with their defaults.

        Only `recent` entries have their outcomes and their inputs.
        """
        self._keys, self._settings = tuple(keys), settings
        self._decoder = _decoder(self._keys, tuple(columns), tuple(settings), recent)

    def __call__(self, body: memoryview | bytes) -> Entry:
        try:
            return self._entry(self._decoder.decode(body))
        except (msgspec.DecodeError, KeyError):
            raise Damaged from None

    def _entry(self, run: dict[str, Any]) -> Entry:
        results = run["results"]
        data, provenance = results["data"], results["provenance"]
        config, files, overall = provenance["config"], provenance.get("inputs"), data.get("prevalence")
        adjusted = (run.get("whole") or {}).get("adjusted", {})
        parts: dict[Place, Values] = {None: Values(data["rows"], overall, self._measured(run), adjusted)}
        for column, slices in run.get("slices", {}).items():
            for name, part in slices.items():
                prevalence = None if overall is None else part["balance"].get("1", 0.0)
                parts[column, name] = Values(
                    part["rows"], prevalence, part.get("measured", {}), part.get("adjusted", {})
                )
        settings = {name: config.get(name, default) for name, default in self._settings.items()}
        return Entry(
            run["number"],
            provenance["time"],
            moment(provenance["time"], config.get("date")),
            results["confidence"],
            dict(zip(DEFINING, (run.get("test_sets"), results["task"], data.get("positive")), strict=True)) | settings,
            run["test_set"],
            run.get("row_sketch", ""),
            run.get("coverage", 1.0),
            hash(frozenset((file.sha256, *file.columns.values()) for file in files))
            if files and files[0].sha256
            else None,
            run.get("written"),
            (results.get("gate") or {}).get("checks", []),
            parts,
        )

    def _measured(self, run: dict[str, Any]) -> Readings:
        readings: Readings = {key: {} for key in self._keys}
        for model, result in run["results"]["models"].items():
            for key, precision in run["precision"][model].items():
                own = result["metrics"][key]
                readings[key][model] = Reading(own.value, own.low, own.high, precision.variance, precision.size)
        return readings
