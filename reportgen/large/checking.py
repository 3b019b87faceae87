"""The pass in which every row is checked."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.omissions import Omissions
from reportgen.inputs.table import Column, NoRows
from reportgen.large.cluster import Cluster
from reportgen.large.partitions import Block, Partition, Picked, stacked
from reportgen.large.reading import Reading
from reportgen.large.subsets import class_sums


@dataclass(frozen=True)
class Checked:
    omissions: Omissions
    partitions: list[Any]
    """Those that have rows."""
    sums: Floats
    scales: dict[str, str]


def check(cluster: Cluster, reading: Reading, partitions: list[Any], sound: Partition, expected: Dataset) -> Checked:
    """`sound` has one row that is known to count, and `expected` shows what each model gives."""
    omissions, found = cluster.total("Checking the rows", partial(_checked, reading, sound), partitions)
    scales = {}
    for name, (output,) in expected.models.items():
        forms = {own[name] for *_, own in found}
        if {form[:2] for form in forms} != {output.form[:2]}:
            raise reading.job.error(
                ("models", name),
                "some partitions look like scores and others like predictions. Name the column with "
                "`columns: {score: NAME}` or `columns: {prediction: NAME}`.",
            )
        # Scores are probabilities only if all of them are.
        scales[name] = min((form[2].kind for form in forms), key=["logit", "raw", "probability"].index)
    kept = [partitions[number] for number, *_ in found]
    return Checked(Omissions(**omissions), kept, np.sum([sums for _, sums, _ in found], axis=0), scales)


def _checked(reading: Reading, sound: Partition, partition: Partition) -> tuple[dict[str, Any], list[Any]]:
    try:
        dataset = reading.dataset(partition)
    except NoRows:
        # That is a fault only in a whole file. With a sound row added, the other faults and the omissions still show.
        blocks = {path: _followed_by(block, sound.blocks[path]) for path, block in partition.blocks.items()}
        omissions = asdict(reading.dataset(Partition(0, blocks)).omissions)
        return omissions | {"labelled": max(omissions["labelled"] - 1, 0)}, []
    outputs = {name: run.form for name, (run,) in dataset.models.items()}
    return asdict(dataset.omissions), [(partition.number, class_sums(dataset), outputs)]


def _followed_by(block: Block, other: Block) -> Picked:
    def column(at: int) -> Column:
        return stacked([block.column(at), other.column(at)])

    return Picked(column, np.append(block.positions(), other.positions()))
