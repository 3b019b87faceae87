"""How the results of partitions add up."""

from typing import Any


def added(total: Any, more: Any) -> Any:
    """Tuples and dicts are added member by member, and None is nothing. Anything else goes by its own `+`.

    The total may be written over, since long counts are too large to copy for each partition.

    >>> added({"a": (1, [2])}, {"a": (3, [4]), "b": 5})
    {'a': (4, [2, 4]), 'b': 5}
    """
    if total is None or more is None:
        return more if total is None else total
    if isinstance(total, dict):
        return total | {key: added(total.get(key), each) for key, each in more.items()}
    if isinstance(total, tuple):
        return tuple(added(*pair) for pair in zip(total, more, strict=True))
    return total + more
