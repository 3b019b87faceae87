"""A cached property for objects that threads work on."""

from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING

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
                    cache[self.attrname] = self.func(instance)
            return cache[self.attrname]
