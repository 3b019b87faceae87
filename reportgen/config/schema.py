"""Every config key. The descriptions are the config reference and the editors' JSON Schema."""

import codecs
import datetime
import math
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainSerializer,
    PlainValidator,
    Tag,
    ValidationInfo,
    model_validator,
)

from reportgen.config.authoring import MAX_CONCLUSION, MAX_FACTS, Fact, fact, inches, is_blank
from reportgen.config.metric_names import parse_metric
from reportgen.config.slices import Slices
from reportgen.errors import suggest
from reportgen.own_metric import Metric
from reportgen.wording import printable, quoted

MAX_MODELS = 200
MAX_DATASETS = 200
MAX_PAIRS = 300_000
"""Of models, in all test sets together. Each is tested and stored."""
MAX_RUNS = 100
MAX_CLASSES = 25_000
NO_COLUMN = "none"
"""In place of a column's name, for a role that no column is to take."""

TaskName = Literal["binary", "multiclass", "multilabel", "regression", "segmentation", "scores"]
Format = Literal["html", "pdf", "json", "csv", "md", "tex", "figures", "junit"]
Rule = Literal["youden", "equal_error", "closest_corner", "best_fbeta", "min_cost"]
TARGETS = ("min_recall", "min_precision", "max_fpr")
DEFAULT_FORMATS: list[Format] = ["html", "pdf", "json", "csv", "md"]
LOCAL = "local"
COMMON_KEYS = {"models", "path", "runs", "title", "description", "task", "metric", "baseline", "margin", "confidence"}
COMMON_KEYS |= {"metrics", "cluster", "conclusion", "sections", "about", "prefer", "figure_width"}
COMMON_KEYS |= {"history", "gate", "min_coverage", "date", "show_ids", "output", "formats", "paper", "templates"}
"""What every task takes. Any other key is refused unless the task names it in its `options`."""
DATA_KEYS = {"models", "truth", "columns", "encoding", "sheet", "rows", "labels", "where", "ignore", "positive"}
DATA_KEYS |= {"classes", "scale", "direction", "threshold", "prevalence", "repeats", "slices", "resize"}
"""What describes data, and so may differ between test sets. The rest are of the whole comparison."""


def _shorthand(expand: Callable[[Any], Any], accepted: Any) -> BeforeValidator:
    return BeforeValidator(expand, json_schema_input_type=accepted)


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _as_file(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _as_cells(value: Any) -> Any:
    """One value stands for a list of one. From Python, None and NaN stand for a blank."""
    values = value if isinstance(value, list) else [value]
    return ["" if not isinstance(each, str) and str(each) in ("None", "nan", "<NA>") else each for each in values]


def _as_share(value: Any) -> Any:
    return _finite(value.strip()[:-1]) / 100 if isinstance(value, str) and value.strip().endswith("%") else value


def _ignored(value: Any) -> Any:
    """A key with nothing after it is a slip, and not a blank to ignore."""
    return value if isinstance(value, str) and not value else _as_cells(value)


def _finite(value: Any) -> float:
    try:
        if math.isfinite(parsed := float(value)):
            return parsed
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{quoted(value)} is not a number such as 0.3.")


def _threshold(value: Any) -> Any:
    if isinstance(value, dict) and value:
        numbers = {str(key): _finite(number) for key, number in value.items()}
        if any(key in TARGETS and not (len(numbers) == 1 and 0 <= numbers[key] <= 1) for key in numbers):
            raise ValueError("give one target between 0 and 1, such as {min_recall: 0.9}.")
        return numbers
    if isinstance(value, str) and value[:1].isalpha():
        if value not in get_args(Rule):
            raise ValueError(f"{quoted(value)} is not a number or a rule. {suggest(value, get_args(Rule))}")
        return value
    return _finite(value)


def _path(text: Any) -> str:
    """Not pydantic's own text, which refuses a file name that is not UTF-8."""
    if not isinstance(text := _as_text(text), str) or not 0 < len(text) <= 4096 or "\0" in text:
        raise ValueError(f"{quoted(text)} is not a path.")
    return text


def _metric_name(value: Any) -> Any:
    if callable(value):
        raise ValueError("a function needs a name and a direction: reportgen.Metric(NAME, function, better='higher').")
    return value.name if isinstance(value, Metric) else value


def _metric_list(value: Any) -> Any:
    return _as_list(value) if isinstance(value, str | list | dict) else [value]


def _metric_key(name: str, info: ValidationInfo) -> str:
    """The context holds the names of the user's own metrics, which stay as they are."""
    return name if name in (info.context or ()) else parse_metric(name).key


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{quoted(name)} is not a text encoding. Try utf-8, utf-16, cp1252 or gbk.") from None
    return codecs.lookup(name).name


def _day(value: Any) -> datetime.date:
    if isinstance(value, datetime.date):
        return datetime.date(value.year, value.month, value.day)
    try:
        return datetime.datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise ValueError(f"{quoted(value)} is not a date such as 2027-01-31.") from None


def duration(text: str) -> datetime.timedelta:
    """
    >>> duration("26h") == duration("1560 m")
    True
    """
    if not (parts := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*([mhd])", text.strip())):
        raise ValueError(f"{quoted(text)} is not a time in minutes, hours or days, such as 90m, 26h or 2d.")
    return datetime.timedelta(**{{"m": "minutes", "h": "hours", "d": "days"}[parts[2]]: float(parts[1])})


def _duration_text(text: str) -> str:
    duration(text)
    return text.strip()


def _width_text(text: str) -> str:
    inches(text)
    return text.strip()


def _section_list(value: Any) -> Any:
    """A key with nothing after it is a slip, and not an empty list."""
    return value and _as_list(value)


def _without_blanks(facts: Any) -> Any:
    return {name: value for name, value in facts.items() if not is_blank(value)} if isinstance(facts, dict) else facts


def _about_kind(value: Any) -> str:
    is_file = isinstance(value, File | str) or (isinstance(value, dict) and isinstance(value.get("path"), str))
    return "[file]" if is_file else "[facts]"


Text = Annotated[str, _shorthand(_as_text, str | float | bool | None)]
Name = Annotated[Text, Field(min_length=1, max_length=4096)]
MetricKey = Annotated[Name, AfterValidator(_metric_key), _shorthand(_metric_name, Name)]
PathText = Annotated[
    str, PlainValidator(_path, json_schema_input_type=Name), PlainSerializer(printable, when_used="json")
]
Names = Annotated[list[Name], _shorthand(_as_list, list[Name] | str)]
Ignored = Annotated[list[Text], _shorthand(_ignored, list[Text] | Text)]
Where = dict[Name, Annotated[list[Text], Field(min_length=1), _shorthand(_as_cells, list[Text] | Text)]]
Share = Annotated[float, _shorthand(_as_share, float | str)]
Day = Annotated[datetime.date, BeforeValidator(_day)]
Duration = Annotated[Text, AfterValidator(_duration_text)]
Encoding = Annotated[str, AfterValidator(_encoding)]
ThresholdValue = float | Rule | dict[str, float]
Threshold = Annotated[ThresholdValue, PlainValidator(_threshold, json_schema_input_type=ThresholdValue)]
ScaleName = Literal["probability", "logit", "raw"]
Direction = Literal["higher", "lower"]
Width = Annotated[Text, AfterValidator(_width_text)]
Facts = Annotated[
    dict[Name, Annotated[Fact, BeforeValidator(fact, json_schema_input_type=Fact | bool | list[Any] | None)]],
    Field(max_length=MAX_FACTS),
    BeforeValidator(_without_blanks),
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def key(description: str, default: Any = None, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Columns(Settings):
    id: Name | Annotated[list[Name], Field(min_length=1)] | None = key(
        "What matches rows across files: a column, or a list of columns."
    )
    label: Name | None = key("The truth.")
    score: Name | dict[Text, Name] | None = key("The score, a column of lists, or a mapping of class to column.")
    prediction: Name | None = key("The predicted label or number.")
    confidence: Name | None = key("The probability of the predicted class. `none` sets a likely column aside.")
    weight: Name | None = key("Each row's weight. `none` sets a likely column aside.")
    group: Name | None = key("Rows that are not independent, such as one patient's.")
    fold: Name | None = key("The cross-validation fold.")
    repeat: Name | None = key("The repetition of the cross-validation. Folds may then restart in each.")
    amount: Name | None = key("What each positive is worth, such as the money at stake, for `amount_recall`.")
    model: Name | None = key(
        "In a table of several models' rows, the model that each is of. `none` sets a likely column aside."
    )
    dataset: Name | None = key(
        "In a table of several test sets' rows, the test set that each is of. `none` pools them."
    )


class File(Settings):
    path: PathText = key("The file, relative to the config.", ...)
    columns: Columns = key("This file's own column names, which win over the top-level ones.", Columns())
    encoding: Encoding | None = key("This file's text encoding.")
    sheet: Name | None = key("The sheet to read, if this file is a workbook.")


FileOrPath = Annotated[File, _shorthand(_as_file, File | str)]
About = Annotated[
    Annotated[FileOrPath, Tag("[file]")] | Annotated[dict[Name, Facts], Tag("[facts]")], Discriminator(_about_kind)
]


class Validation(File):
    where: Where | None = key("This file's own rows to use. For a column that both name, it wins over the top level.")


class Model(File):
    path: PathText = key("The predictions, relative to the config. Several models may share a file.", "")
    runs: list[PathText] | None = key(
        "In place of `path`: one file for each training run.", min_length=1, max_length=MAX_RUNS
    )
    validation: Annotated[Validation, _shorthand(_as_file, Validation | str)] | None = key(
        "Labels and scores on other rows, on which a threshold rule is applied. It may have a `where` of its own."
    )
    threshold: Threshold | None = key("This model's `threshold`.")
    scale: ScaleName | None = key("This model's `scale`.")
    direction: Direction | None = key("This model's `direction`.")
    about: Facts | None = key("Facts about this model, such as `{size_mb: 4}`. They win over the top-level `about`.")

    @property
    def paths(self) -> list[str]:
        """One for each run."""
        return self.runs or [self.path]

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.path) == bool(self.runs):
            raise ValueError("give either `path` or `runs`.")
        return self


Models = Annotated[
    dict[Name, Annotated[Model, _shorthand(_as_file, Model | str)]], Field(min_length=1, max_length=MAX_MODELS)
]


def _as_sets(value: Any) -> Any:
    """A test set's keys are validated once they have been laid over the top-level ones."""
    return {name: own or {} for name, own in value.items()} if isinstance(value, dict) else _as_list(value)


Datasets = Annotated[
    dict[Name, dict[str, Any]] | list[Name], Field(min_length=1, max_length=MAX_DATASETS), BeforeValidator(_as_sets)
]


class Costs(Settings):
    fp: float = key("The cost of a false alarm.", ..., ge=0, le=1e15)
    fn: float = key("The cost of a miss.", ..., ge=0, le=1e15)

    @property
    def pair(self) -> tuple[float, float]:
        return self.fp, self.fn


class GateRule(Settings):
    model: Name | None = key("The model that the rule holds. By default, every model.")
    metric: MetricKey | None = key("By default, the ranking metric: the pinned run's, once there is one.")
    min: float | None = key("A floor for the value.")
    max: float | None = key("A ceiling for the value.")
    max_drop: float | None = key("The largest change for the worse that is tolerated.", ge=0, le=1e100)
    against: Name | None = key("The model to measure the drop from. By default, the model's own history.")
    slice: Name | None = key("A column under `slices`. The rule is then applied within each of its slices.")
    dataset: Name | None = key(
        "With several test sets: one's name, `each`, or `mean`. By default, a rule holds the mean and each set."
    )
    max_age: Duration | None = key("How long ago the predictions may have been written, such as `90m`, `26h` or `2d`.")

    @property
    def kind(self) -> Literal["limit", "against", "history", "age"]:
        if self.max_age:
            return "age"
        return "limit" if self.max_drop is None else "history" if self.against is None else "against"

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        limited = self.min is not None or self.max is not None
        dropping = self.max_drop is not None
        if limited + dropping + bool(self.max_age) != 1 or (self.against and not dropping):
            raise ValueError(
                "give a rule either `min` and `max` (one or both), or `max_drop`, which may be `against` a model, or "
                "`max_age`."
            )
        if self.max_age and (self.metric or self.slice or self.dataset):
            raise ValueError(
                "`max_age` is about a model's files, so it takes no `metric`, `slice` or `dataset`. Remove that."
            )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so the rule could never pass. Swap them.")
        return self


class Config(Settings):
    """A reportgen config. Only `models` is required."""

    # A list or a glob has been turned into names and paths by the time that this is validated.
    models: Annotated[Models, _shorthand(lambda value: value, Models | list[str] | str)] = key(
        "Name to path or to settings; or a list of paths; or one glob. A path may hold `{model}`, `{dataset}` and "
        "`{run}`.",
        ...,
    )
    title: Text | None = key("Shown on page one. By default, the config's name.", max_length=300)
    description: Text | None = key("Shown under the title.", max_length=5000)
    conclusion: Text | None = key(
        "Your own Markdown for page one, as text or as the path of a `.md` file.",
        min_length=1,
        max_length=MAX_CONCLUSION,
    )
    truth: FileOrPath | None = key("A file of labels. By default, the labels are in the models' files.")
    datasets: Datasets | None = key(
        "Each test set's name to its own keys, which win over the top-level ones. Or a list of the test sets to use."
    )
    task: TaskName | None = key("By default, inferred from the labels and columns.")
    columns: Columns = key("Role to column name, or to its number from 1.", Columns())
    encoding: Encoding = key("The encoding of text files.", "utf-8")
    sheet: Name | None = key("The sheet to read in workbooks. By default, the one that holds a table.")
    rows: Literal["same", "common", "position"] = key(
        "`common` uses only the ids that every file has. `position` matches rows by their order alone.", "same"
    )
    labels: Literal["agree", "first"] = key(
        "`first` scores every model against the first file's labels, even where other files disagree.", "agree"
    )
    where: Where | None = key(
        "Column to value, or to a list of values, such as `{split: test}`. Only those rows count."
    )
    ignore: Ignored | None = key(
        'Truth values that mean "no label", such as `[-100]`, or `[""]` for blanks. `[]` says that none does.'
    )
    positive: Name | None = key("The positive label. Needed unless the labels are a usual pair such as 0 and 1.")
    classes: Names | None = key("Class names, in the order of an array's or list's entries.", max_length=MAX_CLASSES)
    scale: ScaleName | None = key(
        "By default, `probability` if all scores are within 0 to 1, or else `logit` if their column is so named, or "
        "else `raw`. Other multiclass scores outside 0 to 1 need this key."
    )
    direction: Direction | None = key(
        "Which scores mean positive or, in a scores task, are better. By default, `higher`."
    )
    threshold: Threshold | None = key(
        "A score; class to score (multilabel); or a rule for the `validation` file. "
        "By default, the file's predictions, or else probability 0.5."
    )
    resize: Literal["bilinear", "nearest"] | None = key("How anomaly maps are scaled to the size of their masks.")
    beta: float = key("F-beta's beta.", 1.0, ge=0.001, le=1000)
    costs: Costs | None = key("`{fp: x, fn: y}`, for the cost metric and the `min_cost` rule.")
    metric: MetricKey | None = key("The metric that ranks the models. By default, the recommended one.")
    metrics: Annotated[list[MetricKey], _shorthand(_metric_list, list[Name] | str)] | None = key(
        "What page one shows after the ranking metric. Each is tested in pairs and measured in every slice.",
        max_length=20,
    )
    prevalence: Share | None = key(
        "The share of positives where the model will run. The classes are reweighted to it.", ge=1e-9, le=1 - 1e-9
    )
    focus: Literal["positive", "negative", "both"] | None = key("The class that matters, for the recommendation.")
    imbalance: float = key("The share at or under which a class is rare.", 0.2, ge=0, lt=0.5)
    baseline: Name | None = key("The model that differences are shown against. By default, the leader.")
    margin: float | None = key("The largest loss in the ranking metric that does not matter.", ge=0, le=1e100)
    about: About | None = key("Facts about the models: a table with a row for each, or each one's name to its facts.")
    prefer: Name | None = key(
        "A number under `about`. Of the models within `margin` of the leader, the one with the least of it is chosen."
    )
    max_fpr: float | None = key("The upper end of partial AUROC (by default 0.1) and of AU-PRO (0.3).", ge=1e-9, le=1)
    confidence: float = key("The level of every interval.", 0.95, ge=0.5, le=0.999999)
    repeats: int = key("How often the cross-validation was repeated, if no `repeat` column says so.", 1, ge=1)
    slices: Slices = key(
        "Columns to break the results down by. Each may map to one of these, or to a list of edges.",
        [],
    )
    history: PathText | None = key("A folder of past runs, to which each run adds a record.")
    gate: list[GateRule] = key("Rules that make the run exit 1 if one fails.", [], max_length=200)
    min_coverage: float = key(
        "With a `gate`, the share of the labelled rows that a model must score.", 0.99, ge=0, le=1
    )
    date: Day | None = key("The day that the run stands for, such as `2027-01-31`. By default, the day it is made.")
    cluster: Name | None = key(
        "`local`, or the address of a Dask scheduler, for Parquet files that are too large for memory."
    )
    output: PathText | None = key("The output folder. By default, `output/<config's name>` under the working folder.")
    formats: Annotated[list[Format], _shorthand(_as_list, list[Format] | str)] = key(
        "The outputs to write.", DEFAULT_FORMATS, min_length=1
    )
    sections: Annotated[list[Name], _shorthand(_section_list, list[Name] | str)] | None = key(
        "The sections to keep after page one, in order. By default, all.", max_length=100
    )
    figure_width: Width = key("The width of each file under `figures/`, in `in`, `cm`, `mm` or `pt`.", "3.3in")
    show_ids: bool = key("Whether listed mistakes and example images are given by their ids, and not by number.", False)
    paper: Literal["A4", "letter"] = key("The PDF's page size.", "A4")
    templates: PathText | None = key("A folder whose templates and CSS override the built-in ones.")

    def names_column(self, role: str) -> bool:
        """For any file of the test set."""
        names = (getattr(each.columns, role) for each in (self, self.truth, *self.models.values()) if each)
        return any(name and name.lower() != NO_COLUMN for name in names)

    @property
    def paths(self) -> list[str]:
        """Of the truth, the models' runs and the validation files."""
        paths = [self.truth.path] if self.truth else []
        paths += [run for model in self.models.values() for run in model.paths]
        return paths + [model.validation.path for model in self.models.values() if model.validation]
