"""Opening a job's files, and settling the roles that are the same in every task."""

import os
from collections import defaultdict
from typing import Literal

from reportgen.config.job import Job
from reportgen.config.schema import Columns, File
from reportgen.errors import suggest
from reportgen.inputs.formats.files import read_table
from reportgen.inputs.roles.source import (
    LESSER_NAMES,
    OUTPUT_ROLES,
    SAMPLING_ROLES,
    USUAL_NAMES,
    Source,
    column_names,
    names_output,
)
from reportgen.inputs.roles.sources import Sources
from reportgen.inputs.table import Table, plain
from reportgen.progress import Progress
from reportgen.wording import printable, quoted


class _Opener:
    """Reads each file once, however many models share it."""

    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self.progress = job, progress
        self.tables: dict[tuple[object, ...], Table] = {}

    def open(self, file: File, part: Literal["truth", "model", "validation"], model: str | None = None) -> Source:
        job = self.job
        table = job.in_memory[file.path] if job.in_memory else self._read(file)
        source = Source(table, part, model, file.columns, job.config.columns)
        if model is not None:
            source.scale, source.lower = job.setting(model, "scale"), job.setting(model, "direction") == "lower"
            source.expects_class_scores = job.config.classes is not None or source.scale == "logit"
        return source

    def _read(self, file: File) -> Table:
        config, path = self.job.config, self.job.locate(file.path)
        given = column_names(config.columns) + column_names(file.columns)
        encoding, sheet = file.encoding or config.encoding, file.sheet or config.sheet
        numbered = any(name.isdigit() for name in given)
        known = {plain(name) for name in given if not name.isdigit()}.union(*USUAL_NAMES.values()) - {""}
        key = (path, encoding, sheet, numbered)
        if key not in self.tables:
            self.progress(f"Reading {printable(file.path)}", 0, None)
            self.tables[key] = read_table(
                printable(file.path), path, encoding=encoding, sheet=sheet, known=frozenset(known), numbered=numbered
            )
            self.tables[key].share_columns(next(iter(self.tables.values())))
        return self.tables[key]


def open_sources(job: Job, progress: Progress) -> Sources:
    config, opener = job.config, _Opener(job, progress)
    truth = opener.open(config.truth, "truth") if config.truth else None
    models, validation = {}, {}
    for name, model in config.models.items():
        paths = model.paths
        if len({os.path.realpath(job.locate(path)) for path in paths}) < len(paths):
            raise job.error(("models", name, "runs"), "a file is listed twice. List each run once.")
        models[name] = [opener.open(model.model_copy(update={"path": path}), "model", name) for path in paths]
        if held_out := model.validation:
            own = {role: column for role, column in held_out.columns if column is not None}
            outputs = {role: getattr(model.columns, role) for role in ("label", *OUTPUT_ROLES)}
            inherited = {"columns": Columns(**outputs | own), "encoding": held_out.encoding or model.encoding}
            validation[name] = opener.open(held_out.model_copy(update=inherited), "validation", name)
    return _settle_roles(Sources(job, truth, models, validation))


def _settle_roles(sources: Sources) -> Sources:
    everything = [*sources.test_set, *sources.validation.values()]
    for source in everything:
        source.take_named("id", required=source.part != "validation")
        for role in SAMPLING_ROLES:
            source.take_named(role, required=False)
        if source.part != "truth":
            for role in OUTPUT_ROLES:
                source.take_named(role, required=not names_output(source.own))
    _reserve_shared_columns(sources.runs)
    for name in sources.job.config.slices:
        sources.slices[name] = _find_slice(sources, name)
    for source in everything:
        source.find("id")
        _find_labels(source, sources.truth)
    if not any("label" in source.roles for source in sources.test_set):
        for source in [sources.truth] if sources.truth else everything:
            source.choose("label", source.called(*LESSER_NAMES["label"]))
    for role in ("label", *SAMPLING_ROLES):
        name = getattr(sources.job.config.columns, role)
        inheriting = [source for source in sources.test_set if getattr(source.own, role) is None]
        if name and inheriting and all(source.look_up(name) is None for source in sources.test_set):
            inheriting[0].require(name, role)
    return sources


def _find_slice(sources: Sources, name: str) -> tuple[Source, int]:
    holding = [(source, at) for source in sources.test_set if (at := source.look_up(name)) is not None]
    if not holding:
        columns = [own for source in sources.test_set for own in source.table.names if own]
        raise sources.job.error("slices", f"no file has a column {quoted(name)} to slice by. {suggest(name, columns)}")
    if not any(plain(name) in usual for usual in USUAL_NAMES.values()):
        for source, at in holding:
            source.reserved.add(at)
    return holding[0]


def _reserve_shared_columns(runs: list[Source]) -> None:
    """In a file that holds several models, a column with a usual name cannot belong to them all."""
    by_file = defaultdict(list)
    for source in runs:
        by_file[source.table].append(source)
    for sharing in by_file.values():
        outputs = {source: {at for role in OUTPUT_ROLES for at in source.roles.get(role, [])} for source in sharing}
        everyones = set().union(*outputs.values())
        for source, own in outputs.items():
            source.reserved |= everyones - own
            source.finds_output = not own or own == everyones


def _find_labels(source: Source, truth: Source | None) -> None:
    spare = source.spare()
    has_output = any(role in source.roles for role in OUTPUT_ROLES)
    if truth and source.part == "model" and len(spare) == 1 and not has_output and source.own.label is None:
        if source.table is truth.table and spare == truth.roles.get("label"):
            raise source.table.error(f"this is the truth file, not the predictions of {quoted(source.model)}.")
        source.sole_output = spare[0]
        return
    source.take_named("label", required=False)
    if source.part == "truth" and "label" not in source.roles and len(spare) == 1:
        source.take("label", spare[0])
    if source.find("label") is None and truth and (at := truth.at("label")) is not None:
        name = truth.table.plain_names[at]
        if name and not any(name in names for names in USUAL_NAMES.values()):
            source.choose("label", source.called(name))
