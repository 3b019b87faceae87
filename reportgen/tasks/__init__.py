"""One file for each task: its inputs, metrics, notes and figures."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from reportgen.config.job import Job
from reportgen.inputs.by_task.infer import infer_task
from reportgen.inputs.roles.opening import open_sources
from reportgen.inputs.roles.sources import Sources
from reportgen.progress import Progress
from reportgen.tasks.binary import Binary
from reportgen.tasks.multiclass import Multiclass
from reportgen.tasks.multilabel import Multilabel
from reportgen.tasks.regression import Regression
from reportgen.tasks.segmentation import Segmentation
from reportgen.tasks.task import Task

_ON_TABLES: dict[str, Callable[[Sources], Task[Any, Any]]] = {
    "binary": Binary,
    "multiclass": Multiclass,
    "multilabel": Multilabel,
    "regression": Regression,
}


def start_task(job: Job, progress: Progress) -> tuple[str, Task[Any, Any]]:
    """Read a job's inputs for the task that it names, or that they imply."""
    if job.config.task == "segmentation":
        return "segmentation", Segmentation(job, progress)
    sources = open_sources(job, progress)
    name = job.config.task or infer_task(sources)
    task = _ON_TABLES[name](sources)
    # Arrow would otherwise sit on the memory of the files' columns all through the measuring.
    del sources
    pa.default_memory_pool().release_unused()
    return name, task
