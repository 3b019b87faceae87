"""How far each binary model's recall, FPR and share flagged differ between the slices of a column."""

from functools import partial
from itertools import product
from typing import Any, get_args

import numpy as np

from reportgen.arrays import Floats, Ints, pick
from reportgen.results import Gap, Rate
from reportgen.rows import Rows
from reportgen.stats.gaps import LargestGap, SlicedRows
from reportgen.tasks.binary.task import Binary
from reportgen.tasks.task import Task

Gaps = dict[str, dict[str, dict[Rate, Gap]]]


def slice_gaps(rows: Rows) -> Gaps:
    """By column, model and rate. Folds are pooled, and each row counts once."""
    if not isinstance(task := rows.task, Binary):
        return {}
    asked, found = list(product(task.dataset.slices, get_args(Rate))), Gaps()
    for (column, rate), gaps in zip(
        asked, rows.ask_each([partial(_gaps, *each) for each in asked], sliced=True), strict=True
    ):
        for model, gap in gaps.items():
            found.setdefault(column, {}).setdefault(model, {})[rate] = _named(gap, task.dataset.slices[column].names)
    return found


def _gaps(column: str, rate: Rate, task: Task[Any, Any]) -> dict[str, LargestGap]:
    assert isinstance(task, Binary)
    dataset, slicing = task.dataset, task.dataset.slices[column]
    rows = dataset.each_once()
    if rate != "flagged":
        among = np.flatnonzero(pick(dataset.truth, rows) == (rate == "recall"))
        rows = among if rows is None else rows[among]
    sliced = SlicedRows(dataset.sample_of(rows), pick(slicing.codes, rows).astype(np.intp), len(slicing.names))
    deciding = [model for model, runs in dataset.models.items() if task.flag(model, runs[0]) is not None]
    flagged = {model: partial(_flagged, task, model, rows) for model in deciding}
    return sliced.largest_gaps(flagged, task.config.confidence) if flagged else {}


def _flagged(task: Binary, model: str, rows: Ints | None) -> Floats:
    """For each row, the share of the model's runs that flag it."""
    flags = [pick(np.asarray(task.flag(model, run)), rows) for run in task.dataset.models[model]]
    return np.mean(flags, axis=0) if len(flags) > 1 else flags[0].astype(np.float64)


def _named(gap: LargestGap, names: list[str]) -> Gap:
    return Gap(
        highest=names[gap.highest],
        lowest=names[gap.lowest],
        difference=gap.difference,
        low=gap.low,
        high=gap.high,
        surest=gap.surest and (names[gap.surest[0]], names[gap.surest[1]]),
        slices=gap.slices,
    )
