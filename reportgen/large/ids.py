"""The ids of a partition, and what they show about how the tables line up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.inputs.columns.cells import holding
from reportgen.inputs.columns.ids import comparable, first_repeat, read_key
from reportgen.inputs.roles.selection import some_rows
from reportgen.inputs.table import Column, is_text
from reportgen.large.partitions import Block, Layout, Partition, stacked


@dataclass(frozen=True, eq=False)
class Ids:
    layouts: Mapping[str, Layout]
    columns: Mapping[str, Sequence[int]]
    """Each table's id columns."""
    as_text: bool = False
    """Some ids are text, so 7 must go where "7" does."""

    def of(self, path: str, block: Block) -> Column:
        """Null where one is blank, which is a fault only in a row that counts."""
        table, columns = self.layouts[path].table(block), self.columns[path]
        try:
            ids = read_key(table, columns)
        except InputError:
            plain = [own for own in map(table.column, columns) if not pa.types.is_nested(own.type)]
            blank = np.any([holding(own, [""]) for own in plain] or [np.zeros(table.rows, bool)], axis=0)
            known = (
                pa.nulls(1, pa.int64()) if blank.all() else read_key(some_rows(table, np.flatnonzero(~blank)), columns)
            )
            ids = stacked([known.take(pa.array(np.cumsum(~blank) - 1, mask=blank))])
        return ids.cast(pa.large_string()) if self.as_text else ids

    def survey(self, partition: Partition) -> tuple[bool, bool, bool, list[Any]]:
        """Whether they are text, alike in every table, and free of blanks and repeats; and the least and greatest."""
        first, *others = comparable([self.of(*each) for each in partition.blocks.items()])
        sound = not first.null_count and (len(first) < 2 or first_repeat(first) is None)
        return (
            is_text(first),
            all(map(first.equals, others)),
            sound,
            [end.as_py() for end in pc.min_max(first).values()],
        )
