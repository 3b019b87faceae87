"""How work is shared among threads."""

import threading
from contextvars import copy_context

import pytest

from reportgen import parallel


@pytest.mark.parametrize(
    ("cores", "items", "rows", "at_once"),
    [
        (2, 3, 10**7, 3),
        (2, 4, 10**7, 2),
        (1, 3, 10**5, 1),
        (2, 3, 3 * 10**7, 2),
        (2, 3, 10**8, 1),
        (16, 8, 10**5, 4),
        (16, 8, 100, 1),
    ],
)
def test_no_core_waits_for_a_last_item_unless_memory_is_short(cores, items, rows, at_once):
    together = threading.Barrier(at_once, timeout=60)

    def work(item):
        if item < at_once:
            together.wait()
        return threading.get_ident()

    context = copy_context()
    context.run(parallel._cores.set, cores)
    threads = context.run(parallel.in_parallel, parallel.unwatched, "", work, range(items), rows)
    assert len(set(threads)) == at_once
