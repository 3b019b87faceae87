"""How far each binary model's recall, FPR and share flagged differ between the slices of a column."""

from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints, pick
from reportgen.kernels.confusion import FP, TP
from reportgen.results import Gap, Rate
from reportgen.stats.gaps import LargestGap, SlicedRows
from reportgen.tasks.binary.task import Binary
from reportgen.tasks.task import Task

Gaps = dict[str, dict[str, dict[Rate, Gap]]]


def slice_gaps(task: Task[Any, Any]) -> Gaps:
    """By column, model and rate. Folds are pooled, and each row counts once."""
    dataset, found = task.dataset, Gaps()
    if not (isinstance(task, Binary) and dataset.slices):
        return found
    truth, sample = dataset.distinct()
    among: dict[Rate, Ints | None] = {"recall": np.flatnonzero(truth), "fpr": np.flatnonzero(~truth), "flagged": None}
    samples = {rate: sample if rows is None else sample.take(rows) for rate, rows in among.items()}
    for column, slicing in dataset.slices.items():
        codes = pick(slicing.codes, dataset.each_once())
        sliced = {rate: SlicedRows(samples[rate], pick(codes, rows)) for rate, rows in among.items()}
        for model in dataset.models:
            if (flagged := _flagged(task, model)) is None:
                continue
            for rate, rows in among.items():
                if gap := sliced[rate].largest_gap(pick(flagged, rows), task.config.confidence):
                    found.setdefault(column, {}).setdefault(model, {})[rate] = _named(gap, slicing.names)
    return found


def _flagged(task: Binary, model: str) -> Floats | None:
    """For each row, the share of the model's runs that flag it. None if it has no threshold."""
    runs, flagged = len(task.dataset.models[model]), np.zeros(task.dataset.count_once())
    for run in range(runs):
        if (cells := task.case(model, run, task.dataset.each_once()).confusion) is None:
            return None
        flagged += (cells.index == TP) | (cells.index == FP)
    return flagged / runs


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
