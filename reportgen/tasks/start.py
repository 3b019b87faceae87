"""Starting the task that a job names, or that its files imply."""

from importlib import import_module
from typing import Any

import pyarrow as pa

from reportgen.config.document import Keys
from reportgen.config.job import Job
from reportgen.config.schema import COMMON_KEYS, Settings
from reportgen.errors import blaming_no_file_for_memory
from reportgen.inputs.roles.opening import Files
from reportgen.parallel import Progress
from reportgen.tasks.infer import infer_task
from reportgen.tasks.task import Task


def task_class(name: str) -> type[Task[Any, Any]]:
    """The task `name` is the class `Name` in tasks/name/task.py."""
    found: type[Task[Any, Any]] = getattr(import_module(f"reportgen.tasks.{name}.task"), name.title())
    return found


def start_task(job: Job, progress: Progress) -> tuple[str, Task[Any, Any]]:
    files = Files(job, progress)
    with blaming_no_file_for_memory():
        name = job.config.task or infer_task(files.sources)
        _refuse_other_keys(job, name)
        task = task_class(name)(files)
    # Arrow would otherwise sit on the memory of the files' columns all through the measuring.
    del files
    pa.default_memory_pool().release_unused()
    return name, task


def _refuse_other_keys(job: Job, name: str) -> None:
    """A setting that would do nothing is an error, since whoever wrote it expects it to count."""
    places: dict[Keys, Settings] = {(): job.config} | {
        ("models", model): own for model, own in job.config.models.items()
    }
    # From Python, weights, groups and slices arrive in the truth's table, even in a task that has no truth.
    taken = {*COMMON_KEYS, *task_class(name).options, *(["truth"] if job.in_memory else [])}
    for place, settings in places.items():
        for key in settings.model_dump(exclude_defaults=True, exclude=taken):
            raise job.error((*place, key), f"`{key}` does not apply to a {name} task. Remove it, or set `task`.")
