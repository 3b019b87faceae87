"""A first look at the columns of few values, whose meaning no one partition can show."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.columns.cells import holding
from reportgen.inputs.roles.source import Source, Sources
from reportgen.inputs.roles.unused import review_unused, telling_values
from reportgen.inputs.table import Column, NoRows, as_text
from reportgen.large.cluster import Cluster
from reportgen.large.partitions import Layout, Partition, stacked
from reportgen.large.reading import files_of
from reportgen.results import Note
from reportgen.wording import quoted

MOST_LABELS = 50
_SPREAD = 4

Condition = tuple[Source, int, Sequence[str]]
"""A column, and the values that `where` or `ignore` seeks in it."""


def survey(
    cluster: Cluster, named: Sources, layouts: Mapping[str, Layout], partitions: Sequence[Any]
) -> tuple[list[Note], list[int]]:
    """The notes on unused columns, and a few partitions that between them have every label."""
    config, conditions = named.job.config, _conditions(named)
    work = partial(_surveyed, named, layouts, conditions)
    spellings, unused, labels = cluster.total("Looking at the columns", work, partitions)
    for (source, at, values), found in zip(conditions, spellings or (), strict=False):
        if not (held := holding(spelt := stacked(found), values)).all():
            one, other = (quoted(as_text(spelt.filter(each))[0]) for each in (held, ~held))
            raise source.table.error(
                f"{source.table.title(at)} holds both {one} and {other}, which differ only in case. List both under "
                "`where` or `ignore` or, if they mean different things, rename one."
            )
    notes = review_unused(dict(zip(named.test_set, unused or (), strict=False)), config.slices)
    numbers, firsts = list(labels), dict[str, int]()
    for number, own in labels.items():
        firsts |= {label: number for label in own if label not in firsts and len(firsts) < MOST_LABELS}
    return notes, sorted({*numbers[:: len(numbers) // _SPREAD + 1], *numbers[-1:], *firsts.values()})


def _conditions(named: Sources) -> list[Condition]:
    config = named.job.config
    found = [
        (own, own.look_up(name), values) for own in named.test_set for name, values in (config.where or {}).items()
    ]
    found += [(own, own.at("label"), config.ignore) for own in named.test_set if config.ignore]
    return [(source, at, values) for source, at, values in found if at is not None]


def _surveyed(
    named: Sources, layouts: Mapping[str, Layout], conditions: Sequence[Condition], partition: Partition
) -> tuple[Any, Any, dict[int, list[str]]]:
    spellings = None
    with suppress(NoRows):
        files = files_of(named.job, layouts, partition)
        tables = files.job.in_memory or {}
        spellings = tuple(_matching(tables[source.file].column(at), values) for source, at, values in conditions)
        sources = files.sources.test_set
        columns = [source.table.column(at) for source in sources if (at := source.at("label")) is not None][:1]
        return (
            spellings,
            tuple(map(telling_values, sources)),
            {partition.number: _labels(columns[0]) if columns else []},
        )
    return spellings, None, {}


def _labels(column: Column) -> list[str]:
    if pa.types.is_nested(column.type):
        return []
    first = pc.unique(column[:1000])  # Those show enough of a regression's.
    return as_text((first if len(first) > MOST_LABELS else pc.unique(column))[:MOST_LABELS])


def _matching(column: Column, values: Sequence[str]) -> list[Column]:
    return [
        pa.nulls(0, pa.string())
        if pa.types.is_nested(column.type)
        else pc.unique(column.filter(holding(column, values)))
    ]
