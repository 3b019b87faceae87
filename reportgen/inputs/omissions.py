"""The rows that the test set lacks, though some file has them."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.inputs.roles.source import Sources, id_codes
from reportgen.results import Note
from reportgen.wording import count, listing, when


@dataclass(frozen=True)
class Omissions:
    """Counts, so that those of partitions add up."""

    unlabelled: int = 0
    unknown_cells: int = 0
    cells: int = 0
    weightless: int = 0
    overruled: int = 0
    """Above 0 if the first file's labels overrule another's."""
    dropped: dict[str, int] = field(default_factory=dict)
    """For not being in every file, by whose rows they are."""
    labelled: int = 0
    unscored: dict[str, int] = field(default_factory=dict)
    """Of the labelled rows, by model. They are counted only for the gate and the history."""

    @property
    def coverage(self) -> dict[str, float]:
        """The share of the labelled rows that each model scored, where it may be under 1."""
        return {name: (self.labelled - missed) / self.labelled for name, missed in self.unscored.items()}

    def notes(self, trusted: str) -> list[Note]:
        """`trusted` is the name of the first file with labels."""
        overruled = f"The files disagree on some labels. Every model is scored against those of {trusted}."
        weightless = f"Left out for a weight of 0: {count(self.weightless, 'row')}."
        notes = [
            Note(code="labels_ignored", text=self._ignored()),
            Note(code="rows_dropped", text=self._dropped()),
            Note(code="labels_disagree", text=when(self.overruled, overruled)),
            Note(code="zero_weights", text=when(self.weightless, weightless)),
        ]
        return [note for note in notes if note.text]

    def _ignored(self) -> str:
        parts, cells = [count(self.unlabelled, "row")] if self.unlabelled else [], self.unknown_cells
        parts += [f"{cells:,} of the {when(parts, 'other rows’ ')}{self.cells:,} cells"] if cells else []
        scoring = when(cells, " Each label is scored where known.")
        return when(parts, f"Left out for having no label: {', and '.join(parts)}.{scoring}")

    def _dropped(self) -> str:
        by_amount: dict[int, list[str]] = {}
        for name, amount in self.dropped.items():
            by_amount.setdefault(amount, []).append(name)
        losses = "; ".join(
            f"{amount:,} from {listing(who, most=len(who))}" for amount, who in sorted(by_amount.items(), reverse=True)
        )
        text = f"Only the ids that every file has are used. Rows dropped: {losses}. Hard rows may be among them."
        return when(any(by_amount), text)


def unscored(sources: Sources) -> tuple[int, dict[str, int]]:
    """The labelled ids, and those that each model's worst run lacks. They are the truth's, or else any file's."""
    config, files = sources.job.config, sources.test_set
    if not ((config.gate or config.history) and config.rows == "common" and all("id" in file.roles for file in files)):
        return 0, {}
    codes, kinds = id_codes(files)
    has = {file: np.bincount(own, minlength=kinds) > 0 for file, own in zip(files, codes, strict=True)}
    with_labels = [file for file in files if "label" in file.roles]
    giving = [sources.truth] if sources.truth in with_labels else with_labels or files
    labelled = np.logical_or.reduce([has[file] for file in files if file in giving])
    lacking = {name: max(int((labelled & ~has[run]).sum()) for run in runs) for name, runs in sources.models.items()}
    return int(labelled.sum()), lacking
