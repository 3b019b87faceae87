"""Opening a job's files, and settling the roles that are the same in every task."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from reportgen.config.job import Job
from reportgen.config.schema import Columns, File
from reportgen.errors import InputError
from reportgen.inputs.columns.cells import unwrapped
from reportgen.inputs.formats.files import read_table
from reportgen.inputs.formats.paths import last_opened, note_opened
from reportgen.inputs.roles.long_tables import LongTable, SharedTables
from reportgen.inputs.roles.selection import with_labelled_rows, with_rows_where
from reportgen.inputs.roles.source import (
    EVERY_USUAL_NAME,
    LESSER_NAMES,
    OUTPUT_ROLES,
    PART_ROLES,
    ROW_ROLES,
    Part,
    Source,
    Sources,
    column_names,
)
from reportgen.inputs.roles.splitting import Splitter
from reportgen.inputs.roles.unused import refuse_training_rows, refuse_unused_weights, weight_columns
from reportgen.inputs.table import Table, plain
from reportgen.parallel import Progress
from reportgen.wording import printable, quoted


class Files:
    """A job's files, opened when they are first asked for. Each is read once, however many models share it."""

    def __init__(self, job: Job, progress: Progress, shared: SharedTables | None = None) -> None:
        self.job, self.progress, self.shared = job, progress, shared or SharedTables()
        self.splitter = Splitter(job, self.shared)
        self._tables: dict[tuple[object, ...], Table] = {}

    @cached_property
    def sources(self) -> Sources:
        """As tables, with the roles that are the same in every task, and the rows that count."""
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
        sources = self.splitter.following(with_common_roles(Sources(job, truth, models, validation)))
        refuse_unused_weights(sources)
        sources = with_rows_where(sources)
        # A multilabel task has yet to say which columns are labels.
        return sources if job.config.task == "multilabel" else with_labelled_rows(sources)

    @contextmanager
    def blaming_training_rows(self) -> Iterator[None]:
        """They often lack a score or repeat an id, and an error about that would not lead to `where`."""
        try:
            yield
        except InputError:
            for source in self.sources.test_set if "sources" in vars(self) else ():
                refuse_training_rows(source)
            raise

    def _open(self, file: File, part: Part, model: str | None = None) -> Source:
        job, source = self.job, self.splitter.own_rows(self.whole(file, model, part))
        if model is None:
            return source
        scale, lower = job.setting(model, "scale"), job.setting(model, "direction") == "lower"
        by_class = job.config.classes is not None or scale == "logit"
        own = job.config.models[model]
        alone = len(job.config.models) == 1 and not (own.scale or own.direction or column_names(own.columns))
        return replace(source, scale=scale, lower=lower, expects_class_scores=by_class, alone=alone)

    def whole(self, file: File, model: str | None, part: Part | None = None) -> Source:
        """All of a file's rows, with no roles but those that say whose each is."""
        config, part = self.job.config, part or ("truth" if model is None else "model")
        source = Source(self.read(file), part, model, file.columns, config.columns, file=file.path)
        for role in PART_ROLES if model else ["dataset"]:
            source = source.with_named(role, required=False)
        return replace(source, ignore=config.ignore or ())

    def _plain(self, table: Table) -> Table:
        """A list of one value is that value, except where lists have an entry for each label."""
        fetch = table.fetch
        return table if self.job.config.task == "multilabel" else replace(table, fetch=lambda at: unwrapped(fetch(at)))

    def read(self, file: File) -> Table:
        job, config, path = self.job, self.job.config, self.job.locate(file.path)
        given = column_names(config.columns) + column_names(file.columns)
        encoding, sheet = file.encoding or config.encoding, file.sheet or config.sheet
        numbered = any(name.isdigit() for name in given)
        key = (file.path if job.in_memory else path, encoding, sheet, numbered)

        def read() -> Table:
            if job.in_memory:
                return self._plain(job.in_memory[file.path])
            names = {plain(name) for name in (*given, *self.shared.columns) if not name.isdigit()}
            known = (EVERY_USUAL_NAME | names) - {""}
            self.progress(f"Reading {printable(file.path)}", 0, None)
            return self._plain(
                read_table(printable(file.path), path, encoding=encoding, sheet=sheet, known=known, numbered=numbered)
            )

        if key in self._tables:
            return self._tables[key]
        if file.path in self.shared.paths:
            long = self.shared.get(key, lambda: LongTable(read(), None if job.in_memory else last_opened(path)))
            if long.opened:
                note_opened(long.opened)
            table = long.whole()
            self.splitter.long[table] = long
        else:
            table = read()
            table.share_columns(next(iter(self._tables.values()), table))
        self._tables[key] = table
        return table


def with_common_roles(sources: Sources) -> Sources:
    """A pure function: the columns that the config names, then the ids and the labels."""
    named, config = sources.map(_with_named_roles), sources.job.config
    for name in config.slices:
        named.holding(name)
    sources = named.map(lambda source: _with_reserved_columns(source, named).with_usual("id"))
    if config.task != "scores":  # There, a column such as `target` is no label.
        sources = _with_all_labels(sources)
    for role in ("label", *ROW_ROLES):
        inheriting = [source for source in sources.test_set if getattr(source.own, role) is None]
        for name in column_names(config.columns, role):
            if inheriting and all(source.look_up(name) is None for source in sources.test_set):
                inheriting[0].require(name, role)
    return sources


def _with_all_labels(sources: Sources) -> Sources:
    truth = sources.truth and _with_labels(sources.truth, None)
    sources = replace(sources, truth=truth).map(lambda source: _with_labels(source, truth), truth=False)
    if any("label" in source.roles for source in sources.test_set):
        return sources
    return sources.map(
        lambda each: (
            each if truth and each is not truth else each.with_only("label", each.called(*LESSER_NAMES["label"]))
        )
    )


def _with_named_roles(source: Source) -> Source:
    held_out = source.part == "validation"
    source = source.with_named("id", required=not held_out)
    for role in ROW_ROLES:
        source = source.with_named(role, required=held_out and role == "weight")
    for role in () if source.part == "truth" else OUTPUT_ROLES:
        source = source.with_named(role, required=not column_names(source.own, *OUTPUT_ROLES))
    return source


def _outputs(source: Source) -> set[int]:
    return {at for role in OUTPUT_ROLES for at in source.roles.get(role, ())}


def _with_reserved_columns(source: Source, sources: Sources) -> Source:
    """What slices or picks rows takes no role. In a file of several models, no usual name can belong to them all."""
    config = sources.job.config
    aside = weight_columns(source) if any(each.setting("weight") for each in [source, *sources.test_set]) else []
    if source.part == "validation":
        return replace(source, reserved=frozenset(aside))
    given = [*config.slices, *(config.where or ())]
    slices = {source.look_up(name) for name in given if plain(name) not in EVERY_USUAL_NAME}
    sharing = [run for run in sources.runs if run.table is source.table and source.part == "model"]
    own = _outputs(source)
    others = set().union(*map(_outputs, sharing)) - own
    reserved = frozenset(at for at in (*slices, *others, *aside) if at is not None)
    return replace(source, reserved=reserved, finds_output=not (own and others))


def _with_labels(source: Source, truth: Source | None) -> Source:
    spare = source.spare()
    if truth and source.part == "model" and len(spare) == 1 and not _outputs(source) and source.own.label is None:
        if source.table is truth.table and spare[0] == truth.at("label"):
            raise source.table.error(f"this is the truth file, not the predictions of {quoted(source.model)}.")
        return replace(source, sole_output=spare[0])
    named = source.look_up(source.shared.label) if truth and source.shared.label and not source.own.label else None
    if named in _outputs(source) and source.part == "model":
        return source  # The output is named after what it predicts.
    if named in source.roles.get("prediction", ()):
        source = source.with_role("prediction")  # A validation file needs that column for its labels.
    source = source.with_named("label", required=False)
    if source.part == "truth" and len(spare) == 1:
        return source.with_only("label", spare)
    name = "" if truth is None or (at := truth.at("label")) is None else truth.table.plain_names[at]
    unusual = name and name not in EVERY_USUAL_NAME
    return source.with_usual("label", *(source.called(name) if unusual else []))
