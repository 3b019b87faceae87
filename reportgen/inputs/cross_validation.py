"""The folds and repeats of a cross-validation, in each of the ways that people save them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Ints, in_order_of_appearance, renumbered
from reportgen.config.job import Job
from reportgen.inputs.dataset import Dataset, Output, can_score_each
from reportgen.results import Note
from reportgen.wording import count

_MOST_FOLDS = 1000


def with_folds(job: Job, dataset: Dataset, folds_by_run: list[Ints], repeat: Ints | None) -> Dataset:
    """`folds_by_run` has one entry if all runs share their folds, and none if no file has any."""
    stated = job.config.repeats
    if repeat is not None:
        repeat = renumbered(repeat)
        found = int(repeat.max()) + 1
        if stated not in (1, found):
            raise job.error("repeats", f"`repeats` is {stated}, but the repeat column has {found:,}. Remove `repeats`.")
        folds_by_run = [folds.astype(np.int64) * found + repeat for folds in folds_by_run]
    elif stated > 1:
        if not folds_by_run:
            raise job.error("repeats", "`repeats` needs the fold of each row. Name it with `columns: {fold: ...}`.")
        # With no ids to go by, the repeats are taken to follow one another.
        folds = in_order_of_appearance(renumbered(folds_by_run[0]))[1]
        repeat = folds * stated // (int(folds.max()) + 1)
    dataset = replace(dataset, repeat=repeat if repeat is not None and repeat.any() else None)
    if not folds_by_run:
        return dataset
    dataset = _stacked(dataset, folds_by_run) if len(folds_by_run) > 1 else replace(dataset, folds=folds_by_run[0])
    return _checked(job, dataset, max(dataset.repeats, stated * len(folds_by_run)))


def _stacked(dataset: Dataset, folds_by_run: list[Ints]) -> Dataset:
    """Runs whose folds differ are repeats, so their rows are laid end to end."""
    runs, length = len(folds_by_run), dataset.sample.rows
    run, rows = np.divmod(np.arange(runs * length), length)

    def joined(parts: list[NDArray[Any] | None]) -> NDArray[Any] | None:
        # A model with one file and no folds was not retrained, and predicts the same in every repeat.
        known = [part for part in parts if part is not None]
        return np.concatenate(known * (runs // len(known))) if known else None

    def output(own: list[Output]) -> Output:
        return Output(joined([each.scores for each in own]), joined([each.predictions for each in own]), own[0].scale)

    return replace(
        dataset,
        truth=dataset.truth[rows],
        models={name: [output(own)] for name, own in dataset.models.items()},
        sample=dataset.sample.take(rows),
        ids=None if dataset.ids is None else dataset.ids.take(rows),
        folds=np.concatenate(folds_by_run).astype(np.int64) * runs + run,
        repeat=run if dataset.repeat is None else run * dataset.repeats + dataset.repeat[rows],
        slices={name: each.take(rows) for name, each in dataset.slices.items()},
        positions=rows if dataset.positions is None else dataset.positions[rows],
    )


def _checked(job: Job, dataset: Dataset, repeats: int) -> Dataset:
    assert dataset.folds is not None
    folds, groups = renumbered(dataset.folds), dataset.sample.groups
    total = int(folds.max()) + 1
    if total % repeats or total < 2 * repeats:
        raise job.error(
            ("columns", "fold"),
            f"the rows lie in {count(total, 'fold')}, in {count(repeats, 'repeat')}. Each repeat needs the same number "
            "of folds, and at least 2. If their names restart in each repeat, name it with `columns: {repeat: ...}`.",
        )
    if groups is not None and np.bincount(np.unique(groups * total + folds) // total).max() > repeats:
        raise job.error(
            ("columns", "group"),
            "a group lies in several folds, so its rows were in both training and test, and no interval would hold. "
            "Split by group, or remove `group` or `fold`.",
        )
    if not can_score_each(folds, total, dataset.truth):
        text = (
            f"Some of the {total:,} folds lack a class or hold a single row, so the rows of all folds are pooled. "
            "The intervals do not allow for the folds’ overlapping training sets."
        )
        return replace(dataset, folds=None, notes=[*dataset.notes, Note(code="folds_pooled", text=text)])
    if total > _MOST_FOLDS:
        raise job.error(
            ("columns", "fold"),
            f"the rows lie in {total:,} folds, and the limit is {_MOST_FOLDS:,}. Remove `fold` to pool the rows.",
        )
    return replace(dataset, folds=folds)
