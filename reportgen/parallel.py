"""Work on several threads. NumPy and Arrow release the interpreter lock while they sort, sum and parse."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from reportgen.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds its own working arrays, so more of them would cost more memory than they save time.
_MOST_THREADS = 4
_MOST_ROWS = 60_000_000


def threads_for(rows: int) -> int:
    return max(1, min(os.cpu_count() or 1, _MOST_THREADS, _MOST_ROWS // max(rows, 1)))


def in_parallel(
    progress: Progress, doing: str, work: Callable[[Item], Result], items: Sequence[Item], rows: int = 0
) -> list[Result]:
    """The results in order, for items of up to so many rows. Of several errors, the first item's is raised."""
    done: list[Result] = []
    pool = ThreadPoolExecutor(threads_for(rows))
    try:
        progress(doing, 0, len(items))
        for result in pool.map(work, items):
            done.append(result)
            progress(doing, len(done), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return done
