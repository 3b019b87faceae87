"""Work on several threads. NumPy and Arrow release the interpreter lock while they sort, sum and parse."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds its own working arrays, so more of them would cost more memory than they save time.
_MOST_THREADS = 4
_MOST_ROWS = 60_000_000
_WORTH_THREADS = 2_000_000
_SMALL_ITEM = 10_000
"""Work on fewer rows is mostly Python's own, so threads would only queue for the interpreter lock."""
_cores = ContextVar("cores", default=os.cpu_count() or 1)
"""This thread's share, so that threads start no more of their own than there are cores for."""


Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, the steps done, and the number of steps if it is known."""


def unwatched(doing: str, done: int, steps: int | None) -> None:
    """Progress that nobody is watching."""


@contextmanager
def on_one_core() -> Iterator[None]:
    """For work that another library already runs on a thread for each core."""
    before = _cores.set(1)
    try:
        yield
    finally:
        _cores.reset(before)


def _threads_for(rows: int, items: int) -> int:
    """Three items on two cores all start at once, or a core would be idle for the whole of the third."""
    cores = 1 if 0 < rows < _SMALL_ITEM else _cores.get()
    wanted = items if items < 2 * cores else cores
    return max(1, min(wanted, _MOST_THREADS, _MOST_ROWS // max(rows, 1)))


def in_parallel(
    progress: Progress, doing: str, work: Callable[[Item], Result], items: Sequence[Item], rows: int = 0
) -> list[Result]:
    """The results in order, for items of up to so many rows. Of several errors, the first item's is raised."""
    done: list[Result] = []
    threads = _threads_for(rows, len(items))
    pool = ThreadPoolExecutor(threads, initializer=_cores.set, initargs=(max(_cores.get() // threads, 1),))
    try:
        progress(doing, 0, len(items))
        for result in pool.map(work, items):
            done.append(result)
            progress(doing, len(done), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return done


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """The parts of one job on so many rows. It takes threads only where they save more than they cost."""
    if rows < _WORTH_THREADS or _cores.get() == 1:
        return [work(item) for item in items]
    return in_parallel(unwatched, "", work, items)


if TYPE_CHECKING:
    once = cached_property
else:

    class once(cached_property):
        """Locked for each object. Python 3.11's has one lock for a whole class, which makes the models take turns."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            cache = instance.__dict__
            with cache.setdefault(f"{self.attrname} lock", RLock()):
                if self.attrname not in cache:
                    try:
                        cache[self.attrname] = self.func(instance)
                    finally:
                        cache.pop(f"{self.attrname} lock", None)  # With it, the object could not be sent to a cluster.
            return cache[self.attrname]
