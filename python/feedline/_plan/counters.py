"""Counts of epochs. They are all that changes while a plan is in use."""

from __future__ import annotations

import itertools
import os
import threading

from feedline._program import context

# Guards every counter. It is reentrant because a signal handler may iterate too.
counter_lock = threading.RLock()
# A child must not inherit it from another thread, which would never release it there.
os.register_at_fork(
    before=counter_lock.acquire,
    after_in_parent=counter_lock.release,
    after_in_child=counter_lock.release,
)


class EpochCounter:
    """How many epochs a stage has begun. Every dataset derived from that stage shares it."""

    _serials = itertools.count()

    def __init__(self) -> None:
        self.begun = 0
        self.peeks: list[int] | None = None  # the epochs of which only one element was asked for
        # By these, a DataLoader's worker knows one that it has inherited.
        self.process = os.getpid()
        self.name = f"{self.process}-{next(self._serials)}"


def new_counter() -> EpochCounter | None:
    """A counter for a source or a shuffle. One that is built inside a function has none."""
    return None if context.in_function() else EpochCounter()
