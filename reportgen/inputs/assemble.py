"""Joining what was read from each file into one test set, on which the files must agree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import WEIGHT_RULE, Bools, Floats, Ints, first_bad_weight, pick, renumbered
from reportgen.errors import InputError
from reportgen.inputs.align import Alignment, align
from reportgen.inputs.by_position import look_reordered
from reportgen.inputs.columns.ids import comparable, narrowed, read_ids, shared_codes
from reportgen.inputs.columns.numbers import numbers, numbers_or_gaps
from reportgen.inputs.cross_validation import with_folds
from reportgen.inputs.dataset import UNKNOWN, Dataset, HeldOut, Output
from reportgen.inputs.omissions import Omissions, unscored
from reportgen.inputs.roles.selection import some_rows
from reportgen.inputs.roles.source import REORDERED, Source, Sources
from reportgen.inputs.roles.unused import refuse_training_rows, review_unused, telling_values
from reportgen.inputs.table import Column, NoRows, as_text
from reportgen.kernels.scale import Scale, are_probabilities, first_improbable
from reportgen.stats.sample import Sample
from reportgen.wording import count, listing, named, quoted, when


def hold_out(source: Source, truth: NDArray[Any], output: Output) -> HeldOut:
    weights = _weights(source) if "weight" in source.roles else None
    kept = None if weights is None else np.flatnonzero(weights)
    refuse_training_rows(source, telling_values(source, kept))
    return HeldOut(source, pick(truth, kept), output.take(kept), None if weights is None else weights[kept])


def assemble(
    sources: Sources, truths: dict[Source, NDArray[Any]], outputs: dict[Source, Output], tolerance: float = 0.0
) -> Dataset:
    """Join what was read from each file. A task with no truth gives no `truths`.

    `tolerance` allows for numbers that some files store with fewer digits.
    """
    labelled, lacking = unscored(sources)
    alignment = align(sources.job, sources.test_set, truths)
    for first, *others in sources.models.values():
        for run in others:
            if outputs[run].form != outputs[first].form:
                raise run.table.error(
                    f"this run's output is not of the same kind as that in {first.table.name}. "
                    "Give every run the same columns. If only some are within 0 to 1, say what all are with "
                    f"{run.model_setting(scale='raw')} or {run.model_setting(scale='logit')}."
                )
    truth, overruled = _truth(sources, truths, alignment, tolerance)
    weighted = {source: _weights(source) for source in sources.test_set if "weight" in source.roles}
    weights = _agreed("weight", weighted, alignment, 1e-6) if weighted else None
    groups = _agreed("group", grouped, alignment, 0) if (grouped := _codes("group", sources)) else None
    repeat = _repeat_column(sources, alignment)
    kept = None if weights is None or weights.all() else np.flatnonzero(weights)
    if kept is not None and not len(kept):
        raise NoRows(sources.job.error(("columns", "weight"), "every weight is 0, so there is nothing to compare."))
    unused = {source: telling_values(source, _of(rows, kept)) for source, rows in alignment.rows.items()}
    notes = review_unused(unused, sources.job.config.slices)
    truth, leading = pick(truth, kept), sources.test_set[0]
    omissions = Omissions(
        unlabelled=sources.unlabelled,
        unknown_cells=int(np.count_nonzero(truth == UNKNOWN)) if truth.ndim > 1 else 0,
        cells=truth.size,
        weightless=alignment.length - len(truth),
        overruled=overruled or sources.labels_overruled,
        dropped=_dropped(sources, alignment),
        labelled=labelled,
        unscored=lacking,
    )
    groups = None if groups is None else renumbered(pick(groups, kept))
    ids = alignment.ids if alignment.ids is None or kept is None else alignment.ids.take(kept)
    dataset = Dataset(
        truth=truth,
        models={
            name: [outputs[run].take(alignment.rows[run]).take(kept) for run in runs]
            for name, runs in sources.models.items()
        },
        sample=Sample(len(truth), None if weights is None else pick(weights, kept), groups),
        matching=alignment.method + _picked(sources),
        inputs=sources.describe(),
        ids=None if ids is None else narrowed(ids),
        notes=[*omissions.notes(next(iter(truths), leading).table.name), *notes],
        slices={
            name: slicer(source.table, at).take(alignment.rows[source]).take(kept)
            for name, slicer in sources.slicers.items()
            for source, at in [sources.holding(name)]
        },
        omissions=omissions,
        positions=_of(leading.places, _of(alignment.rows[leading], kept)),
        from_files=sources.job.in_memory is None,
        amounts=_amounts(sources, alignment, kept, truth),
        group_values=None if groups is None else _group_values(next(iter(grouped)), alignment, kept, groups),
    )
    folds = [pick(each, kept) for each in _folds_by_run(sources, alignment)]
    repeat, cases = (None if each is None else pick(each, kept) for each in (repeat, alignment.cases))
    return with_folds(sources.job, dataset, folds, repeat, cases)


def _group_values(source: Source, alignment: Alignment, kept: Ints | None, groups: Ints) -> Column:
    row_of = np.empty(int(groups.max()) + 1, np.intp)
    row_of[groups] = pick(np.arange(source.table.rows), _of(alignment.rows[source], kept))
    return read_ids(some_rows(source.table, row_of), source.roles["group"][0])


def _of(rows: Ints | None, chosen: Ints | None) -> Ints | None:
    """Some of some rows, where None is all."""
    return chosen if rows is None else pick(rows, chosen)


def _truth(
    sources: Sources, truths: dict[Source, NDArray[Any]], alignment: Alignment, tolerance: float
) -> tuple[NDArray[Any], bool]:
    """The first file's labels, and whether they overrule another's."""
    if not truths:
        return np.zeros(alignment.length, np.int8), False
    config, (first, *others) = sources.job.config, truths
    truth, overruled = pick(truths[first], alignment.rows[first]), False
    for source in others:
        own = pick(truths[source], alignment.rows[source])
        if not (differs := _differing(own, truth, tolerance)).any():
            continue
        reordered = config.rows != "position" and look_reordered(truth, own, differs, tolerance)
        if reordered and alignment.ids is None:
            advice = REORDERED
        elif config.labels == "first":
            overruled = True
            continue
        elif reordered:
            advice = "The ids seem to name other cases in each file. Name the right ones with `columns: {id: NAME}`."
        else:
            advice = "Check that the files are of one test set. If the first file is right, set `labels: first`."
        if first.part == "truth" and truth.ndim == 1 and "prediction" not in source.roles:
            name = source.table.names[source.roles["label"][0]] or "NAME"
            advice += f" If these are predictions, set {source.model_setting(columns={'prediction': name})}."
        raise _disagreement("label", source, first, differs, alignment, advice)
    return truth, overruled


def _picked(sources: Sources) -> str:
    where = sources.job.config.where or {}
    conditions = [f"{named(name)} is {listing([quoted(v) for v in values], 'or')}" for name, values in where.items()]
    return when(where, f" Only those where {listing(conditions)} are used.")


def _repeat_column(sources: Sources, alignment: Alignment) -> Ints | None:
    """None where each file is of one repeat, as a run is."""
    codes = _codes("repeat", sources)
    if not any(map(np.ptp, codes.values())):
        return None
    repeat = _agreed("repeat", codes, alignment, 0)
    if alignment.cases is None and np.ptp(np.bincount(renumbered(repeat))):
        raise sources.job.error(("columns", "repeat"), "the repeats differ in length. Each must test every row once.")
    return repeat


def _folds_by_run(sources: Sources, alignment: Alignment) -> list[Ints]:
    """Each row's fold, or with runs whose folds differ, its fold in each. All models must share them."""
    codes = _codes("fold", sources)

    def varies(runs: list[Source]) -> bool:
        own = [pick(codes[run], alignment.rows[run]) for run in runs if run in codes]
        return len(own) == len(runs) and not all(np.array_equal(each, own[0]) for each in own)

    repeated = next(filter(varies, sources.models.values()), None)
    if repeated is None:
        return [_agreed("fold", codes, alignment, 0)] if codes else []
    for name, runs in sources.models.items():
        if len(runs) != len(repeated) and (len(runs) > 1 or runs[0] in codes):
            raise sources.job.error(
                ("models", name),
                f"it has {count(len(runs), 'run')}, but the folds of {quoted(repeated[0].model)} differ between its "
                f"{len(repeated)}. Give every model one run for each repeat, or remove `fold` to pool the rows.",
            )
    same_run = zip(*(runs for runs in sources.models.values() if len(runs) > 1), strict=True)
    return [_agreed("fold", {run: codes[run] for run in runs if run in codes}, alignment, 0) for runs in same_run]


def _weights(source: Source) -> Floats:
    weights = numbers(source.table, source.roles["weight"][0]).astype(np.float64, copy=False)
    if (row := first_bad_weight(weights)) is not None:
        raise source.table.error(f"the weight is {weights[row]:g}. {WEIGHT_RULE} Fix it.", row)
    return weights


def _amounts(sources: Sources, alignment: Alignment, kept: Ints | None, truth: NDArray[Any]) -> Floats | None:
    """Only the positives' count, so the negatives' may be blank."""
    by_file = {}
    for source in (source for source in sources.test_set if "amount" in source.roles):
        table, at, rows = source.table, source.roles["amount"][0], _of(alignment.rows[source], kept)
        if truth.dtype != bool or truth.ndim > 1:
            raise sources.job.error(("columns", "amount"), "only a binary task has a use for `amount`. Remove it.")
        given, positives = numbers_or_gaps(table, at), pick(np.arange(table.rows), rows)[truth]
        own = (numbers(table, at) if given is None else given)[positives]
        if (faulty := ~((own >= 0) & (own <= 1e30))).any():
            place = int(positives[faulty.argmax()])
            raise table.error(f"a positive row needs an amount from 0 to 1e+30 in {table.title(at)}. Fix it.", place)
        by_file[source] = np.zeros(table.rows)
        by_file[source][positives] = own
    return pick(_agreed("amount", by_file, alignment, 1e-6), kept) if by_file else None


def _codes(role: str, sources: Sources) -> dict[Source, NDArray[Any]]:
    """For the files that have a column of some role, codes that are equal where its values are."""
    holding = [source for source in sources.test_set if role in source.roles]
    columns = comparable([read_ids(source.table, source.roles[role][0]) for source in holding])
    return dict(zip(holding, shared_codes(columns)[0], strict=True)) if holding else {}


def _agreed(role: str, values: dict[Source, NDArray[Any]], alignment: Alignment, tolerance: float) -> NDArray[Any]:
    """The first file's values, once every other file that has them is seen to agree."""
    first, *others = values
    agreed = pick(values[first], alignment.rows[first])
    for source in others:
        if (differs := _differing(pick(values[source], alignment.rows[source]), agreed, tolerance)).any():
            advice = f"Check that the files are of one test set{when(alignment.ids is None, ', in one order')}."
            raise _disagreement(role, source, first, differs, alignment, advice)
    return agreed


def _differing(own: NDArray[Any], agreed: NDArray[Any], tolerance: float) -> Bools:
    return np.asarray(~np.isclose(own, agreed, rtol=tolerance, atol=0) if tolerance else own != agreed)


def _disagreement(
    role: str, source: Source, first: Source, differs: Bools, alignment: Alignment, advice: str
) -> InputError:
    row, column = divmod(int(np.argmax(differs)), differs.size // len(differs))
    (mine, my_row), (theirs, their_row) = (_cell(each, role, alignment, row, column) for each in (source, first))
    subject = f"the {role}" if alignment.ids is None else f"the {role} of id {quoted(alignment.ids[row].as_py())}"
    disagreeing = int(differs.reshape(len(differs), -1).any(axis=1).sum())
    return source.table.error(
        f"{subject} is {mine}, but {theirs} in {first.table.name}, {first.table.place(their_row)} "
        f"({source.table.in_all(disagreeing)}). {advice}",
        my_row,
    )


def _cell(source: Source, role: str, alignment: Alignment, row: int, column: int) -> tuple[str, int]:
    rows, columns = alignment.rows[source], source.roles[role]
    row = row if rows is None else int(rows[row])
    return quoted(as_text(source.table.column(columns[min(column, len(columns) - 1)])[row : row + 1])[0]), row


def _dropped(sources: Sources, alignment: Alignment) -> dict[str, int]:
    def lost(source: Source) -> int:
        rows = alignment.rows[source]
        return 0 if rows is None or len(rows) == source.table.rows else source.table.rows - len(np.unique(rows))

    losses = {named(name): max(map(lost, runs)) for name, runs in sources.models.items()}
    return losses | ({"the truth": lost(sources.truth)} if sources.truth else {})


def scored(source: Source, scores: Floats) -> Output:
    stated, within = source.scale, are_probabilities(scores)
    if stated == "probability" and not within:
        cell = first_improbable(scores)
        raise source.table.error(
            f"the score {float(scores.flat[cell])!r} is not a probability. Fix it, or set "
            f"{source.model_setting(scale='logit')} or {source.model_setting(scale='raw')}.",
            cell // (scores.size // len(scores)),
        )
    logits = not within and source.names_logits
    scale = Scale(stated or ("probability" if within else "logit" if logits else "raw"), source.lower)
    return Output(scale.orient(scores), None, scale)
