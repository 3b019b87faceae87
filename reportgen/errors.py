"""The errors that users see."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from reportgen.wording import listing, printable, quoted

INSTALL_DASK = "pip install '.[dask]'"
"""In a clone, since the name on PyPI is someone else's."""
CLUSTER_ADVICE = (
    "Set `cluster: local` to work through the rows in pieces, which needs Parquet files, a binary, regression or "
    f"scores task, and Dask: run {INSTALL_DASK} in reportgen's clone."
)

_OUT_OF_MEMORY = r"(?i)(out of|not enough|allocate) memory|alloc of size|bad_alloc|(start new|launch worker) thread"


class ReportgenError(Exception):
    """Anything that stops a run. The message says where, what was found and what to do."""

    exit_status = 3


class InputError(ReportgenError):
    """A bad config or input file. Nothing has been written."""

    exit_status = 2


class TooLarge(InputError):
    """The inputs would not fit in memory, so none of them is to be read."""


def describe(error: BaseException) -> str:
    """What stopped a run, as the words that follow "Error: "."""
    if isinstance(error, ReportgenError):
        return printable(str(error))
    if isinstance(error, MemoryError):
        return f"there is not enough memory for these inputs. {CLUSTER_ADVICE}"
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return "the run was interrupted."
    return f"reportgen failed with {error!r}. Set REPORTGEN_DEBUG=1 to see where."


def suggest(typed: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists them."""
    choices = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(typed.casefold(), choices, n=1)
    if nearest:
        return f"Did you mean {quoted(choices[nearest[0]])}?"
    return f"Choose from {listing([quoted(name) for name in choices.values()], 'or', most=30)}."


@contextmanager
def blaming_no_file_for_memory() -> Iterator[None]:
    """Readers take a library's failure for a damaged file, and running out of memory is such a failure too."""
    try:
        yield
    except InputError as error:
        cause = error.__context__
        if isinstance(cause, MemoryError) or re.search(_OUT_OF_MEMORY, str(cause) if cause else ""):
            raise MemoryError from cause
        raise
