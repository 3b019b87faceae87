"""A metric that the user supplies from Python."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Any, Literal

from reportgen.errors import InputError
from reportgen.wording import quoted


@dataclass(frozen=True, eq=False)
class Metric:
    """A function of `(y_true, y_score)` that gives one number. With weights it must take `sample_weight` too.

    `range` holds every value that it can take, and keeps its intervals within them.

    >>> Metric("profit", lambda y_true, y_score: (10 * y_true - 1)[y_score >= 0.5].sum(), better="higher").name
    'profit'
    """

    name: str
    function: Callable[..., Any]
    _: KW_ONLY
    better: Literal["higher", "lower"]
    range: tuple[float, float] = (-inf, inf)
    meaning: str = "Computed by a function that the author supplied."

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch(r"[^\W\d_]([\w .%()+-]{0,38}[\w%)])?", self.name)):
            raise InputError(
                f"{quoted(self.name)} cannot name a metric. Start with a letter, and use up to 40 letters, digits, "
                "spaces and _ . % ( ) + -."
            )
        if not callable(self.function):
            raise InputError(f"the metric {quoted(self.name)} needs a function of (y_true, y_score).")
        if self.better not in ("higher", "lower"):
            raise InputError(f"the metric {quoted(self.name)} needs better='higher' or better='lower'.")
        try:
            low, high = map(float, self.range)
        except (TypeError, ValueError):
            low = high = 0
        if not low < high:
            raise InputError(f"the range of the metric {quoted(self.name)} must be its least and its greatest value.")

    @property
    def takes_weights(self) -> bool:
        """By name only, since a function that takes any keyword may drop it."""
        try:
            return "sample_weight" in inspect.signature(self.function).parameters
        except (TypeError, ValueError):
            return False


def own_metrics(settings: Any) -> dict[str, Metric]:
    """Those that stand anywhere in some settings, by name."""
    found: dict[str, Metric] = {}
    for metric in _within(settings):
        if found.setdefault(metric.name, metric) is not metric:
            raise InputError(f"two metrics are called {quoted(metric.name)}. Rename one.")
    return found


def _within(value: Any) -> Iterator[Metric]:
    if isinstance(value, Metric):
        yield value
    for each in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _within(each)
