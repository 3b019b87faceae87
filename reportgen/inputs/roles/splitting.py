"""One test set's rows of each model, out of files that hold more."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Ints
from reportgen.config.job import Job
from reportgen.errors import suggest
from reportgen.inputs.roles.long_tables import LongTable, Parts, SharedTables, parts_by_id
from reportgen.inputs.roles.selection import some_rows
from reportgen.inputs.roles.source import Source, Sources, id_codes
from reportgen.inputs.table import Table
from reportgen.wording import printable, quoted


class Splitter:
    def __init__(self, job: Job, shared: SharedTables) -> None:
        self.job, self.shared = job, shared
        self.long: dict[Table, LongTable] = {}
        self._tables: dict[object, Table] = {}
        """The parts that have been made. Models that share a file's rows must share their table."""
        self._wholes: dict[Table, Table] = {}

    def parts(self, source: Source, columns: tuple[int, ...]) -> Parts:
        if source.table not in self.long:
            self.long[source.table] = LongTable(source.table)
        return self.long[source.table].parts(columns)

    def own_rows(self, source: Source) -> Source:
        """In a long table, those of this model and this test set."""
        wanted = {"model": source.model, "dataset": self.job.dataset}
        own = {source.roles[role][0]: name for role, name in wanted.items() if name and role in source.roles}
        if not own:
            return source
        table, parts = source.table, self.parts(source, tuple(own))
        said = " and ".join(f"{table.names[at] or f'column {at + 1}'} is {quoted(name)}" for at, name in own.items())
        if (rows := parts.get(tuple(own.values()))) is None:
            advice = suggest(next(iter(own.values())), (key[0] for key in parts)) if len(own) == 1 else "Add them."
            raise table.error(f"there is no row where {said}. {advice}")
        if (key := (table, *own.items())) not in self._tables:
            part = some_rows(self.long[table].whole(), rows)
            self._tables[key] = replace(part, name=f"{table.name} (where {printable(said)})")
            self._wholes[self._tables[key]] = table
        return replace(source, table=self._tables[key], places=rows)

    def following(self, sources: Sources) -> Sources:
        """A file of all the test sets that does not say which a row is of keeps the rows that another file does."""
        leader = next((source for source in sources.test_set if "dataset" in source.roles), None)
        if leader is None or self.job.dataset is None:
            return sources
        name = (self.job.dataset,)

        def follow(source: Source) -> Source:
            if "dataset" in source.roles or source.part == "validation" or source.file not in self.shared.paths:
                return source
            model = source.model if "model" in source.roles else None
            key = (
                source.file,
                model,
                source.roles.get("id"),
                leader.file,
                leader.roles.get("id"),
                self.job.config.rows,
            )
            if (rows := self.shared.get(key, lambda: self._parts_like(leader, source)).get(name)) is None:
                return source
            if not len(rows):
                raise source.table.error(f"it has none of the ids of {leader.table.name}. Add their rows.")
            places = rows if source.places is None else source.places[rows]
            if (made := (source.table, name)) not in self._tables:
                whole = self._wholes.get(source.table, source.table)
                self._tables[made] = replace(some_rows(whole, places), name=source.table.name)
            return replace(source, table=self._tables[made], places=places)

        return sources.map(follow)

    def _parts_like(self, leader: Source, source: Source) -> Parts:
        """By id, or else by position. There are none if the file is as long as one test set."""
        whole = replace(leader, table=self._wholes[leader.table])
        parts = self.parts(whole, leader.roles["dataset"])
        if self.job.config.rows != "position" and "id" in leader.roles and "id" in source.roles:
            (ids, others), kinds = id_codes([whole, source])
            return parts_by_id(parts, ids, others, kinds)
        own: Ints = np.arange(whole.table.rows)
        if "model" in leader.roles:
            own = self.parts(whole, leader.roles["model"])[str(leader.model),]
        if len(own) != source.table.rows:
            return {}
        return {key: np.intersect1d(own, rows, True, return_indices=True)[1] for key, rows in parts.items()}
