"""A file's content: unpacked within limits, and decoded."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from reportgen.config.stores import store_of
from reportgen.errors import InputError
from reportgen.inputs.formats.paths import Input

ALWAYS_ALLOWED = 100_000_000
MAX_RATIO = 200
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
ZIP = rb"PK\x03\x04"


def start_of(path: Path, size: int = 1 << 16) -> bytes:
    with store_of(path).open(path) as file:
        return bytes(file.read(size))


def files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [item for item in archive.infolist() if not item.is_dir() and not item.filename.startswith("__MACOSX")]


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    members = files_in(archive)
    if len(members) != 1:
        raise zipfile.BadZipFile(f"it holds {len(members)} files, not one")
    return archive.open(members[0])


UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: pa.CompressedInputStream(file, "zstd"),
    ZIP: _only_member,
}
"""By the bytes that a file starts with."""


def unpacked(file: Input) -> Input:
    """The file itself, unless it is compressed."""
    start = start_of(file.path, 16)
    unpack = next((unpack for mark, unpack in UNPACKERS.items() if re.match(mark, start)), None)
    return file.holding(_chunks(file, unpack)) if unpack else file


def _chunks(file: Input, unpack: Callable[[IO[bytes]], Any]) -> Iterator[bytes]:
    size = 0
    try:
        with file.path.open("rb") as packed, unpack(packed) as stream:
            while chunk := stream.read(1 << 22):
                size += len(chunk)
                # Against the part read so far, so that a large bomb is refused as early as a small one.
                check_proportion(file.name, packed.tell(), size)
                yield chunk
    except (*DAMAGE, ValueError) as error:
        raise InputError(f"{file.name}: it cannot be unpacked ({error}). Export it again.") from None


def check_proportion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED, MAX_RATIO * packed):
        raise InputError(
            f"{name}: it unpacks to over {MAX_RATIO} times its size, which is the limit. "
            "If it is sound, save it uncompressed."
        )


def check_archive(name: str, path: Path, archive: zipfile.ZipFile) -> None:
    check_proportion(name, path.stat().st_size, sum(member.file_size for member in archive.infolist()))


def decode(name: str, content: bytes, encoding: str) -> str:
    try:
        return str(content, encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = content[: getattr(error, "start", 0)].count(b"\n") + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding} text. "
            "Save the file as UTF-8, or set `encoding` (such as cp1252, utf-16 or gbk)."
        ) from None
