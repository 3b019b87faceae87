"""The test set as aligned arrays."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints, pick, renumbered, split_rows
from reportgen.inputs.columns.slices import Slicing
from reportgen.inputs.omissions import Omissions
from reportgen.inputs.roles.source import Source
from reportgen.inputs.table import Column
from reportgen.kernels.scale import Scale
from reportgen.parallel import once
from reportgen.results import Data, InputFile, Note
from reportgen.stats.sample import Sample
from reportgen.wording import printable

UNKNOWN = -1
"""In a multilabel truth, a cell that `ignore` leaves out. A truth with any is of int8, and otherwise of booleans."""


@dataclass(frozen=True, eq=False)
class Output:
    """What one run of a model gave for each row."""

    scores: Floats | None = None
    """Oriented, so that higher means positive. One column a class where there are several."""
    predictions: NDArray[Any] | None = None
    scale: Scale = field(default_factory=Scale)

    @property
    def form(self) -> tuple[bool, bool, Scale]:
        return self.scores is None, self.predictions is None, self.scale

    def take(self, rows: Ints | None) -> "Output":
        scores = None if self.scores is None else pick(self.scores, rows)
        return Output(scores, None if self.predictions is None else pick(self.predictions, rows), self.scale)


@dataclass(frozen=True, eq=False)
class Dataset:
    """For segmentation, a row is an image: its truth is a checksum of its mask, and its score its map's maximum."""

    truth: NDArray[Any]
    """All zeros in a task that has none."""
    models: dict[str, list[Output]]
    """Each model's runs."""
    sample: Sample
    matching: str
    """How the rows were matched, as a sentence."""
    inputs: list[InputFile]
    ids: Column | None = None
    folds: Ints | None = None
    """None where the rows are pooled. Each repeat's folds have codes of their own."""
    repeat: Ints | None = None
    """In repeated cross-validation, a case has a row in each repeat."""
    notes: list[Note] = field(default_factory=list)
    slices: dict[str, Slicing] = field(default_factory=dict)
    omissions: Omissions = field(default_factory=Omissions)
    positions: Ints | None = None
    """Each row's place in the first file, where some were left out."""
    from_files: bool = True
    amounts: Floats | None = None
    """What each row is worth. It is 0 in the negatives."""
    group_values: Column | None = None
    """Each group's value, in the order of its code."""

    @property
    def cells(self) -> int:
        """How many scores and predictions it holds."""
        outputs = (each for runs in self.models.values() for run in runs for each in (run.scores, run.predictions))
        return sum(each.size for each in outputs if each is not None)

    def row_id(self, row: int) -> str | None:
        return None if self.ids is None else printable(str(self.ids[row].as_py()))[:200]

    def row_number(self, row: int) -> int:
        """Files count from 1, and Python from 0."""
        return (row if self.positions is None else int(self.positions[row])) + self.from_files

    def sample_of(self, rows: Ints | None) -> Sample:
        return self.sample if rows is None else self.sample.take(rows)

    @once
    def repeats(self) -> int:
        return 1 if self.repeat is None else int(self.repeat.max()) + 1

    def each_once(self, rows: Ints | None = None) -> Ints | None:
        """Of some rows or all, those of the first repeat."""
        if self.repeat is None:
            return rows
        own = pick(self.repeat, rows)
        first = np.flatnonzero(own == own.min())
        return first if rows is None else rows[first]

    def count_once(self, rows: Ints | None = None) -> int:
        distinct = self.each_once(rows)
        return self.sample.all_rows if distinct is None else len(distinct)

    def distinct(self) -> tuple[NDArray[Any], Sample]:
        """The truth and the sample, with each case once."""
        rows = self.each_once()
        return pick(self.truth, rows), self.sample_of(rows)

    def fold_rows(self, rows: Ints | None) -> list[Ints]:
        """Some rows or all, by fold. There are none if the rows must be pooled."""
        if self.folds is None:
            return []
        count = int(self.folds.max()) + 1
        if rows is not None and not can_score_each(self.folds[rows], count, self.truth[rows]):
            return []
        return [part if rows is None else rows[part] for part in split_rows(pick(self.folds, rows), count)]

    def in_id_order(self, rows: Ints | None) -> Ints | None:
        if self.ids is None:
            return rows
        ids = self.ids if rows is None else self.ids.take(rows)
        order: Ints = pc.sort_indices(ids.cast(pa.large_string())).to_numpy().astype(np.int64)
        return order if rows is None else rows[order]

    def comparable_by(self, with_scores: list[str], without: str) -> list[str]:
        """The metrics to test in pairs: those for scores if any model has them, and one for any that has none."""
        scored = [runs[0].scores is not None for runs in self.models.values()]
        keys = [*with_scores, without] if any(scored) else [without, *with_scores]
        return list(dict.fromkeys(with_scores if all(scored) else keys))

    def predict_alike(self, one: str, other: str) -> bool:
        a, b = self.models[one][0], self.models[other][0]
        pairs = ((a.predictions, b.predictions), (a.scores, b.scores))
        return not self.sample.whole(lambda: sum(not np.array_equal(np.asarray(x), np.asarray(y)) for x, y in pairs))

    def unit_name(self, which: str) -> str:
        rows = "rows" if self.sample.weights is None else "effective rows"
        return f"{rows if self.sample.groups is None else 'groups'} {which}".strip()

    def summary(self, **particulars: Any) -> Data:
        return Data(
            rows=self.count_once(),
            weighted=self.sample.weights is not None,
            groups=None if self.sample.groups is None else self.sample.units,
            folds=None if self.folds is None else int(self.folds.max()) + 1,
            repeats=None if self.repeat is None else self.repeats,
            **particulars,
        )


def can_score_each(folds: Ints, count: int, truth: NDArray[Any]) -> bool:
    """Whether every fold has two rows or more and, where the truth is of classes, every class."""
    smallest = np.bincount(folds, minlength=count).min()

    def all_hold(column: NDArray[Any]) -> bool:
        known = column != UNKNOWN if column.dtype == np.int8 else slice(None)
        classes = renumbered(column[known].astype(np.intp))
        kinds = int(classes.max(initial=-1)) + 1
        return bool(smallest >= kinds and np.bincount(folds[known] * kinds + classes, minlength=count * kinds).all())

    return bool(smallest >= 2) and (truth.dtype.kind == "f" or all(map(all_hold, truth.reshape(len(truth), -1).T)))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A model's validation rows."""

    source: Source
    truth: NDArray[Any]
    output: Output
    weights: Floats | None
