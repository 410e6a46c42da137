"""Follows an iteration, to tell a peek from a loop and to compare it with the other ranks'."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from feedline._dataset import splits
from feedline._dataset.sharing import workers
from feedline._dataset.sharing.channel import open_channel
from feedline._dataset.sharing.history import history_of
from feedline._dataset.sharing.shares import divisions, varies_by_epoch
from feedline._plan.counters import EpochCounter, counter_lock
from feedline._plan.stages import Cache, Stage, Take

if TYPE_CHECKING:
    from feedline._dataset.sharing.agreement import Agreement, Report

# Tells the counters of an iteration whether it is a peek so far.
NotePeek = Callable[[bool], None]


class Sharing:
    """What the iterations of one plan need to know of its shares."""

    def __init__(self, plan: Stage, counters: list[EpochCounter]) -> None:
        self._plan = plan
        self._counters = counters
        self._divisions = divisions(plan)
        self.places = workers.places_of(plan)
        caches = [stage for stage in plan.walk() if isinstance(stage, Cache)]
        self._filled = [cache.filled for cache in caches if cache.filled]
        # A cache uses counters to remember which epoch it keeps. Those count nothing.
        kept = {*self._filled, *(each for cache in caches for _, each in cache.filled_from)}
        self._counting = [counter for counter in counters if counter not in kept]
        # Whether the ranks must be in the same epoch for their shares to be disjoint.
        self.follows_epoch = any(map(varies_by_epoch, self._divisions))
        # Whether an iteration may end before its share does.
        self.is_cut = any(isinstance(stage, Take) and divisions(stage) for stage in plan.walk())

    @cached_property
    def _agreement(self) -> Agreement:
        from feedline._dataset.sharing.agreement import Agreement  # keeps `import feedline` fast

        return Agreement(self._divisions, self._counters)

    def begin(self) -> NotePeek:
        """Sets the counters for an iteration that is about to start. Hold `counter_lock`."""
        if self.follows_epoch:
            for counter in self._counting:
                counter.begun = counter.next_for_share
            # A cache keeps to its epoch, however often a rank has left it unfilled.
            for filled in self._filled:
                filled.begun = max(filled.begun, 1)
        workers.move_on(self._counting)
        return partial(_note, {counter: counter.begun for counter in self._counting})

    def begin_reading(self, epochs: Sequence[int]) -> Report | None:
        """Notes that an iteration is read. It has a report if there are ranks to compare with."""
        splits.begin_reading(self._plan, dict(zip(self._counters, epochs, strict=False)))
        for counter in self._counters:
            history_of(counter).is_read = True
        channel = any(share.total > 1 for share in self._divisions.values()) and open_channel()
        return self._agreement.report(channel, epochs) if channel else None


def _note(epochs: dict[EpochCounter, int], is_peek: bool) -> None:
    with counter_lock:
        for counter, epoch in epochs.items():
            counter.note(epoch, is_peek)


class Watch:
    """Is told of each request for an element, until it has no more to learn."""

    def __init__(self, sharing: Sharing, epochs: Sequence[int], note_peek: NotePeek | None) -> None:
        self._sharing = sharing
        self._epochs = epochs
        self._note_peek = note_peek or (lambda _: None)
        self._requests = 0
        self._report: Report | None = None

    def request(self) -> Watch | None:
        """Returns what to tell of the next. Raises, now and ever after, if the ranks disagree."""
        if self._requests == 0:
            self._report = self._sharing.begin_reading(self._epochs)
        if self._report is not None:
            self._report.reach(self._requests + 1)
        self._requests += 1
        if self._requests == 2 or (self._requests == 1 and self._sharing.follows_epoch):
            self._note_peek(self._requests == 1)
        return self if self._requests == 1 or self._report is not None else None

    def end(self) -> None:
        self._note_peek(False)
        if self._report is not None:
            self._report.end(self._requests - 1, is_whole=not self._sharing.is_cut)
