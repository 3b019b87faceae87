"""The files behind a path: finding them, hashing them, and noticing when they change."""

import hashlib
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.errors import InputError
from reportgen.parallel import once
from reportgen.wording import naturally, printable, when

Stamp = tuple[int, ...] | None


@dataclass(frozen=True, eq=False)
class Input:
    """A file or folder as it was when it was opened. It is never mapped, since cutting a mapped file is a crash."""

    name: str
    """The path as configured."""
    origin: Path
    path: Path
    """Where to read: the origin, or a temporary copy of what it held."""
    stamps: dict[Path, Stamp]
    """Of each of its files. A pipe has none."""

    def check(self, part: Path | None = None) -> None:
        """Refuse it if it has changed, or if one file in it has."""
        same = _stamp(part) == self.stamps[part] if part else not self.stamps or _stamps(self.origin) == self.stamps
        if not same:
            raise InputError(f"{self.name}: it changed during the run. Run again once it is completely written.")

    @contextmanager
    def reading(self, part: Path | None = None) -> Iterator[None]:
        """A change is blamed before any fault that was found, since it may be the cause."""
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.name}: it cannot be read ({error.strerror}). Check its permissions.") from None
        finally:
            self.check(part)

    def holding(self, chunks: Iterable[bytes]) -> "Input":
        """The same input with other content, in a temporary file that lasts as long as the result does."""
        with scratch_space(self.name):
            handle, path = tempfile.mkstemp(prefix="reportgen-")
            copy = replace(self, path=Path(path))
            weakref.finalize(copy, copy.path.unlink, missing_ok=True)
            with os.fdopen(handle, "wb") as file:
                file.writelines(chunks)
        return copy

    def digest(self) -> str:
        with self.reading():
            return self._digest

    @once
    def _digest(self) -> str:
        """Many test sets may share a file."""
        return fingerprint(self.path)


@contextmanager
def scratch_space(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{name}: reading it needs a temporary file, which cannot be written ({error.strerror}). "
            "Set TMPDIR to a folder with room."
        ) from None


class _Opened(threading.local):
    """A run opens its inputs on one thread, and lets their tables go before it asks for their digests."""

    def __init__(self) -> None:
        self.inputs: dict[Path, Input] = {}


_opened = _Opened()


def open_input(name: str, path: Path) -> Input:
    try:
        if path.is_fifo():  # It can be read only once, and only in order.
            with path.open("rb") as pipe:
                found = Input(name, path, path, {}).holding(iter(lambda: pipe.read(1 << 20), b""))
        elif path.is_file() or path.is_dir():
            found = Input(name, path, path, _stamps(path))
        else:
            elsewhere = when(Path(name) != path, f" ({printable(str(path))}, since paths are relative to the config)")
            raise InputError(f"{name}: there is no such file{elsewhere}. Check the path.")
    except OSError as error:
        raise InputError(f"{name}: it cannot be opened ({error.strerror}). Check the path.") from None
    note_opened(found)
    return found


def note_opened(file: Input) -> None:
    _opened.inputs[file.origin] = file


def last_opened(path: Path) -> Input:
    return _opened.inputs[path]


def as_opened(paths: Iterable[Path]) -> list[Input]:
    """The inputs as this thread last opened them. They are then forgotten."""
    found = [_opened.inputs.get(path) or open_input(printable(str(path)), path) for path in paths]
    _opened.inputs.clear()
    return found


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    # A copy can keep the size and the time of writing, but not the time of the last change.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamps(path: Path) -> dict[Path, Stamp]:
    return {part: _stamp(part) for part in (parts_of(path) if path.is_dir() else [path])}


def fingerprint(path: Path) -> str:
    """A file's SHA-256. A folder's is that of a list of its files' digests and names, as sha256sum prints it."""
    if path.is_dir():
        lines = (
            f"{fingerprint(part)}  {part.relative_to(path).as_posix()}\n" for part in parts_of(path) if part.is_file()
        )
        return hashlib.sha256("".join(lines).encode(errors="replace")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parts_of(folder: Path) -> list[Path]:
    """A folder's files in natural order, through links, less hidden ones."""
    files, seen = [], set()
    for root, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(root))
        folders[:] = sorted(
            name for name in folders if name[0] != "." and os.path.realpath(Path(root, name)) not in seen
        )
        files += [Path(root, name) for name in names if name[0] != "."]
    return sorted(files, key=lambda path: naturally(str(path)))
