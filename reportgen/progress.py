"""How long work tells whoever is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, the steps done, and the number of steps if it is known."""


def unwatched(doing: str, done: int, steps: int | None) -> None:
    """Progress that nobody is watching."""
