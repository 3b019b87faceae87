"""The history folder: a record for each run, marks for pinned runs, and per-row data for a few."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.nightly.record import FORMAT, Damaged, NewerFormat, Run, parse, seal, unseal
from reportgen.storage import replace_together
from reportgen.wording import printable

_NAME = re.compile(r"run-(\d{6})\.(json|pinned|rows\.npz)")

Influences = dict[tuple[str, str], Floats]
"""By model and metric."""


def file_name(number: int, kind: str = "json") -> str:
    return f"run-{number:06}.{kind}"


class History:
    """Every record is verified when the folder is read, and parsed only when it is asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: set[int] = set()
        self.damaged_rows: set[int] = set()
        self._bodies: dict[int, bytes] = {}
        self._runs: dict[int, Run] = {}
        self._rows: dict[int, bytes] = {}
        self._files: dict[str, set[int]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take in what other runs have added since."""
        try:
            names = [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        except OSError as error:
            raise InputError(
                f"{printable(str(self.folder))}: the history cannot be read ({error.strerror}). Check `history`."
            ) from None
        self._files = {"json": set(), "pinned": set(), "rows.npz": set()}
        for match in filter(None, map(_NAME.fullmatch, names)):
            self._files[match[2]].add(int(match[1]))
        for number in self._files["json"] - self._bodies.keys() - self.damaged:
            path = self.folder / file_name(number)
            try:
                self._bodies[number] = unseal(path.read_bytes())
            except PermissionError:
                raise InputError(f"{printable(str(path))}: you may not read this record. Ask for access.") from None
            except (Damaged, OSError):
                self.damaged.add(number)
            except NewerFormat as newer:
                raise InputError(
                    f"{printable(str(path))}: this record is in format {newer}, and this release reads up to format "
                    f"{FORMAT}. Upgrade reportgen."
                ) from None

    @property
    def latest(self) -> int:
        """The newest run's number, or 0. Per-row data with no record is what a killed run leaves, and is no run."""
        return max(self._files["json"] | self._files["pinned"], default=0)

    @property
    def unreadable(self) -> set[int]:
        """The runs since the pin whose records are damaged or gone."""
        return {number for number in range(self.pinned, self.latest + 1) if number not in self._bodies} | self.damaged

    @property
    def pinned(self) -> int:
        # Each record repeats the pin, so losing the mark cannot move it back.
        newest = next(self.newest_first(), None)
        return max(1, *self._files["pinned"], newest.pinned if newest else 1)

    def run(self, number: int) -> Run | None:
        if number in self._bodies and number not in self._runs and number not in self.damaged:
            try:
                self._runs[number] = parse(self._bodies[number])
            except Damaged:
                self.damaged.add(number)
        return self._runs.get(number)

    def newest_first(self, since: int = 0) -> Iterator[Run]:
        return filter(None, (self.run(number) for number in sorted(self._bodies, reverse=True) if number >= since))

    def influence(self, run: Run, model: str, key: str) -> Floats | None:
        """None if it was never saved. Raises Damaged if it was, and is gone or unreadable."""
        if key not in run.paired or run.precision[model][key].variance is None:
            return None
        if run.number not in self._rows:
            try:
                self._rows[run.number] = (self.folder / file_name(run.number, "rows.npz")).read_bytes()
            except OSError:
                self._rows[run.number] = b""
            if hashlib.sha256(self._rows[run.number]).hexdigest() != run.rows_sha256:
                self.damaged_rows.add(run.number)
        if run.number in self.damaged_rows:
            raise Damaged
        with np.load(io.BytesIO(self._rows[run.number]), allow_pickle=False) as saved:
            influence: Floats = saved[_member(run, model, key)]
        return influence

    def add(self, run: Run, influences: Influences) -> None:
        """Hold the folder's lock. The rows go first, so that no record is ever without them."""
        file = io.BytesIO()
        members: dict[str, Any] = {_member(run, *key): each for key, each in influences.items()}
        np.savez(file, **members)
        rows = file.getvalue()
        record = seal(run.model_copy(update={"rows_sha256": hashlib.sha256(rows).hexdigest()}))
        replace_together(self.folder, {file_name(run.number, "rows.npz"): rows, file_name(run.number): record})
        self.refresh()

    def pin(self, number: int) -> None:
        replace_together(self.folder, {file_name(number, "pinned"): b""})
        for earlier in self._files["pinned"] - {number}:
            (self.folder / file_name(earlier, "pinned")).unlink()
        self.refresh()

    def keep_rows_of(self, numbers: Iterable[int]) -> None:
        for number in self._files["rows.npz"] - set(numbers) - self.unreadable - self.damaged_rows:
            (self.folder / file_name(number, "rows.npz")).unlink()


def _member(run: Run, model: str, key: str) -> str:
    return f"{list(run.results.models).index(model)}-{key}"
