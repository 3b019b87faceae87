"""The one metric that ranks the models on every test set."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

from reportgen.config.job import Job
from reportgen.results import Recommendation
from reportgen.stats.metric import Metric
from reportgen.tasks.recommendation import for_two_classes
from reportgen.tasks.task import Task
from reportgen.wording import named, quoted


@dataclass(frozen=True)
class Profile:
    """What the choice needs of one test set."""

    task: str
    recommendation: Recommendation
    default: str
    """The metric that would rank it alone."""
    share: float | None

    @classmethod
    def of(cls, name: str, task: Task[Any, Any]) -> "Profile":
        return cls(name, task.recommendation, task.compared[0], task.share)


def refuse_mixed_tasks(job: Job, profiles: Mapping[str, Profile]) -> None:
    """A benchmark of classifiers may have two classes in some sets, and more in others."""
    tasks = {own.task: name for name, own in profiles.items()}
    if len(tasks) > 1 and set(tasks) != {"binary", "multiclass"}:
        found = ", and ".join(f"{quoted(name)} is {task}" for task, name in tasks.items())
        raise job.error(
            "task", f"the test sets are of different tasks: {found}. Set `task: NAME`, or compare them separately."
        )


def recommended(job: Job, profiles: Mapping[str, Profile], metrics: Mapping[str, Metric[Any]]) -> Recommendation:
    shares = {name: own.share for name, own in profiles.items() if own.share is not None}
    if not shares:
        metric = metrics[next(iter(profiles.values())).recommendation.metric]
        return Recommendation(
            metric=metric.key, reason=f"{metric.label}: {metric.meaning[0].lower()}{metric.meaning[1:]}"
        )
    config, binary = job.config, all(own.task == "binary" for own in profiles.values())
    shares = shares if binary else {name: min(share, 1 - share) for name, share in shares.items()}
    middle = median(shares.values())
    plain = for_two_classes(middle, config.focus, config.imbalance)
    if binary:
        return Recommendation(metric=plain.metric, reason=f"This follows the median test set. {plain.reason}")
    name = min(
        shares, key=lambda name: (profiles[name].recommendation.metric != plain.metric, abs(shares[name] - middle))
    )
    reason = f"This follows the median test set, “{named(name)}”. {profiles[name].recommendation.reason}"
    return Recommendation(metric=plain.metric, reason=reason)


def default_metric(job: Job, profiles: Mapping[str, Profile], metrics: Mapping[str, Metric[Any]]) -> str:
    """The recommended one, unless some test set has no scores for it."""
    lacking = (own.default for own in profiles.values() if own.default != own.recommendation.metric)
    return next(lacking, recommended(job, profiles, metrics).metric)
