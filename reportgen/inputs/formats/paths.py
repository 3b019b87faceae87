"""The files behind a path: finding them, hashing them, and noticing when they change."""

import hashlib
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.config.stores import NO_SUCH_OBJECT, Stamp, reaching, store_of
from reportgen.config.uris import is_remote, spelt
from reportgen.errors import InputError
from reportgen.parallel import once
from reportgen.wording import printable, when

Mapper = Callable[[Callable[[Path], str], list[Path]], Iterable[str]]
"""Like `map`. The function and the paths can be pickled."""


@dataclass(frozen=True, eq=False)
class Input:
    """A file or folder as it was when it was opened. It is never mapped, since cutting a mapped file is a crash."""

    name: str
    """The path as configured."""
    origin: Path
    path: Path
    """Where to read: the origin, or a temporary copy of what it held. It is read through `store_of`."""
    stamps: dict[Path, Stamp]
    """Of each of its files. A pipe has none."""

    def check(self, part: Path | None = None) -> None:
        """Refuse it if it has changed, or if one file in it has."""
        path, then = (part, {part: self.stamps[part]}) if part else (self.origin, self.stamps)
        with reaching(self.name):
            same = not then or store_of(path).stamps(path) == then
        if not same:
            raise InputError(f"{self.name}: it changed during the run. Run again once it is completely written.")

    @contextmanager
    def reading(self, part: Path | None = None) -> Iterator[None]:
        """A change is blamed before any fault that was found, since it may be the cause."""
        try:
            with reaching(self.name):
                yield
        except OSError as error:
            raise InputError(f"{self.name}: it cannot be read ({error.strerror}). Check its permissions.") from None
        finally:
            if is_remote(self.path) == is_remote(self.origin):  # Reading a download is not worth a request.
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

    def on_disk(self) -> "Input":
        """An object is downloaded, and the download is what is hashed."""
        if not is_remote(self.path):
            return self
        note_opened(copy := self.holding(_chunks(self.path)))
        return copy

    def digest(self) -> str:
        with self.reading():
            return self._digest

    def digest_with(self, mapper: Mapper) -> str:
        """The same digest, which `digest` then repeats, with each file hashed by `mapper`."""
        with self.reading():
            # A temporary copy is on this machine alone.
            if self.path == self.origin and "_digest" not in vars(self):
                vars(self)["_digest"] = fingerprint(self.path, mapper)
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
    store = store_of(path)
    try:
        with reaching(name):
            if path.is_fifo():  # It can be read only once, and only in order.
                with path.open("rb") as pipe:
                    found = Input(name, path, path, {}).holding(iter(lambda: pipe.read(1 << 20), b""))
            elif store.is_file(path) or store.is_dir(path):
                found = Input(name, path, path, store.stamps(path))
            elif is_remote(path):
                raise InputError(f"{name}: {NO_SUCH_OBJECT}")
            else:
                there = when(Path(name) != path, f" ({printable(str(path))}, since paths are relative to the config)")
                raise InputError(f"{name}: there is no such file{there}. Check the path.")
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
    found = [_opened.inputs.get(path) or open_input(printable(spelt(path)), path) for path in paths]
    _opened.inputs.clear()
    return found


def fingerprint(path: Path, mapper: Mapper = map) -> str:
    """A file's SHA-256. A folder's is that of a list of its files' digests and names, as sha256sum prints it."""
    store, path = store_of(path), path.absolute()
    if not store.is_dir(path):
        return next(iter(mapper(_sha256, [path])))
    parts = [part for part in store.parts(path) if is_remote(part) or part.is_file()]
    digests = zip(mapper(_sha256, parts), parts, strict=True)
    lines = (f"{digest}  {part.relative_to(path).as_posix()}\n" for digest, part in digests)
    return hashlib.sha256("".join(lines).encode(errors="replace")).hexdigest()


def _sha256(file: Path) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(file):
        digest.update(chunk)
    return digest.hexdigest()


def _chunks(file: Path) -> Iterator[bytes]:
    with store_of(file).open(file) as opened:
        # Each read of an object is a request, while small reads of a disk stay in the processor's cache.
        while chunk := opened.read(1 << 24 if is_remote(file) else 1 << 18):
            yield chunk
