"""What a cluster cannot do exactly, refused by name before the work starts."""

from collections.abc import Iterator
from itertools import product

from reportgen.config.document import Keys
from reportgen.config.job import Job
from reportgen.config.metric_names import parse_metric
from reportgen.config.schema import NO_COLUMN, Columns
from reportgen.errors import InputError
from reportgen.own_metric import own_metrics
from reportgen.tasks.named_metrics import places_of_metrics

TASKS = ("binary", "regression", "scores")
_ROLES = ("group", "fold", "repeat", "amount", "model", "dataset")
_METRICS = ("ece", "calibration_slope", "calibration_intercept", "amount_recall")


def refusal(job: Job, keys: Keys | str, what: str, otherwise: str = "Remove it") -> InputError:
    return job.error(keys, f"{what} cannot be used with `cluster`. {otherwise}, or run without `cluster`.")


def refuse_settings(job: Job) -> None:
    if job.in_memory is not None:
        raise refusal(job, "cluster", "rows that are already in memory", "Give reportgen.run Parquet files")
    if job.config.task not in (None, *TASKS):
        raise other_task(job, job.config.task)
    if job.sets or job.config.datasets:
        raise refusal(job, "cluster", "several test sets", "Run each on its own")
    for keys, what in _unsupported(job):
        raise refusal(job, keys, what)


def other_task(job: Job, name: str) -> InputError:
    return refusal(job, "cluster", f"a {name} task", "Set `task` to binary, regression or scores")


def _unsupported(job: Job) -> Iterator[tuple[Keys, str]]:
    config = job.config
    if config.prevalence is not None:
        yield ("prevalence",), "`prevalence`"
    if config.repeats > 1:
        yield ("repeats",), "`repeats`"
    columns: dict[Keys, Columns] = {("models", name): own.columns for name, own in config.models.items()}
    columns |= {(): config.columns} | ({("truth",): config.truth.columns} if config.truth else {})
    for (place, own), role in product(columns.items(), _ROLES):
        if (getattr(own, role) or NO_COLUMN).lower() != NO_COLUMN:
            yield (*place, "columns", role), f"`columns.{role}`"
    for name, model in config.models.items():
        if len(model.paths) > 1:
            yield ("models", name), "more than one of a model’s `runs`"
        if model.validation:
            yield ("models", name, "validation"), "a `validation` file"
    for place, key in places_of_metrics(config):
        if key in own_metrics(job.document.tree) or parse_metric(key).base in _METRICS:
            yield place, f"a test of the metric {key}" if key == "ece" else f"the metric {key}"
