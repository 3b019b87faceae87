"""What a run found. It holds no per-row arrays, and is what results.json stores."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from reportgen.stats.intervals import Value

SCHEMA = 1

Status = Literal["pass", "inconclusive", "fail"]
Count = int | float
"""Fractional only with weights."""


def as_count(amount: float) -> Count:
    return int(amount) if amount == int(amount) else float(amount)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True, defer_build=True)


class Data(Record):
    rows: int
    unit: str = "row"
    positive: str | None = None
    positives: int | None = None
    prevalence: float | None = None
    """As observed."""
    assumed_prevalence: float | None = None
    """What the classes are reweighted to."""
    classes: dict[str, int] | None = None
    """Rows of each class."""
    weighted: bool = False
    groups: int | None = None
    folds: int | None = None
    repeats: int | None = None
    """Of the cross-validation. The counts here take each row once."""
    regions: int | None = None
    datasets: int | None = None
    """How many test sets, if there are several. `rows` is then their sum."""


class Recommendation(Record):
    metric: str
    reason: str


class Verdict(Record):
    metric: str
    leader: str | None
    contenders: list[str]
    winner: str | None
    as_good: list[str] | None = None
    """The models that are shown to be within `margin` of the leader, the leader included."""
    choice: str | None = None
    """Among those, the one with the least of the fact that `prefer` names."""
    rows_needed: int | None = None
    """About how many test rows would settle a close call."""
    headline: str
    text: str
    beyond: "Verdict | None" = None
    """With several test sets, the verdict on new ones like them."""

    @property
    def detail(self) -> str:
        """The text after the headline."""
        return self.text.removeprefix(self.headline).strip()


class OperatingPoint(Record):
    threshold: float
    tp: Count
    fp: Count
    fn: Count
    tn: Count


class Scores(Record):
    metrics: dict[str, Value]


class Beyond(Record):
    """A difference as it may be on new test sets like these."""

    se: float | None
    low: float | None
    high: float | None
    p: float | None


class Comparison(Record):
    metric: str
    a: str
    b: str
    difference: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None
    """Of `a`. They count test sets if there are several, and otherwise the rows of a scores task."""
    ratio: float | None = None
    """`a` over `b`, for a geometric mean over test sets."""
    beyond: Beyond | None = None


class ClassResult(Scores):
    threshold: float | None = None
    differences: dict[str, Comparison] = Field(default_factory=dict)
    """By metric, this model minus the reference. `p_holm` allows for every class and model."""


class ModelResult(Scores):
    metrics: dict[str, Value] = Field(default_factory=dict)
    runs: int = 1
    about: dict[str, int | float | str] = Field(default_factory=dict)
    mean_rank: float | None = None
    threshold: float | None = None
    confusion: dict[str, Count] | dict[str, dict[str, Count]] | None = None
    operating_points: dict[str, OperatingPoint | None] = Field(default_factory=dict)
    points: dict[str, OperatingPoint] = Field(default_factory=dict)
    """For each metric that is a point on the curves, such as `recall@fpr=0.01`, where it lies."""
    gain: dict[str, float] = Field(default_factory=dict)
    """A top share of the rows, to the share of the positives that it holds."""
    classes: dict[str, ClassResult] = Field(default_factory=dict)


class Slice(Record):
    rows: int
    positives: int | None = None
    models: dict[str, Scores]
    ahead_of_leader: list[str] = Field(default_factory=list)


Rate = Literal["recall", "fpr", "flagged"]


class Gap(Record):
    """The largest difference in a rate between two slices of a column."""

    highest: str
    lowest: str
    difference: float
    low: float
    high: float
    """The interval is of the largest true gap, whichever slices that lies between."""
    surest: tuple[str, str] | None
    """If `low` is above 0, the higher and the lower slice that are shown to differ by as much."""
    slices: int
    """How many had enough rows to be compared."""


class Mistake(Record):
    row: int | None = None
    """Its place in the first file, from 1. Among arrays given to the Python API, from 0."""
    id: str | None
    label: str
    predicted: str
    score: float | None


class Flips(Record):
    fixes: int
    breaks: int


class Disagreement(Record):
    against: str
    fixes: int
    breaks: int
    positives: Flips | None = None
    """In a binary task, the misses that are fixed and the new ones."""
    negatives: Flips | None = None
    """Likewise the false alarms."""
    mistakes: list[Mistake]


class Check(Record):
    model: str | None = None
    metric: str | None = None
    rule: Literal["limit", "against", "history", "age", "coverage", "stale"]
    dataset: str | None = None
    slice: str | None = None
    slice_column: str | None = None
    status: Status
    change: float | None = None
    """The model's value minus that of the reference that decided."""
    detectable: float | None = None
    """In an inconclusive check, the least drop that would have failed."""
    since: str | None = None
    """In a failed check, the time of the first run of the present spell of failures."""
    text: str


class Gate(Record):
    status: Status
    checks: list[Check]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "fail"]


class Change(Record):
    run: int
    difference: float
    low: float | None
    high: float | None
    paired: bool


class Changes(Record):
    last: Change | None
    pinned: Change | None


class Trend(Record):
    metric: str
    run: int
    pinned: int
    adjusted: bool = False
    """Whether the changes on other rows are at the pinned run's class balance, which is not this run's."""
    models: dict[str, Changes]


class Note(Record):
    code: str
    model: str | None = None
    text: str


class InputFile(Record):
    path: str
    sha256: str = ""
    """Empty for arrays given to the Python API."""
    role: Literal["truth", "model", "validation"]
    model: str | None = None
    rows: int
    columns: dict[str, str]
    """Role to the column that took it."""
    settings: dict[str, str] = Field(default_factory=dict, exclude=True)
    """The roles that one column took, as `columns` would name them. It serves `init`, and is not stored."""
    unused: list[str] = Field(default_factory=list, exclude=True)
    """Columns with no role. Not even their names are stored, since reports get passed around."""


class Provenance(Record):
    time: str
    versions: dict[str, str]
    config: dict[str, Any]
    inputs: list[InputFile]
    matching: str
    """How the rows of the files were matched."""

    @property
    def moment(self) -> str:
        return moment(self.time, self.config.get("date"))


def moment(time: str, date: str | None) -> str:
    """The time that a run stands for: the start of its `date`, or else when it was made."""
    return f"{date}T00:00:00Z" if date else time


class Results(Record):
    generator: Literal["reportgen"] = "reportgen"
    schema_version: int = Field(default=SCHEMA, alias="schema")
    task: str
    title: str
    description: str | None = None
    confidence: float
    data: Data
    recommendation: Recommendation
    verdict: Verdict
    models: dict[str, ModelResult]
    comparisons: list[Comparison]
    slices: dict[str, dict[str, Slice]] = Field(default_factory=dict)
    slice_gaps: dict[str, dict[str, dict[Rate, Gap]]] = Field(default_factory=dict)
    """By column, model and rate."""
    disagreements: dict[str, Disagreement] = Field(default_factory=dict)
    gate: Gate | None = None
    history: Trend | None = None
    notes: list[Note]
    provenance: Provenance
    datasets: dict[str, "Results"] = Field(default_factory=dict)

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"
