"""Iterating a plan."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from feedline import _core
from feedline._base import errors, failures
from feedline._dataset.compiled import Compiled
from feedline._dataset.losses import Skipped, loss_from_core
from feedline._dataset.optional import Optional
from feedline._dataset.progress import Progress
from feedline._dataset.sharing.shares import as_written, may_overlap
from feedline._dataset.sharing.watch import Watch
from feedline._plan.counters import counter_lock
from feedline._plan.first_release import (
    element_keyed,
    skipping_as_first_release,
    without_idle_sources,
)
from feedline._plan.stage import Stage
from feedline._plan.stages.choose import era_of, mixture_of
from feedline._program.context import current
from feedline._values import delivered, structure

if TYPE_CHECKING:
    from feedline._dataset.resume.positions import SourceCounts
    from feedline._dataset.resume.state import Encoder, Origin
    from feedline._dataset.stats import Stats

# The core's progress, and then the values of the plan's epoch counters.
Snapshot = tuple[tuple[Any, ...], list[int]]
# An iterator's own state, or those of all ranks.
States = Mapping[str, Any] | Sequence[Mapping[str, Any]]

_core.set_delivered_classes(delivered.Array, delivered.Bytes)


class Iterator:
    """One epoch of a `Dataset`. Get one from `iter(dataset)` or `dataset.iterator()`.

    After an error, `next` goes on with the element that follows. Several threads may share one
    iterator.

    Example:
        >>> iterator = iter(tf.data.Dataset.range(3))
        >>> int(next(iterator)), int(next(iterator))
        (0, 1)
    """

    _plain = False
    _warns_if_empty = True

    def __init__(
        self,
        compiled: Compiled,
        counts: Sequence[int] | None = None,
        adopt: Callable[[Compiled], None] | None = None,
    ) -> None:
        # When a state is loaded, `adopt` gives the dataset a plan that has the saved seeds.
        self._compiled = compiled
        self._adopt = adopt
        self._advances = counts is None
        self._offset = 0
        self._overlaps = False
        self._encoder: Encoder | None = None
        self._old_release: str | None = None  # the earlier release whose rules this epoch follows
        self._running = compiled  # after a restore, it may be a variant for this epoch alone
        self._started = time.perf_counter()
        self._build = structure.builder(compiled.spec, plain=self._plain)
        with counter_lock:
            self._first_counts, watch = compiled.prepare(counts)
            self._native = compiled.start(plain=self._plain, counts=counts)
        self._watch: Watch | None = watch

    def __repr__(self) -> str:
        return f"<Iterator element_spec={self.element_spec!r}>"

    @property
    def element_spec(self) -> Any:
        """The specs of the elements, nested as they are."""
        return self._compiled.spec

    @property
    def skipped(self) -> Skipped:
        """What `ignore_errors` has dropped on the way to the elements delivered so far."""
        total, listed = self._native.losses()
        return Skipped((loss_from_core(*each) for each in listed), total)

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        if self._watch is not None:
            self._watch = self._watch.request()
        if (turns := current.turns) is not None:
            turns.reach(self)
        taken: list[list[Any]] = []
        try:
            if (components := self._native.next(taken)) is not None:
                return self._build(components)
        except BaseException:  # Ctrl-C may come after any call, and must lose no element
            self._native.give_back(taken)
            raise
        self._note_end()
        self._warn_if_all_was_skipped()
        raise StopIteration

    def _note_end(self) -> None:
        if (watch := self._watch) is not None:
            watch.end()
            self._watch = None

    def _warn_if_all_was_skipped(self) -> None:
        """Without this, a loop over a dataset that is all damaged would look like a success."""
        progress = Progress(*self._native.progress())
        elements, losses = progress.elements, sum(progress.losses)
        if losses and not elements and not self._offset and self._warns_if_empty:
            self._warns_if_empty = False
            listed = self._native.losses()[1]
            first = f" The first: {loss_from_core(*listed[0])}" if listed else ""
            failures.warn(
                f"The dataset gave no elements, and ignore_errors skipped {losses:,}.{first}"
            )

    def next(self) -> Any:
        """Returns the next element, as `next(iterator)` does.

        Raises:
            StopIteration: The epoch has ended.
        """
        return self.__next__()

    def get_next(self) -> Any:
        """Returns the next element.

        Raises:
            OutOfRangeError: The epoch has ended.
        """
        try:
            return self.__next__()
        except StopIteration:
            raise errors.OutOfRangeError("End of sequence") from None

    def get_next_as_optional(self) -> Optional:
        """Returns an `Optional` that holds the next element, or is empty if the epoch has ended."""
        optional = Optional.empty(self._compiled.spec)
        optional._values += islice(self, 1)  # in one step, so that Ctrl-C cannot lose it
        return optional

    def stats(self) -> Stats:
        """Returns what each stage has done so far, and which one is slow. Print it for a table.

        Example:
            >>> iterator = iter(tf.data.Dataset.range(6).batch(2))
            >>> batches = list(iterator)
            >>> iterator.stats().stages[-1].elements
            3
        """
        from feedline._dataset.stats import collect  # slow to import

        elapsed = time.perf_counter() - self._started
        return collect(self._running.stages, self._running.sites, self._native, elapsed)

    def state_dict(self) -> dict[str, Any]:
        """Returns the position after the last element, as a small dict that JSON can hold.

        The state has counts, seeds and a fingerprint of the pipeline and its files. It holds no
        elements.

        Example:
            >>> dataset = tf.data.Dataset.range(5)
            >>> iterator = iter(dataset)
            >>> int(next(iterator))
            0
            >>> resumed = iter(dataset)
            >>> resumed.load_state_dict(iterator.state_dict())
            >>> [int(x) for x in resumed]
            [1, 2, 3, 4]
        """
        if self._encoder is None:
            release = self._old_release or _core.VERSION
            saver = self._compiled.saver
            self._encoder = saver.encoder(self._running, self._first_counts, self._offset, release)
        progress, counters = self._snapshot()
        return self._encoder.encode(counters, Progress(*progress))

    def _snapshot(self) -> Snapshot:
        """The part of a state that changes with each element."""
        progress = self._native.progress()
        with counter_lock:
            return progress, self._compiled.counts()

    def source_counts(self) -> list[SourceCounts]:
        """Returns how many elements and passes each dataset of the pipeline's mixture has given.

        The mixture is the `sample_from_datasets` or `choose_from_datasets` that all elements come
        from. The counts are those of this rank, as of the last element that it has delivered. They
        include what later stages have dropped or still hold, and they go on after a restore.

        Raises:
            ValueError: There is no such mixture, or a later `cache` or `unique` hides its counts.

        Example:
            >>> a, b = tf.data.Dataset.range(2).repeat(), tf.data.Dataset.range(9)
            >>> choices = tf.data.Dataset.from_tensor_slices([0, 0, 1, 0])
            >>> iterator = iter(tf.data.Dataset.choose_from_datasets([a, b], choices))
            >>> elements = list(iterator)
            >>> iterator.source_counts()
            [SourceCounts(elements=3, passes=1), SourceCounts(elements=1, passes=0)]
        """
        from feedline._dataset.resume import positions  # most runs never need it

        mixture = mixture_of(self._running.node)
        position = Progress(*self._snapshot()[0]).position or _core.Position()
        counts = positions.source_counts(position.settled(), mixture.eras) if mixture else None
        if counts is None:
            raise ValueError(
                "source_counts needs a pipeline whose elements all come from one "
                "sample_from_datasets or choose_from_datasets, with no cache or unique after it."
            )
        return counts

    def load_state_dict(self, state_dict: States, *, allow_mixture_change: bool = False) -> None:
        """Continues from a saved position, which may come from another process.

        The dataset takes on the saved seeds and epoch, so its later epochs are the same too. The
        first `next` reads again what the pipeline's buffers held.

        Args:
            state_dict: What `state_dict` returned for an iterator of the same pipeline, or the list
                of all ranks' states that `data.gather_states` returned. After
                `distribute(lanes=...)`, that list fits any world size that divides the lanes.
            allow_mixture_change: Lets the `sample_from_datasets` that all elements come from have
                other weights, further datasets or fewer. Each dataset that remains goes on where it
                was, and a new one starts at its beginning.

        Raises:
            FailedPreconditionError: The state comes from another pipeline or from other files. Or
                a rank is missing from the list, or is there twice, or saved at another step.
            InvalidArgumentError: It is not a state, or is damaged.
        """
        from feedline._dataset.resume.lists import state_for  # most runs never need it

        saved = state_for(self._compiled, state_dict)
        # An epoch that release 0.1.0 began must end with the random numbers of that release.
        is_old = saved.origin.release == "0.1.0"
        ours = self._as_saved(saved.origin)
        saved = ours.saver.remixed(saved, ours, allow=allow_mixture_change)
        plan, remainder, progress, offset = ours.saver.restore(saved, len(ours.counters))
        remainder = skipping_as_first_release(element_keyed(remainder)) if is_old else remainder
        later = ours if plan is ours.node else Compiled(plan, optimise=ours.optimise)
        now = later if remainder is plan else Compiled(remainder, optimise=ours.optimise)
        if now.layout != saved.origin.layout:
            if era_of(remainder):
                raise errors.FailedPreconditionError(
                    "The state's mixture has been changed, so it fits only a pipeline that is run "
                    "as it was then. Undo any change to prefetch, options or feedline's version."
                )
            progress = progress._replace(position=None)
        passes = saved.origin.passes
        with counter_lock:
            native = now.start_at(passes, progress, plain=self._plain, advances=self._advances)
            if self._advances:
                for counter, begun in zip(ours.counters, saved.counters, strict=True):
                    counter.move_to(begun)
        # Shards that overlapped in 0.1.0 stay as they were, but only until this epoch ends.
        self._overlaps = is_old and may_overlap(ours.node)
        if self._adopt is not None and not self._overlaps:
            self._adopt(later)
        self._compiled, self._running, self._native, self._encoder = later, now, native, None
        self._first_counts, self._offset = passes, offset
        self._old_release = "0.1.0" if is_old else None
        self._watch = None if self._overlaps else Watch(later.sharing, passes, None)
        self._started = time.perf_counter()

    def _as_saved(self, saved: Origin) -> Compiled:
        """The plan, or else the form that release 0.1.0 gave it, if only that fits the state."""
        ours = self._compiled
        if not ours.saver.is_foreign(saved):
            return ours
        is_corrected = any(node.as_written for node in ours.node.walk())
        for plan in (ours.node, self._as_written()) if is_corrected else (ours.node,):
            earlier = Compiled(without_idle_sources(plan), optimise=ours.optimise)
            if not earlier.saver.is_foreign(saved):
                return earlier
        return ours

    def _as_written(self) -> Stage:
        return as_written(self._compiled.node)

    def __reduce__(self) -> Any:
        raise TypeError("An iterator cannot be pickled or copied. Its Dataset can.")


class NumpyIterator(Iterator):
    """An `Iterator` of plain numpy arrays and `bytes`. Get one from `as_numpy_iterator()`."""

    _plain = True
