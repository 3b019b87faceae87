"""Where files are kept: on a disk or in buckets. Whatever may be in either is listed and read through `store_of`."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, TypeVar
from urllib.parse import parse_qsl

from reportgen.config.uris import address, is_remote, is_uri, located, split_options
from reportgen.errors import InputError
from reportgen.wording import naturally

Item = TypeVar("Item")
Result = TypeVar("Result")
Stamp = tuple[object, ...] | None
"""What changes when a file does. None if it is not there."""

_REQUESTS_AT_ONCE = 16
_FROM_A_STORE = r"AWS Error|google::cloud|[Bb]ucket '|Path does not exist"
_REFUSED = "access was refused. Check the credentials in the environment, and that they may list and read it."
NO_SUCH_OBJECT = "there is no such bucket or object. Check the path."
_FAILURES = {
    r"ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE|Token|status 40[13]|PERMISSION_DENIED|UNAUTHENTICATED": _REFUSED,
    r"NETWORK_CONNECTION|UNAVAILABLE": "the store cannot be reached. Check the network and the endpoint.",
    r"NO_SUCH_|NOT_FOUND|' not found|does not exist": NO_SUCH_OBJECT,
    r"status 30[17]|PermanentRedirect": "the bucket is in another region. Check `region` or AWS_DEFAULT_REGION.",
}


class StoreError(Exception):
    """A failed request, in our own words, since a server's may quote keys. `reaching` says what it was for."""


@contextmanager
def reaching(name: str) -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise InputError(f"{name}: {error}") from None


class Store(Protocol):
    def is_file(self, path: Path) -> bool: ...

    def is_dir(self, path: Path) -> bool: ...

    def size(self, file: Path) -> int: ...

    def parts(self, folder: Path) -> list[Path]:
        """Its files at any depth, in natural order, less hidden ones."""

    def stamps(self, path: Path) -> dict[Path, Stamp]:
        """Of a file, or of each of a folder's parts."""

    def written(self, path: Path) -> float:
        """In seconds since 1970. A folder was written when its newest file was."""

    def holds(self, folder: Path, pattern: str) -> bool:
        """Whether anything that may be seen there matches a glob."""

    def open(self, file: Path) -> AbstractContextManager[Any]:
        """For `read` and `seek`."""

    def open_for_arrow(self, file: Path) -> AbstractContextManager[Any]: ...

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterable[Result]:
        """For work that mostly waits for the store."""


class Disk:
    def is_file(self, path: Path) -> bool:
        return path.is_file()

    def is_dir(self, path: Path) -> bool:
        return path.is_dir()

    def size(self, file: Path) -> int:
        return file.stat().st_size

    def parts(self, folder: Path) -> list[Path]:
        files, seen = [], set()
        for root, folders, names in os.walk(folder, followlinks=True):
            seen.add(os.path.realpath(root))
            folders[:] = sorted(
                name for name in folders if name[0] != "." and os.path.realpath(Path(root, name)) not in seen
            )
            files += [Path(root, name) for name in names if name[0] != "."]
        return sorted(files, key=lambda path: naturally(str(path)))

    def stamps(self, path: Path) -> dict[Path, Stamp]:
        return {part: self._stamp(part) for part in self._files(path)}

    def written(self, path: Path) -> float:
        return max(each.stat().st_mtime for each in self._files(path))

    def holds(self, folder: Path, pattern: str) -> bool:
        return any(folder.glob(pattern))

    def open(self, file: Path) -> AbstractContextManager[Any]:
        return file.open("rb")

    def open_for_arrow(self, file: Path) -> Any:
        """By its bytes, since Arrow takes a name given as text for UTF-8."""
        import pyarrow as pa

        return pa.OSFile(os.fsencode(file))

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterable[Result]:
        return map(work, items)

    def _files(self, path: Path) -> list[Path]:
        return self.parts(path) if path.is_dir() else [path]

    def _stamp(self, path: Path) -> Stamp:
        try:
            status = path.stat()
        except OSError:
            return None
        # A copy can keep the size and the time of writing, but not the time of the last change.
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Buckets:
    def is_file(self, path: Path) -> bool:
        return bool(self._info(path).is_file)

    def is_dir(self, path: Path) -> bool:
        return _is_folder(self._info(path))

    def size(self, file: Path) -> int:
        return int(self._info(file).size)

    def parts(self, folder: Path) -> list[Path]:
        return list(self._parts(folder))

    def stamps(self, path: Path) -> dict[Path, Stamp]:
        if not (info := self._info(path)).is_file:
            return {part: (own.size, own.mtime_ns) for part, own in self._parts(path).items()} or {path: None}
        with self.open(path) as file:  # Times are whole seconds. Arrow's listings have no ETags.
            return {path: (info.size, info.mtime_ns, file.metadata().get("ETag"))}

    def written(self, path: Path) -> float:
        if not (files := [info] if (info := self._info(path)).is_file else list(self._parts(path).values())):
            raise StoreError(NO_SUCH_OBJECT)
        return int(max(each.mtime_ns for each in files)) / 1e9

    def holds(self, folder: Path, pattern: str) -> bool:
        try:
            return bool(self.matching(folder, pattern.split("/")))
        except StoreError as error:
            if str(error) != _REFUSED:  # Access is often to one prefix alone.
                raise
            return False

    @contextmanager
    def open(self, file: Path) -> Iterator[Any]:
        with _connected(file) as (system, key), system.open_input_file(key) as opened:
            yield opened

    open_for_arrow = open

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterable[Result]:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return list(pool.map(work, items))

    def matching(self, folder: Path, steps: list[str], *, recursive: bool = True) -> list[Path]:
        """As a glob does, a folder at a time, so that a pattern never lists more of a bucket than it must."""
        if not steps:
            return [folder] if (info := self._info(folder)).is_file or _is_folder(info) else []
        step, *rest = steps
        if not glob.has_magic(step):
            return self.matching(folder / step, rest, recursive=recursive)
        deep = recursive and step == "**"
        found = {
            path: info
            for path, info in self._listing(folder, deep=deep).items()
            if fnmatchcase(path.name, step) and (step[0] == "." or not _is_hidden(path, folder))
        }
        if not rest:
            return list(found)
        folders = [*([folder] if deep else []), *(path for path, info in found.items() if _is_folder(info))]
        below = self.map(lambda each: self.matching(each, rest, recursive=recursive), folders)
        return [path for own in below for path in own]

    def _info(self, path: Path) -> Any:
        with _connected(path) as (system, key):
            return system.get_file_info(key)

    def _listing(self, folder: Path, *, deep: bool) -> dict[Path, Any]:
        from pyarrow.fs import FileSelector

        with _connected(folder) as (system, key):
            found = system.get_file_info(FileSelector(key, allow_not_found=True, recursive=deep))
        return {folder / info.path[len(key) :].lstrip("/"): info for info in found}

    def _parts(self, folder: Path) -> dict[Path, Any]:
        found = sorted(self._listing(folder, deep=True).items(), key=lambda each: naturally(str(each[0])))
        # Hadoop marks a folder with an empty object beside it.
        files = ((path, info) for path, info in found if info.is_file and not path.name.endswith("_$folder$"))
        return {path: info for path, info in files if not _is_hidden(path, folder)}


def _is_folder(info: Any) -> bool:
    return bool(info.type.name == "Directory")


def _is_hidden(path: Path, folder: Path) -> bool:
    return any(step[0] == "." for step in path.relative_to(folder).parts)


@contextmanager
def _connected(path: Path) -> Iterator[tuple[Any, str]]:
    """Arrow's file system, and the path's name in it."""
    scheme, options, key = address(path)
    settings = frozenset(each for each in os.environ.items() if each[0].startswith(("AWS_", "GOOGLE_")))
    try:
        system = _file_system(scheme, key.partition("/")[0], options, settings)
    except (OSError, ValueError) as error:
        raise _failure(error) from None
    try:
        yield system, key
    except UnicodeEncodeError:
        raise StoreError("an object's name must be UTF-8. Check the path.") from None
    except OSError as error:
        if re.search(_FROM_A_STORE, str(error)):  # Arrow says with an OSError too that a file is damaged.
            raise _failure(error) from None
        raise


@lru_cache(64)
def _file_system(scheme: str, bucket: str, options: str, settings: object) -> Any:
    """Kept while the environment's `settings` are, since making one looks up credentials and the bucket's region.

    One from Arrow's `from_uri` would try a silent server for minutes.
    """
    from pyarrow import fs

    given = dict(parse_qsl(options))
    endpoint, region, protocol = map(given.get, ("endpoint_override", "region", "scheme"))
    if scheme == "gs":
        return fs.GcsFileSystem(endpoint_override=endpoint, scheme=protocol, retry_time_limit=timedelta(seconds=15))
    endpoint = endpoint or os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None
    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region if region or endpoint else fs.resolve_s3_region(bucket),
        scheme=protocol,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=4),
    )


def _failure(error: Exception) -> StoreError:
    text = str(error)
    said = text[max(text.find("AWS Error"), 0) :]  # Before that is the key, which may hold any word.
    status = re.search(r"HTTP status \d+|(?<=AWS Error )[A-Z_]+\b(?! \()", said)
    code = status[0] if status else type(error).__name__
    other = f"the request failed ({code}). Check the credentials, the endpoint and the region."
    return StoreError(next((words for signs, words in _FAILURES.items() if re.search(signs, said)), other))


DISK, BUCKETS = Disk(), Buckets()


def store_of(path: Path) -> Store:
    return BUCKETS if is_remote(path) else DISK


def globbed(pattern: str, base: Path, *, recursive: bool) -> Iterable[str]:
    """The paths that match, written as the pattern is."""
    if not is_uri(pattern):
        return glob.iglob(pattern, root_dir=base, recursive=recursive)  # noqa: PTH207
    (bare, options), whole = split_options(pattern), located(pattern)
    bucket, start = Path(*whole.parts[:3]), bare[: bare.index(whole.parts[2], 3)]
    found = BUCKETS.matching(bucket, list(whole.parts[3:]), recursive=recursive)
    end = "/" * bare.endswith("/")
    return [f"{start}{address(path)[2]}{end}{options}" for path in found if not end or BUCKETS.is_dir(path)]
