"""The files behind a path: finding and hashing them, and reading their bytes within limits."""

import bz2
import gzip
import hashlib
import io
import lzma
import mmap
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from reportgen.errors import InputError
from reportgen.wording import printable, when

ALWAYS_ALLOWED = 100_000_000
MAX_RATIO = 200
_MAPPED_FROM = 1 << 20
Bytes = bytes | mmap.mmap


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


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    members = [item for item in archive.infolist() if not item.is_dir() and not item.filename.startswith("__MACOSX")]
    if len(members) != 1:
        raise zipfile.BadZipFile(f"it holds {len(members)} files, not one")
    return archive.open(members[0])


UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
    ".zip": _only_member,
}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def check_proportion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED, MAX_RATIO * packed):
        raise InputError(
            f"{name}: it unpacks to over {MAX_RATIO} times its size, which is the limit. "
            "If it is sound, save it uncompressed."
        )


def check_archive(name: str, path: Path, archive: zipfile.ZipFile) -> None:
    check_proportion(name, path.stat().st_size, sum(member.file_size for member in archive.infolist()))


def read_bytes(name: str, path: Path) -> Bytes:
    unpack = UNPACKERS.get(path.suffix.lower())
    if unpack is None and path.stat().st_size > _MAPPED_FROM:
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    content = path.read_bytes()
    if unpack is None:
        return content
    packed, unpacked = io.BytesIO(content), io.BytesIO()
    try:
        with unpack(packed) as stream:
            while chunk := stream.read(1 << 24):
                unpacked.write(chunk)
                # Against the part read so far, so that a large bomb is refused as early as a small one.
                check_proportion(name, packed.tell(), unpacked.tell())
    except DAMAGE as error:
        raise InputError(f"{name}: it cannot be unpacked ({error}). Export it again.") from None
    return unpacked.getvalue()


def decode(name: str, content: Bytes, encoding: str) -> str:
    try:
        return str(content, encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = content[: getattr(error, "start", 0)].count(b"\n") + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding} text. "
            "Save the file as UTF-8, or set `encoding` (such as cp1252, utf-16 or gbk)."
        ) from None
