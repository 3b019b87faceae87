"""All the files of a job."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from reportgen.config.job import Job
from reportgen.inputs.roles.source import (
    Source,
)
from reportgen.results import InputFile


@dataclass(eq=False)
class Sources:
    job: Job
    truth: Source | None
    models: dict[str, list[Source]]
    """One source for each run."""
    validation: dict[str, Source]
    slices: dict[str, tuple[Source, int]] = field(default_factory=dict)

    @property
    def runs(self) -> list[Source]:
        return [source for runs in self.models.values() for source in runs]

    @property
    def test_set(self) -> list[Source]:
        return [self.truth, *self.runs] if self.truth else self.runs

    @property
    def labelled(self) -> list[Source]:
        """The files that hold labels. The first is the one that the others must agree with."""
        holding = [source for source in self.test_set if "label" in source.roles]
        if self.truth and self.truth not in holding:
            hint = ", and the `id` if it has another name. Or set `task: multilabel` if each column is a label"
            raise self.truth.lacks("the labels", "label", hint)
        if not holding:
            raise self.runs[0].lacks("the labels", "label", ", or give a file of labels as `truth`")
        return holding

    def read_truths(self, read: Callable[[Source], NDArray[Any]]) -> dict[Source, NDArray[Any]]:
        """Each file's labels. Those that are written just as the first file's are not read again."""
        first, *others = self.labelled
        truth, column = read(first), first.table.column(first.roles["label"][0])
        copies = {source: source.table.column(source.roles["label"][0]).equals(column) for source in others}
        return {first: truth} | {source: truth if copy else read(source) for source, copy in copies.items()}

    def describe(self) -> list[InputFile]:
        return [
            InputFile(
                path=source.table.name,
                role=source.part,
                model=source.model,
                rows=source.table.rows,
                columns=source.describe_roles(),
                settings=source.as_settings(),
                unused=[source.table.names[at] for at in source.spare() if source.table.names[at]],
            )
            for source in [*self.test_set, *self.validation.values()]
        ]
