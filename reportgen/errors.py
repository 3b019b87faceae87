"""The errors that users see."""

import difflib
from collections.abc import Iterable

from reportgen.wording import listing, quoted


class ReportgenError(Exception):
    """Anything that stops a run. The message says where, what was found and what to do."""

    exit_status = 3


class InputError(ReportgenError):
    """A bad config or input file. Nothing has been written."""

    exit_status = 2


def suggest(typed: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists them."""
    choices = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(typed.casefold(), choices, n=1)
    if nearest:
        return f"Did you mean {quoted(choices[nearest[0]])}?"
    return f"Choose from {listing([quoted(name) for name in choices.values()], 'or', most=30)}."
