"""One file for each task: its inputs, metrics, notes and figures."""

from collections.abc import Callable
from typing import Any

from reportgen.inputs.infer import infer_task
from reportgen.inputs.sources import Sources
from reportgen.tasks.binary import Binary
from reportgen.tasks.multiclass import Multiclass
from reportgen.tasks.multilabel import Multilabel
from reportgen.tasks.regression import Regression
from reportgen.tasks.task import Task

_TASKS: dict[str, Callable[[Sources], Task[Any, Any]]] = {
    "binary": Binary,
    "multiclass": Multiclass,
    "multilabel": Multilabel,
    "regression": Regression,
}


def start_task(sources: Sources) -> tuple[str, Task[Any, Any]]:
    name = sources.job.config.task or infer_task(sources)
    return name, _TASKS[name](sources)
