"""Follows an iteration, to tell a peek from a loop and to compare it with the other ranks'."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from feedline._base import ranks
from feedline._dataset import splits
from feedline._dataset.sharing import peeks, workers
from feedline._dataset.sharing.history import history_of
from feedline._dataset.sharing.shares import divisions, varies_by_epoch
from feedline._plan.node import Counter, Node, counter_lock

if TYPE_CHECKING:
    from feedline._dataset.sharing.agreement import Agreement, Report


class EpochCount(Protocol):
    """What decides the number of the next epoch."""

    def peeked(self) -> None: ...
    def looped(self) -> None: ...


class Sharing:
    """What the iterations of one plan need to know of its shares."""

    def __init__(self, plan: Node, counters: list[Counter]) -> None:
        self._caches = [node.attrs for node in plan.walk() if node.attrs.get("filled")]
        self._plan = plan
        self._counters = counters
        self._divisions = divisions(plan)
        self._places = [each.note for each in plan.walk() if isinstance(each.note, ranks.Place)]
        # Whether the ranks must be in the same epoch for their shares to be disjoint.
        self.follows_epoch = any(map(varies_by_epoch, self._divisions))
        # Whether an iteration may end before its share does.
        self.is_cut = any(node.kind == "take" and divisions(node) for node in plan.walk())

    @cached_property
    def _passes(self) -> list[Counter]:
        """The counters, but for those in which caches keep notes."""
        notes = {each["filled"] for each in self._caches}
        notes.update(note for each in self._caches for _, note in each["filled_from"])
        return [counter for counter in self._counters if counter not in notes]

    @cached_property
    def _agreement(self) -> Agreement:
        from feedline._dataset.sharing.agreement import Agreement

        return Agreement(self._divisions, self._counters)

    def confirm_places(self) -> None:
        for place in self._places:
            place.confirm()

    def begin(self) -> EpochCount:
        """Sets the counters for an iteration that is about to start. Hold `counter_lock`."""
        if self.follows_epoch:
            for counter in self._passes:
                counter.begun = peeks.number_for_share(counter.peeks, counter.begun)
            # Caches fill from the pass in their notes, however often a rank has left them.
            for cache in self._caches:
                cache["filled"].begun = max(cache["filled"].begun, 1)
        workers.move_on(self._passes)
        return _Passes(self._passes)

    def note_reading(self, passes: Sequence[int]) -> None:
        splits.begin_reading(self._plan, dict(zip(self._counters, passes, strict=False)))
        for counter in self._counters:
            history_of(counter).is_read = True

    def report(self, passes: Sequence[int]) -> Report | None:
        """For an iteration from `passes`, if there are ranks to compare it with."""
        if not any(share.total > 1 for share in self._divisions.values()):
            return None
        from feedline._dataset.sharing.channel import open_channel

        channel = open_channel()
        return None if channel is None else self._agreement.report(channel, passes)


class _Passes:
    def __init__(self, counters: list[Counter]) -> None:
        self._first = {counter: counter.begun for counter in counters}

    def peeked(self) -> None:
        with counter_lock:
            for counter, first in self._first.items():
                counter.peeks = peeks.after_peek(counter.peeks, first)

    def looped(self) -> None:
        with counter_lock:
            for counter in self._first:
                counter.peeks = None


class Watch:
    """Is told of each request for an element, until it has no more to learn."""

    def __init__(self, sharing: Sharing, passes: Sequence[int], count: EpochCount | None) -> None:
        self._sharing = sharing
        self._passes = passes
        self._count = count
        self._requests = 0
        self._report: Report | None = None

    def request(self) -> Watch | None:
        """Returns what to tell of the next. Raises, now and ever after, if the ranks disagree."""
        if self._requests == 0:
            self._sharing.note_reading(self._passes)
            self._report = self._sharing.report(self._passes)
        if self._report is not None:
            self._report.reach(self._requests + 1)
        self._requests += 1
        if self._count is not None and self._requests == 1 and self._sharing.follows_epoch:
            self._count.peeked()
        elif self._count is not None and self._requests == 2:
            self._count.looped()
        return self if self._requests == 1 or self._report is not None else None

    def end(self) -> None:
        if self._count is not None:
            self._count.looped()
        if self._report is not None:
            self._report.end(self._requests - 1, is_whole=not self._sharing.is_cut)
