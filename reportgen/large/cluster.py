"""The Dask cluster: starting or reaching it, and running one piece of work on every partition."""

import ctypes
import logging
import os
import platform
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, TypeVar

import pyarrow as pa

from reportgen import __version__
from reportgen.config.job import Job
from reportgen.config.schema import LOCAL
from reportgen.errors import INSTALL_DASK, ReportgenError
from reportgen.large.adding import added
from reportgen.parallel import Progress, on_one_core

T = TypeVar("T")

_LOOPBACK = "127.0.0.1"
_WAIT = 30
"""Seconds, for a scheduler to answer or a worker to appear."""
_ATTEMPTS = 3
_FEWEST_BATCHES = 16
_LOCAL_SETTINGS: dict[str, object] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    # The worker shares this process, so it may judge only by the joined tables that it holds, and spills those.
    "distributed.worker.memory.target": 0.15,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
}


@dataclass(frozen=True, eq=False)
class _Batch:
    """Work that is sent to each worker once, with all the arrays that it holds."""

    work: Callable[[Any], Any]


def _run(batch: _Batch, *items: Any) -> Any:
    with on_one_core():
        return reduce(added, map(batch.work, items), None)


def _release_memory() -> None:
    """The allocators keep what a pass has freed, which is over a gigabyte after a billion rows."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class Cluster:
    def __init__(self, client: Any, progress: Progress) -> None:
        self.client, self.progress = client, progress
        self.threads = max(sum(client.nthreads().values()), 1)

    def total(self, doing: str, work: Callable[[Any], T], items: Sequence[Any], *, backwards: bool = False) -> T:
        """The work's results, added in the items' order, so that no digit depends on which worker did what.

        `backwards` starts the work at the last items.
        """
        from distributed import KilledWorker

        count = min(len(items), max(_FEWEST_BATCHES, 2 * self.threads))
        batches = [items[start:end] for start, end in pairwise(at * len(items) // count for at in range(count + 1))]
        batches, done, total = batches[:: -1 if backwards else 1], 0, None
        self.progress(doing, done, count)
        for _ in range(_ATTEMPTS):
            try:
                for result in self._results(work, batches[done:]):
                    done, total = done + 1, added(result, total) if backwards else added(total, result)
                    self.progress(doing, done, count)
                _release_memory()
                return total  # type: ignore[return-value]
            except (CancelledError, OSError):  # Dask redoes a lost task, but the work itself must be sent again.
                continue
            except KilledWorker:
                break
        raise ReportgenError("the cluster keeps losing its workers. Check their logs and their memory, and run again.")

    def each(self, doing: str, work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        return self.total(doing, lambda item: [work(item)], items) if items else []

    def _results(self, work: Callable[[Any], Any], batches: Sequence[Sequence[Any]]) -> Iterator[Any]:
        """Few are asked for ahead, since each may be large."""
        (sent,) = self.client.scatter([_Batch(work)], broadcast=True, hash=False, timeout=_WAIT)
        waiting: deque[Any] = deque()
        for batch in batches:
            waiting.append(self.client.submit(_run, sent, *batch, pure=False))
            if len(waiting) > self.threads + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


@contextmanager
def connected(job: Job, progress: Progress) -> Iterator[Cluster]:
    if find_spec("distributed") is None:
        raise job.error("cluster", f"`cluster` needs Dask. Run {INSTALL_DASK} in reportgen's clone.")
    progress("Starting Dask", 0, None)
    with _local_client() if job.config.cluster == LOCAL else _remote_client(job) as client:
        yield Cluster(client, progress)


@contextmanager
def _local_client() -> Iterator[Any]:
    """Threads of this process. They share its arrays, and open no port through which others could run code."""
    import dask
    from distributed import Client, Scheduler, SpecCluster, Worker
    from distributed.comm.inproc import global_manager
    from distributed.system import MEMORY_LIMIT

    # Dask would name its queues after the address by which this machine reaches a public name server.
    global_manager._ip = global_manager._ip or _LOOPBACK
    # Each starts a web server whatever it is told. These have no pages.
    hidden = {"protocol": "inproc://", "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    # A spare thread keeps the cores busy while another waits for the disk.
    worker = hidden | {"nthreads": (os.cpu_count() or 1) + 1, "memory_limit": MEMORY_LIMIT}
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
        cluster = SpecCluster(
            {"local": {"cls": Worker, "options": worker}},
            {"cls": Scheduler, "options": hidden},
            silence_logs=logging.CRITICAL,
        )
        yield stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))


@contextmanager
def _remote_client(job: Job) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(job.config.cluster, timeout=_WAIT, set_as_default=False)
    except (OSError, ValueError):
        raise job.error(
            "cluster", "no Dask scheduler answers at this address. Give one such as tcp://HOST:8786, or `local`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT)
        except TimeoutError:
            raise job.error("cluster", "the scheduler has no workers. Start some, and run again.") from None

        def version() -> str | None:
            return __import__("reportgen").__version__ if find_spec("reportgen") else None

        if {client.run_on_scheduler(version), *client.run(version, on_error="ignore").values()} != {__version__}:
            raise job.error(
                "cluster", f"the scheduler and every worker need reportgen {__version__}. Install it there."
            )
        yield client
