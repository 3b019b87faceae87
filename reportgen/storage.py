"""Writing files so that a crash, a full disk or a second run never leaves half of one."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from reportgen.wording import printable

_DRAFT = ".reportgen-draft-"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder and keep other runs out of it. The system frees the lock if this process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    # The file is empty, and whoever may write to the folder must be able to lock it.
    lock = FileLock(folder / ".reportgen.lock", mode=0o666)
    try:
        held = lock.acquire(timeout=1)
    except Timeout:
        logging.getLogger("reportgen").warning("Waiting for another run to finish with %s.", printable(str(folder)))
        held = lock.acquire()
    with held:
        yield


def replace_together(folder: Path, files: Mapping[str, bytes], obsolete: Iterable[Path] = ()) -> None:
    """Write every file in full before any takes its place. Hold the folder's lock."""
    drafts = {name: folder / f"{_DRAFT}{number}" for number, name in enumerate(files)}
    _remove_drafts(folder)
    try:
        for name, draft in drafts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            with draft.open("xb") as file:
                file.write(files[name])
                file.flush()
                os.fsync(file.fileno())
        for path in obsolete:
            path.unlink()
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        _remove_drafts(folder)


def _remove_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{_DRAFT}*"):
        draft.unlink()
