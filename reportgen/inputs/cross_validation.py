"""The folds and repeats of a cross-validation, in each of the ways that people save them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Ints, renumbered
from reportgen.config.job import Job
from reportgen.inputs.dataset import Dataset, Output, can_score_each
from reportgen.results import Note
from reportgen.wording import count

_MOST_FOLDS = 1000


def with_folds(
    job: Job, dataset: Dataset, folds_by_run: list[Ints], repeat: Ints | None, cases: Ints | None
) -> Dataset:
    """`folds_by_run` has one entry if all runs share their folds, and none if no file has any.

    `repeat` is the column of that role, and `cases` the code of each row's id where ids recur.
    """
    stated, runs = job.config.repeats, len(folds_by_run)
    if repeat is not None:
        repeat = renumbered(repeat)
        found = int(repeat.max()) + 1
        if stated not in (1, found):
            raise job.error("repeats", f"`repeats` is {stated}, but the repeat column has {found:,}. Remove `repeats`.")
        folds_by_run = [folds.astype(np.int64) * found + repeat for folds in folds_by_run]
    elif stated > 1 and (cases is not None or stated != runs):
        if not runs:
            raise job.error("repeats", "`repeats` needs the fold of each row. Name it with `columns: {fold: NAME}`.")
        # With no ids, rows with the same truth stand in for each other, which keeps the classes' counts right.
        alike = np.unique(dataset.truth, axis=0, return_inverse=True)[1].ravel() if cases is None else cases
        repeat, found = _in_equal_parts(alike, stated), stated
    else:
        found = 1
    dataset = replace(dataset, repeat=repeat if found > 1 else None)
    if not runs:
        return dataset
    dataset = _stacked(dataset, folds_by_run) if runs > 1 else replace(dataset, folds=folds_by_run[0])
    return _checked(job, dataset, found * runs)


def _in_equal_parts(codes: Ints, parts: int) -> Ints:
    """Which of so many parts each row falls in, among the rows with its code and in their order."""
    counts, order, part = np.bincount(codes), np.argsort(codes, kind="stable"), np.empty(len(codes), np.intp)
    part[order] = (np.arange(len(codes)) - np.repeat(counts.cumsum() - counts, counts)) * parts // counts[codes[order]]
    return part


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
        amounts=None if dataset.amounts is None else dataset.amounts[rows],
    )


def _checked(job: Job, dataset: Dataset, repeats: int) -> Dataset:
    assert dataset.folds is not None
    folds, groups = renumbered(dataset.folds), dataset.sample.groups
    total = int(folds.max()) + 1
    if total % repeats or total < 2 * repeats:
        raise job.error(
            ("columns", "fold"),
            f"the rows lie in {count(total, 'fold')}, in {count(repeats, 'repeat')}. Each repeat needs the same number "
            "of folds, and at least 2. If their names restart in each repeat, name it with `columns: {repeat: NAME}`.",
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
