#!/usr/bin/env python3
"""A pool."""

import os.path
import json as j
from . import slots
from ..net import dial

LIMIT = 4
DEFAULTS = {
    "size": 4,
}


# Set apart by a blank line.

# Joined to the class.
@dataclass(
    frozen=True,
)
class Pool(Base):
    # About the first method.
    @property
    def size(self): return 1  # one line

    @size.setter
    def size(self, value):
        # Before the first statement.
        self.slots.resize(value)
        # After the last.

    # About acquire.
    async def acquire(
        self,
    ) -> "Slot":  # noqa
        """
def not_a_function():
        """
        def local():
            pass
        return dial(local)
    class Slot:
        x = 1  # about x
        def größe(self):
            (1,
             2)
# About the branch.
if os.name == "nt":
    def path():
        return 1
else:
    def path():
        return 2

type Pair[T] = tuple[T, T]
