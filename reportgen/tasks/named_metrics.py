"""The metrics that are computed only when `metric`, `metrics` or a gate rule names them."""

import math
import weakref
from collections.abc import Iterator
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen import own_metric
from reportgen.config.document import Keys
from reportgen.config.metric_names import parse_metric
from reportgen.config.schema import Config
from reportgen.errors import InputError, suggest
from reportgen.stats.metric import CaseT, Metric
from reportgen.stats.sample import Statistic, Undefined
from reportgen.wording import printable, quoted

if TYPE_CHECKING:
    from reportgen.tasks.task import Task


def places_of_metrics(config: Config) -> Iterator[tuple[Keys, str]]:
    """Each key that a config names, after where it does."""
    if config.metric:
        yield ("metric",), config.metric
    yield from ((("metrics", place), key) for place, key in enumerate(config.metrics or ()))
    yield from ((("gate", place, "metric"), rule.metric) for place, rule in enumerate(config.gate) if rule.metric)


def metrics_of(task: "Task[CaseT, Any]") -> dict[str, Metric[CaseT]]:
    """A task's catalogue, and what its config names besides."""
    job, own = task.job, own_metric.own_metrics(task.job.document.tree)
    metrics = dict(task.catalogue(job.config))
    for place, key in dict.fromkeys(places_of_metrics(job.config)):
        if key in own:
            name = parse_metric(key)
            if name.key in task.catalogue(job.config) or task.named_metric(job.config, name):
                raise job.error(place, f"{quoted(key)} is the name of a built-in metric. Give yours another.")
            # The record outlives the task, and must not keep its rows.
            metrics[key] = _of_function(weakref.proxy(task), own[key])
        elif found := task.named_metric(job.config, parse_metric(key)):
            metrics[key] = found
        elif key not in metrics:
            known = [*metrics, *task.nameable, *own]
            raise job.error(place, f"this task has no metric {quoted(key)}. {suggest(key, known)}")
    return metrics


def _of_function(task: "Task[CaseT, Any]", metric: own_metric.Metric) -> Metric[CaseT]:
    # Models are measured in threads, for which the function need not be fit.
    turn, (floor, ceiling), takes_weights = Lock(), metric.range, metric.takes_weights

    def call(case: CaseT) -> float:
        weights = {} if case.sample.weights is None else {"sample_weight": case.sample.weights.copy()}
        if weights and not takes_weights:
            raise Undefined("the rows are weighted, and its function takes no sample_weight")
        arguments = [None if each is None else np.array(each) for each in task.arguments(case)]
        try:
            with turn:
                value = metric.function(*arguments, **weights)
        except MemoryError:
            raise
        except Exception as error:  # Its message may quote the data, so the outputs give only its kind.
            raise Undefined(f"its function raised {type(error).__name__}") from error
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            raise Undefined(f"its function gave a value of type {type(value).__name__}, and not one number") from None

    def compute(case: CaseT) -> Statistic:
        """On the whole test set a failure is a mistake to fix. On a part of it, a class may just be missing."""
        try:
            value = call(case)
        except Undefined as reason:
            if case.sample is not task.dataset.sample:
                raise
            cause = f": {printable(str(reason.__cause__))}" if reason.__cause__ else ""
            raise InputError(
                f"the metric {quoted(metric.name)} cannot be computed, since {reason}{cause}. Fix the function."
            ) from reason.__cause__
        if not math.isfinite(value):
            raise Undefined(f"its function gave {value}")
        return Statistic(value)

    return Metric(metric.name, metric.name, str(metric.meaning), compute, metric.better, (floor, ceiling), own=True)
