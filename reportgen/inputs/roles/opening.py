"""Opening a job's files, and settling the roles that are the same in every task."""

import os
from dataclasses import replace
from functools import cached_property
from typing import Literal

from reportgen.config.job import Job
from reportgen.config.schema import Columns, File
from reportgen.inputs.formats.files import read_table
from reportgen.inputs.roles.source import (
    LESSER_NAMES,
    OUTPUT_ROLES,
    SAMPLING_ROLES,
    USUAL_NAMES,
    Source,
    Sources,
    column_names,
    names_output,
)
from reportgen.inputs.table import Table, plain
from reportgen.parallel import Progress
from reportgen.wording import printable, quoted


class Files:
    """A job's files, opened when they are first asked for. Each is read once, however many models share it."""

    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self.progress = job, progress
        self._tables: dict[tuple[object, ...], Table] = {}

    @cached_property
    def sources(self) -> Sources:
        """As tables, with the roles that are the same in every task."""
        job = self.job
        truth = self._open(job.config.truth, "truth") if job.config.truth else None
        models, validation = {}, {}
        for name, model in job.config.models.items():
            if len({os.path.realpath(job.locate(path)) for path in model.paths}) < len(model.paths):
                raise job.error(("models", name, "runs"), "a file is listed twice. List each run once.")
            models[name] = [self._open(model.model_copy(update={"path": path}), "model", name) for path in model.paths]
            if held_out := model.validation:
                own = {role: column for role, column in held_out.columns if column is not None}
                outputs = {role: getattr(model.columns, role) for role in ("label", *OUTPUT_ROLES)}
                inherited = {"columns": Columns(**outputs | own), "encoding": held_out.encoding or model.encoding}
                validation[name] = self._open(held_out.model_copy(update=inherited), "validation", name)
        return with_common_roles(Sources(job, truth, models, validation))

    def _open(self, file: File, part: Literal["truth", "model", "validation"], model: str | None = None) -> Source:
        job = self.job
        table = job.in_memory[file.path] if job.in_memory else self._read(file)
        source = Source(table, part, model, file.columns, job.config.columns)
        if model is None:
            return source
        scale, lower = job.setting(model, "scale"), job.setting(model, "direction") == "lower"
        by_class = job.config.classes is not None or scale == "logit"
        return replace(source, scale=scale, lower=lower, expects_class_scores=by_class)

    def _read(self, file: File) -> Table:
        config, path = self.job.config, self.job.locate(file.path)
        given = column_names(config.columns) + column_names(file.columns)
        encoding, sheet = file.encoding or config.encoding, file.sheet or config.sheet
        numbered = any(name.isdigit() for name in given)
        known = {plain(name) for name in given if not name.isdigit()}.union(*USUAL_NAMES.values()) - {""}
        key = (path, encoding, sheet, numbered)
        if key not in self._tables:
            self.progress(f"Reading {printable(file.path)}", 0, None)
            self._tables[key] = read_table(
                printable(file.path), path, encoding=encoding, sheet=sheet, known=frozenset(known), numbered=numbered
            )
            self._tables[key].share_columns(next(iter(self._tables.values())))
        return self._tables[key]


def with_common_roles(sources: Sources) -> Sources:
    """A pure function: the columns that the config names, then the ids and the labels."""
    named, config = sources.map(_with_named_roles), sources.job.config
    for name in config.slices:
        named.holding(name)
    sources = named.map(lambda source: _with_reserved_columns(source, named).with_usual("id"))
    truth = sources.truth and _with_labels(sources.truth, None)
    sources = replace(sources, truth=truth).map(lambda source: _with_labels(source, truth), truth=False)
    if not any("label" in source.roles for source in sources.test_set):
        sources = sources.map(
            lambda each: (
                each if truth and each is not truth else each.with_only("label", each.called(*LESSER_NAMES["label"]))
            )
        )
    for role in ("label", *SAMPLING_ROLES):
        name = getattr(config.columns, role)
        inheriting = [source for source in sources.test_set if getattr(source.own, role) is None]
        if name and inheriting and all(source.look_up(name) is None for source in sources.test_set):
            inheriting[0].require(name, role)
    return sources


def _with_named_roles(source: Source) -> Source:
    held_out = source.part == "validation"
    source = source.with_named("id", required=not held_out)
    for role in SAMPLING_ROLES:
        source = source.with_named(role, required=held_out and role == "weight")
    for role in () if source.part == "truth" else OUTPUT_ROLES:
        source = source.with_named(role, required=not names_output(source.own))
    return source


def _outputs(source: Source) -> set[int]:
    return {at for role in OUTPUT_ROLES for at in source.roles.get(role, ())}


def _with_reserved_columns(source: Source, sources: Sources) -> Source:
    """Slices take no role. In a file of several models, a column with a usual name cannot belong to them all."""
    if source.part == "validation":
        return source
    usual = {name for names in USUAL_NAMES.values() for name in names}
    slices = {source.look_up(name) for name in sources.job.config.slices if plain(name) not in usual}
    sharing = [run for run in sources.runs if run.table is source.table and source.part == "model"]
    own = _outputs(source)
    others = set().union(*map(_outputs, sharing)) - own
    reserved = frozenset(at for at in (*slices, *others) if at is not None)
    return replace(source, reserved=reserved, finds_output=not (own and others))


def _with_labels(source: Source, truth: Source | None) -> Source:
    spare = source.spare()
    if truth and source.part == "model" and len(spare) == 1 and not _outputs(source) and source.own.label is None:
        if source.table is truth.table and spare[0] == truth.at("label"):
            raise source.table.error(f"this is the truth file, not the predictions of {quoted(source.model)}.")
        return replace(source, sole_output=spare[0])
    source = source.with_named("label", required=False)
    if source.part == "truth" and len(spare) == 1:
        return source.with_only("label", spare)
    name = "" if truth is None or (at := truth.at("label")) is None else truth.table.plain_names[at]
    unusual = name and not any(name in names for names in USUAL_NAMES.values())
    return source.with_usual("label", *(source.called(name) if unusual else []))
