"""A cached property that threads can use.

Python 3.11's holds one lock for all instances while it computes. So two threads deadlock in
properties that use each other, as those of the parts of a formula do.
"""

import functools
from typing import TYPE_CHECKING, Any


class _Unlocked(functools.cached_property):
    """Two threads may both compute the value, but they then get the same one."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return instance.__dict__.setdefault(self.attrname, self.func(instance))


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:
    cached_property = _Unlocked
