"""Refusing a job that cannot fit in memory, before its rows are read.

The estimate is a lower bound. Each rate is under the least that was measured, on the cheapest inputs of its kind.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from reportgen.config.job import Job
from reportgen.config.schema import File
from reportgen.errors import CLUSTER_ADVICE, TooLarge
from reportgen.inputs.formats.extent import Extent, extent_of
from reportgen.inputs.roles.source import LESSER_NAMES, PART_ROLES, USUAL_NAMES, column_names
from reportgen.inputs.table import plain
from reportgen.wording import printable

_ALWAYS_FITS = 100_000_000
"""Less than the libraries take, so a small run need not ask what is available."""
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# In bytes a row: once, and for each run of a model.
_SCORES = {8: (20, 14), 4: (16, 11)}
"""By the bytes of a stored score."""
_FLOAT_LABELS = (14, 6)
_LABELS = (12, 2)
_TO_PICK_ROWS, _TO_SPLIT_A_TABLE = 6, 20

Run = tuple[str, File]
"""A path, and its model's settings."""


def check_memory(job: Job, runs: Sequence[Run]) -> None:
    """`runs` are those that are held at one time."""
    if job.config.cluster or job.in_memory is not None or job.config.task == "segmentation":
        return
    if (needed := least_memory(job, runs)) <= _ALWAYS_FITS or needed <= (available := available_memory()):
        return
    if needed > available_memory(swap=True):
        raise TooLarge(
            f"these inputs need at least {_size(needed)} of memory, and {_size(available)} is available. "
            f"{CLUSTER_ADVICE}"
        )


def least_memory(job: Job, runs: Sequence[Run]) -> int:
    """In bytes. If the first file shows that the job is small, the others are not opened."""
    extent = cache(lambda path: extent_of(printable(path), job.locate(path)))
    if not runs:
        return 0
    first = extent(runs[0][0])
    if first.held + first.rows * sum(_SCORES[8]) * len(runs) <= _ALWAYS_FITS:
        return 0
    config, extents = job.config, {path: extent(path) for path, _ in runs}
    if config.where or config.ignore or config.rows == "common" or any(map(config.names_column, PART_ROLES)):
        # Few rows may count, but the columns are read whole before that is known.
        outputs = {path: max(_widths(job, file, extents[path])) * extents[path].rows for path, file in runs}
        needed = sum(outputs.values()) + max(_to_pick(job, file, extents[path]) for path, file in runs)
    else:
        rates = [_rates(job, file, extents[path]) for path, file in runs]
        rows = min((each.rows for each in extents.values() if each.rows), default=0)
        needed = rows * (min(once for once, _ in rates) + sum(each for _, each in rates))
    return max(needed, *(each.held for each in extents.values()))


def _named(job: Job, file: File, *roles: str) -> list[str]:
    return list(map(plain, column_names(file.columns, *roles) or column_names(job.config.columns, *roles)))


def _widths(job: Job, file: File, extent: Extent) -> tuple[int, int]:
    """The bytes of a run's score and of its prediction, or 0 for one that is not known to be a float."""

    def width(role: str) -> int:
        usual = () if _named(job, file, "score", "prediction") else (*USUAL_NAMES[role], *LESSER_NAMES[role])
        return next((extent.floats[name] for name in (*_named(job, file, role), *usual) if name in extent.floats), 0)

    return width("score"), width("prediction")


def _rates(job: Job, file: File, extent: Extent) -> tuple[int, int]:
    score, prediction = _widths(job, file, extent)
    if score or job.config.task in ("regression", "scores"):
        return _SCORES[8 if 8 in (score, prediction * (job.config.task == "regression")) else 4]
    return _FLOAT_LABELS if prediction >= 4 else _LABELS


def _to_pick(job: Job, file: File, extent: Extent) -> int:
    is_long = any(name in extent.floats for name in _named(job, file, *PART_ROLES))
    return extent.rows * (_TO_SPLIT_A_TABLE if is_long else _TO_PICK_ROWS)


def _size(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def available_memory(*, swap: bool = False) -> int:
    """The bytes that this process can still take, within the machine, its container and its ulimit."""
    import psutil

    process, spare = psutil.Process(), psutil.swap_memory().free if swap else 0
    used, room = process.memory_info(), [psutil.virtual_memory().available + spare]
    if sys.platform == "linux":
        # A cgroup's own count of what is used includes cached files, which give way.
        room += [limit - (used.rss - used.shared) + spare for limit in _cgroup_limits()]
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(limit - taken)
    return max(0, int(min(room)))


def _cgroup_limits() -> Iterator[int]:
    """Of this process's group and those above it, in versions 1 and 2. psutil does not read them."""
    with suppress(OSError):
        for version_1, group in re.findall(r"(?m)^\d+:(memory)?:/(.*)$", _OWN_CGROUPS.read_text(errors="replace")):
            name = "memory.limit_in_bytes" if version_1 else "memory.max"
            for folder in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # A container sees only its own, and no limit is "max".
                    yield int((_CGROUPS / version_1 / folder / name).read_text())
