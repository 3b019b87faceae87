"""Estimate, listing and hashing the files behind a path."""

import hashlib
import os
import re
from pathlib import Path

from reportgen.errors import InputError
from reportgen.wording import printable, when


def require_file(name: str, path: Path) -> None:
    try:
        found = path.is_file() or path.is_dir()
    except OSError as error:
        raise InputError(f"{name}: it cannot be opened ({error.strerror}). Check the path.") from None
    if not found:
        elsewhere = when(Path(name) != path, f" ({printable(str(path))}, since paths are relative to the config)")
        raise InputError(f"{name}: there is no such file{elsewhere}. Check the path.")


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
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
