"""A file's bytes, unpacked within limits, and its text."""

import bz2
import gzip
import io
import lzma
import mmap
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from reportgen.errors import InputError

ALWAYS_ALLOWED = 100_000_000
MAX_RATIO = 200

_MAPPED_FROM = 1 << 20

Bytes = bytes | mmap.mmap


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
