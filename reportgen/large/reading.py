"""A partition as a small test set, read and checked by the code that reads small files."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from reportgen.arrays import Ints, pick
from reportgen.config.job import Job
from reportgen.inputs.columns.ids import read_key
from reportgen.inputs.columns.slices import Slicer
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.roles.opening import Files
from reportgen.inputs.roles.selection import some_rows
from reportgen.inputs.roles.source import Sources
from reportgen.large.partitions import Layout, Partition
from reportgen.parallel import unwatched
from reportgen.stats.sample import Sample


def files_of(job: Job, layouts: Mapping[str, Layout], partition: Partition) -> Files:
    tables = {path: layouts[path].table(block) for path, block in partition.blocks.items()}
    return Files(replace(job, in_memory=tables), unwatched)


@dataclass(frozen=True, eq=False)
class Reading:
    """What has been settled for the whole test set, so that no partition decides it differently."""

    job: Job
    layouts: Mapping[str, Layout]
    read: Callable[[Sources], Dataset]
    slicers: Mapping[str, Slicer] = field(default_factory=dict)
    checked: bool = False

    def dataset(self, partition: Partition, sliced: Collection[str] = ()) -> Dataset:
        """`sliced` are the columns whose slices are wanted. Its positions are those in the whole first table."""
        config, sources = self.job.config, files_of(self.job, self.layouts, partition).sources
        if self.checked:  # The other tables' labels are known to agree.
            copies = [source for source in sources.test_set if "label" in source.roles][1:]
            sources = sources.map(lambda source: source.setting_aside("label") if source in copies else source)
        dataset = self.read(replace(sources, given_slicers={name: self.slicers[name] for name in sliced}))
        first, ids = sources.test_set[0], dataset.ids
        if ids is None and "id" in first.roles and (config.history or config.show_ids):
            whole, kept = (*first.longer, first.table)[0], dataset.positions
            ids = read_key(whole if kept is None else some_rows(whole, kept), first.roles["id"])
        positions = partition.blocks[first.file].positions(dataset.positions)
        return replace(dataset, ids=ids, positions=positions, from_files=True)


def rows_of(dataset: Dataset, rows: Ints | None) -> Dataset:
    if rows is None:
        return dataset
    weights = dataset.sample.weights
    return replace(
        dataset,
        truth=dataset.truth[rows],
        models={name: [run.take(rows) for run in runs] for name, runs in dataset.models.items()},
        sample=Sample(len(rows), None if weights is None else weights[rows]),
        ids=None if dataset.ids is None else dataset.ids.take(rows),
        slices={name: own.take(rows) for name, own in dataset.slices.items()},
        positions=rows if dataset.positions is None else pick(dataset.positions, rows),
    )
