"""Counts of epochs. They are all that changes while a plan is in use."""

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
        self._peeks: list[int] = []  # the epochs of the last two peeks since a loop
        # By these, a DataLoader's worker knows one that it has inherited.
        self.process = os.getpid()
        self.name = f"{self.process}-{next(self._serials)}"

    @property
    def next_for_share(self) -> int:
        """The epoch that the next iteration of a share begins.

        A peek, which asks for one element, must not put a rank ahead of the others, so its epoch
        comes again. That holds once in a row, so `next(iter(ds))` at each step still moves on.
        """
        return self._peeks[0] if len(self._peeks) == 1 else self.begun

    def note(self, epoch: int, is_peek: bool) -> None:
        self._peeks = [*self._peeks, epoch][-2:] if is_peek else []

    def move_to(self, epoch: int) -> None:
        self.begun, self._peeks = epoch, []


def new_counter() -> EpochCounter | None:
    """A counter for a source or a shuffle. One that is built inside a function has none."""
    return None if context.in_function() else EpochCounter()
