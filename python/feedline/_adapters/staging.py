"""An iterator that hands elements to a framework, some of them before they are asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from feedline._dataset.dataset import Dataset
from feedline._dataset.iterator import NumpyIterator, Snapshot, States
from feedline._dataset.losses import Skipped
from feedline._dataset.progress import Progress

# Begins to convert an element's components, and returns the function that gives the result.
Start = Callable[[Sequence[Any]], Callable[[], Any]]


_BURST_BYTES = 4 << 20
_BURST_ELEMENTS = 32


class _Staged(NamedTuple):
    before: Snapshot
    finish: Callable[[], Any]


class StagedIterator(NumpyIterator):
    """An iterator that prepares `depth` elements before they are asked for.

    Errors are still raised in order, and a saved state counts only what was delivered. With no
    `epoch`, it runs the dataset's next epoch. Only one thread may use it.
    """

    def __init__(self, dataset: Dataset, epoch: int | None, start: Start, depth: int) -> None:
        compiled = dataset._compile()
        counts = None if epoch is None else compiled.counts_in_epoch(epoch)
        super().__init__(compiled, counts, dataset._adopt)
        self._start = start
        self._depth = depth
        self._staged: deque[_Staged] = deque()

    def __next__(self) -> Any:
        if self._watch is not None:
            self._watch = self._watch.request()
        while len(self._staged) <= self._depth:
            self._stage()
        return self._deliver()

    def _deliver(self) -> Any:
        staged = self._staged[0]
        try:
            return self._staged.popleft().finish()
        except StopIteration:
            self._note_end()
            raise
        except Exception:
            raise
        except BaseException:  # as by Ctrl-C
            if not self._staged or self._staged[0] is not staged:
                self._staged.appendleft(staged)
            raise

    def _stage(self) -> Sequence[Any] | None:
        """Starts one more element. Returns its components, or None for an error or the end."""
        before = NumpyIterator._snapshot(self)
        taken: list[list[Any]] = []
        try:
            if self._native.next(taken) is None:
                self._warn_if_all_was_skipped()
                raise StopIteration
            # Unlike a call of `append`, this cannot be interrupted once it is done.
            self._staged += [_Staged(before, self._start(taken[0]))]
        except Exception as error:
            self._staged.append(_Staged(before, partial(_raise, [error])))
            return None
        except BaseException:  # as by Ctrl-C
            self._native.give_back(taken)
            raise
        return taken[0]

    @property
    def skipped(self) -> Skipped:
        """What `ignore_errors` has dropped on the way to the elements delivered so far."""
        met = super().skipped
        if not self._staged:
            return met
        total = sum(Progress(*self._staged[0].before[0]).losses)
        return Skipped(met[: max(len(met) - (met.total - total), 0)], total)

    def load_state_dict(self, state_dict: States, *, allow_mixture_change: bool = False) -> None:
        """Continues from a saved position.

        Args:
            state_dict: What `state_dict` or `data.gather_states` returned, for the same pipeline.
            allow_mixture_change: Lets `sample_from_datasets` have other weights or datasets.
        """
        super().load_state_dict(state_dict, allow_mixture_change=allow_mixture_change)
        self._staged.clear()

    def _snapshot(self) -> Snapshot:
        return self._staged[0].before if self._staged else super()._snapshot()


class BurstIterator(StagedIterator):
    """Converts, and later frees, small elements that are ready several at a time.

    After a training step the CPU's caches are cold, and the first conversion takes many times as
    long as the next. How far ahead this runs depends on timing, so it needs an `epoch`.
    """

    def __init__(self, dataset: Dataset, epoch: int, start: Start, depth: int) -> None:
        super().__init__(dataset, epoch, start, depth)
        self._burst: list[_Staged] = []

    def __next__(self) -> Any:
        if self._depth > 0:
            return super().__next__()
        if self._watch is not None:
            self._watch = self._watch.request()
        if not self._staged:
            self._burst = []
            first = self._stage()
            size = _BURST_BYTES if first is None else sum(map(_bytes_of, first))
            for _ in range(min(_BURST_BYTES // max(size, 1), _BURST_ELEMENTS) - 1):
                if not self._native.ready() or self._stage() is None:
                    break
            self._burst = list(self._staged)
        return self._deliver()


def _bytes_of(component: Any) -> int:
    # The size of strings is not known without a walk over them, so they count as large.
    is_text = isinstance(component, bytes) or component.dtype == object
    return _BURST_BYTES if is_text else int(component.nbytes)


def _raise(errors: list[Exception]) -> NoReturn:
    raise errors.pop()
