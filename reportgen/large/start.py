"""From a job's paths to rows on a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from reportgen.config.job import Job
from reportgen.errors import InputError
from reportgen.inputs.align import align
from reportgen.inputs.by_position import check_lengths
from reportgen.inputs.formats.columnar import Piece, parquet_pieces
from reportgen.inputs.formats.kinds import is_parquet
from reportgen.inputs.formats.paths import Input, open_input
from reportgen.inputs.roles.opening import with_common_roles
from reportgen.inputs.roles.source import SAME_ORDER, Source, Sources
from reportgen.inputs.roles.unused import telling_columns
from reportgen.large.cluster import Cluster, connected
from reportgen.large.ids import Ids
from reportgen.large.joining import matched
from reportgen.large.partitions import Layout, Partition, Stretch, cut
from reportgen.large.reading import files_of
from reportgen.large.rows import ClusterRows
from reportgen.large.scope import refusal, refuse_settings
from reportgen.large.settling import settled
from reportgen.parallel import Progress
from reportgen.tasks.scores.read import EXAMPLE_IDS
from reportgen.wording import printable


@contextmanager
def rows_on_cluster(job: Job, progress: Progress) -> Iterator[tuple[str, ClusterRows]]:
    refuse_settings(job)
    files = {path: open_input(printable(path), job.locate(path)) for path in job.input_paths}
    try:
        pieces = {path: _pieces(file) for path, file in files.items()}
        layouts = {path: Layout.of(files[path].name, own) for path, own in pieces.items()}
        named = _named(job, layouts)
        with connected(job, progress) as cluster:
            started = settled(cluster, named, layouts, *_partitions(cluster, named, layouts, pieces))
            for file in files.values():
                file.digest_with(partial(cluster.each, f"Hashing {file.name}"))
            yield started
    except Exception:
        for file in files.values():  # A change is blamed before any fault that it may have caused.
            file.check()
        raise


def _pieces(file: Input) -> list[Piece]:
    if not is_parquet(file):
        raise InputError(f"{file.name}: `cluster` reads only Parquet. Save it as that, or run without `cluster`.")
    return parquet_pieces(file.name, file.path.absolute())


def _named(job: Job, layouts: Mapping[str, Layout]) -> Sources:
    """The whole tables, with the roles that their columns' names settle. No row is read."""
    whole = {path: Stretch(own, [], 0, 0, own.rows) for path, own in layouts.items()}
    sources = files_of(job.with_config(where=None, ignore=None), layouts, Partition(0, whole)).sources
    sources = with_common_roles(replace(sources, job=job))
    with_id = [source for source in sources.test_set if "id" in source.roles]
    if job.config.rows == "position":
        if (job.config.where or job.config.ignore) and len({own.rows for own in layouts.values()}) > 1:
            raise refusal(job, "rows", "`rows: position` with tables of different lengths", "Match them by id")
        check_lengths(sources.test_set)
    elif with_id and len(with_id) < len(sources.test_set):
        align(job, sources.test_set, {})
    elif not with_id and len(layouts) > 1:
        raise job.error(
            "cluster",
            "the files have no id column, and no partition could tell whether their rows are in one order. Name the "
            f"ids with `columns: {{id: NAME}}`, or {SAME_ORDER}.",
        )
    elif not with_id and job.config.task == "scores":
        for source, at in ((run, at) for run in sources.runs for at in run.called(*EXAMPLE_IDS)):
            raise source.table.error(
                f"{source.table.title(at)} may name one example twice, which a cluster finds only in an id. Set "
                f"{source.naming(id=source.table.names[at])}."
            )
    return sources


def _partitions(
    cluster: Cluster, named: Sources, layouts: Mapping[str, Layout], pieces: Mapping[str, Sequence[Piece]]
) -> tuple[list[Any], bool]:
    """And whether their ids need no further check."""
    if len({layout.rows for layout in layouts.values()}) == 1:
        partitions = cut(layouts, pieces)
    else:
        partitions = [each for path in layouts for each in cut({path: layouts[path]}, {path: pieces[path]})]
    if named.job.config.rows == "position" or "id" not in named.test_set[0].roles:
        return partitions, False
    ids = Ids(layouts, {source.file: source.roles["id"] for source in named.test_set})
    return matched(cluster, ids, partitions, {source.file: _needed(source, named) for source in named.test_set})


def _needed(source: Source, named: Sources) -> list[int]:
    """A truth may hold every feature too. Which columns of a model's table count is not yet known."""
    if source.part == "model":
        return list(range(len(source.table.names)))
    config = named.job.config
    given = (source.look_up(name) for name in (*config.slices, *(config.where or ())))
    roles = (at for columns in source.roles.values() for at in columns)
    return sorted({*roles, *telling_columns(source), *(at for at in given if at is not None)})
