"""A plan made ready to be iterated."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from feedline import _core
from feedline._base import dtypes, errors
from feedline._dataset.progress import Progress
from feedline._dataset.sharing.watch import Sharing, Watch
from feedline._plan import planner
from feedline._plan.counters import EpochCounter, counter_lock
from feedline._plan.lowering import Lowering
from feedline._plan.rewrites.epochs import mark_restarts
from feedline._plan.rewrites.numbering import number_calls
from feedline._plan.stage import Stage, times
from feedline._plan.stages.cache import Cache
from feedline._plan.stages.choose import era_of
from feedline._plan.stages.hints import options_of
from feedline._plan.stages.positions import indexes_read_in_order
from feedline._trace.debugger import note_debugger
from feedline._trace.snapshot import note_new_iteration
from feedline._values.structure import component_types, from_components
from feedline._values.tensor import Eager

if TYPE_CHECKING:
    from feedline._dataset.resume.saving import Saver


class _Iterator(_core.Iterator):
    """Keeps its plan's functions alive, where the garbage collector can see them."""

    callbacks: object


class Compiled:
    """A plan in the core's form, from which any number of iterations can start."""

    def __init__(self, logical: Stage, *, optimise: bool = True) -> None:
        self.spec = logical.spec
        self._indexes = set(indexes_read_in_order(logical))
        self.node = logical
        self.optimise = optimise
        physical = planner.plan(logical, optimise=optimise)
        self.counters = physical.counters()
        self.sharing = Sharing(logical, self.counters)
        most_tasks = options_of(logical).threading.private_threadpool_size or 0
        lowering = Lowering(self.counters, optimise=optimise, most_tasks=most_tasks)
        # A dataset that is delivered as an element may outlive this, and must hold its functions.
        if not any(dtype is dtypes.variant for dtype, _ in component_types(logical.spec)):
            lowering.callbacks = []
        self._plan = lowering.plan(physical, era=era_of(logical))
        # A position fits only a plan whose stages the planner has arranged alike.
        self.layout = ", ".join(
            f"{n} {form}" for form, n in sorted(Counter(lowering.cursor_forms).items())
        )
        self.stages = lowering.stages
        self.sites = lowering.sites
        self._callbacks = lowering.callbacks

    def prepare(self, counts: Sequence[int] | None) -> tuple[list[int], Watch]:
        """Comes before `start`, under `counter_lock`: where the iteration begins, and its watch."""
        note = self.sharing.begin() if counts is None else None
        first = self.counts() if counts is None else list(counts)
        return first, Watch(self.sharing, first, note)

    def start(self, *, plain: bool, counts: Sequence[int] | None = None) -> _core.Iterator:
        """Starts the next iteration or, given `counts`, one that leaves the counters alone."""
        with counter_lock:
            first = self.counts() if counts is None else counts
            return self.start_at(first, Progress(), plain=plain, advances=counts is None)

    def start_at(
        self,
        counts: Sequence[int],
        progress: Progress,
        *,
        plain: bool,
        advances: bool,
    ) -> _core.Iterator:
        """Goes on after `progress`. If it `advances`, the counters follow what it delivers."""
        for place in self.sharing.places:
            place.confirm()
        for index in self._indexes:
            index.require_same_sizes()
        on_counts = partial(_advance, self.counters if advances else [])
        note_new_iteration()
        note_debugger()
        _core.doubt_cached_versions()
        iterator = _Iterator(self._plan, counts, plain, on_counts, progress)
        iterator.callbacks = self._callbacks
        return iterator

    def single_element(self) -> Any:
        """Runs the next iteration, which must have exactly one element."""
        with counter_lock:
            _, watch = self.prepare(None)
            iterator = self.start(plain=True)
        watch.request()
        watch.end()
        components = iterator.next()
        if components is None or iterator.next() is not None:
            found = "none" if components is None else "more"
            message = f"Expected a dataset of one element, but it has {found}."
            raise errors.InvalidArgumentError(message)
        return from_components(self.spec, [Eager.of(as_array(each)) for each in components])

    def counts(self) -> list[int]:
        return [counter.begun for counter in self.counters]

    def counts_in_epoch(self, epoch: int) -> list[int]:
        """Where the counters would stand after `epoch` whole iterations."""
        plan = number_calls(mark_restarts(self.node))
        begun = dict(times(plan.epochs_begun(whole=True), epoch))
        for stage in plan.walk():
            # Every epoch has the elements that the cache has, or else those of the first.
            if isinstance(stage, Cache) and stage.filled is not None:
                begun[stage.filled] = 1
                begun.update((kept, kept.begun) for _, kept in stage.filled_from)
        return [begun.get(counter, 0) for counter in self.counters]

    @cached_property
    def saver(self) -> Saver:
        from feedline._dataset.resume.saving import Saver  # most runs never need it

        return Saver(self.node)


def as_array(value: Any) -> Any:
    """A component as `as_numpy_iterator` gives it, but with an array in place of a scalar."""
    if isinstance(value, bytes):
        return np.array(value, object)
    return np.asarray(value) if isinstance(value, np.generic) else value


def _advance(counters: list[EpochCounter], begun: list[int]) -> None:
    with counter_lock:
        for counter, count in zip(counters, begun, strict=False):
            counter.begun = max(counter.begun, count)
