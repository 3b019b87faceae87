"""The test sets evaluated in turn. Of each one's rows, only their influences and names are kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.evaluate import evaluate, ranking_metric
from reportgen.evaluation import Evaluation
from reportgen.inputs.experiment import Experiment
from reportgen.measure import Estimates
from reportgen.nightly.night import Night
from reportgen.nightly.parts import Parts
from reportgen.parallel import unwatched
from reportgen.rows import Rows
from reportgen.several.ranking import Profile, default_metric, refuse_mixed_tasks
from reportgen.several.units import UnitNames, unit_names
from reportgen.tasks.start import start_task
from reportgen.tasks.task import Task
from reportgen.wording import quoted

_MOST_KEPT = 20_000_000
"""Scores that wait in memory while the ranking metric is chosen. Further test sets are read twice."""


@dataclass(frozen=True, eq=False)
class OneSet:
    profile: Profile
    evaluation: Evaluation
    estimates: dict[str, Estimates]
    units: UnitNames
    parts: Parts


def evaluate_each(experiment: Experiment, night: Night) -> dict[str, OneSet]:
    sets: dict[str, OneSet] = {}
    for name, profile, task in _started(experiment):
        experiment.progress("Measuring the test sets", len(sets), len(experiment.sets))
        with experiment.blaming(name):
            ranked_by = ranking_metric(task.job, task)
            found = evaluate(profile.task, Rows(task, unwatched), ranked_by, night.tested(task.metrics, ranked_by))
            _refuse_no_error(task.job, found.board)
            parts = night.parts(found.rows, found.board, found.estimates, name)
            sets[name] = OneSet(profile, found.as_one_of_several(), found.estimates, unit_names(task.dataset), parts)
        del task, found
    return sets


def _refuse_no_error(job: Job, board: Leaderboard) -> None:
    """One value of 0 would make a geometric mean 0, however poor the model is elsewhere."""
    metric = board.metrics[board.ranked_by]
    for model in (model for model, value in board.values(metric.key).items() if metric.in_units and not value):
        raise job.error(
            ("models", model),
            f"the {metric.term} of {quoted(model)} is 0, so it has no ratio to another's. Check that its predictions "
            "are not the truth itself, or rank by another metric, as with `metric: r2`.",
        )


def _started(experiment: Experiment) -> Iterator[tuple[str, Profile, Task[Any, Any]]]:
    """Each set's task, told which metric ranks. Where that follows the class balance, every set is read first."""
    job, profiles = experiment.job, dict[str, Profile]()

    def start(name: str) -> Task[Any, Any]:
        with experiment.blaming(name):
            kind, task = start_task(experiment.files(name))
        profiles[name] = Profile.of(kind, task)
        refuse_mixed_tasks(job, profiles)
        return task

    waiting, room, key = dict[str, Task[Any, Any]](), _MOST_KEPT, job.config.metric
    if key is None:
        for name in experiment.sets:
            waiting[name] = start(name)
            key = default_metric(job, profiles, waiting[name].metrics)
            if profiles[name].share is None:
                break
            if (room := room - waiting[name].dataset.cells) < 0:
                del waiting[name]
    for name in experiment.sets:
        task = waiting.pop(name, None) or start(name)
        task.job = task.job.with_config(metric=key)
        task.config, task.brief = task.job.config, True
        yield name, profiles[name], task
        del task
