"""What one session holds: its resources, its iterators and the threads that fill its queues."""

from __future__ import annotations

import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from feedline import _core
from feedline._base import errors
from feedline._plan.lowering import Lowering
from feedline._program import seeds
from feedline._program.draws import Drawn, derive, derive_key
from feedline.compat._graph.recording import Recording

# What a wait is for, as in cpp/session/queue.h.
_ELEMENTS, _ROOM = 0, 1
# A waiting thread checks 25 times a second. Another thread may be about to start the runners.
_ROUNDS_WITH_MAIN_THREAD = 50
_ROUNDS_WITHOUT_IT = 1500
_SECONDS_TO_END_THREADS = 2.0
_CLOSED = "The session was closed."

_numbers = itertools.count()
_iteration_numbers = itertools.count()
_states: weakref.WeakValueDictionary[int, SessionState] = weakref.WeakValueDictionary()


class SessionCall:
    """The function of a "python" operation whose first input is the session's number."""

    def __init__(self, function: Callable[..., list[Any]]) -> None:
        self.function = function

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        return self.function(_states[int(arrays[0])], *arrays[1:])


class _SaltedLowering(Lowering):
    """Without a global seed, what was not given a seed draws other values in each session."""

    def __init__(self, salt: int | None) -> None:
        super().__init__()
        self._salt = salt

    def _leaf(self, value: Any) -> Any:
        if isinstance(value, Drawn) and self._salt is not None:
            return int(derive(self._salt, value))
        return super()._leaf(value)


class RunnerStatus:
    """The state of the runners of one queue in one session."""

    def __init__(self) -> None:
        self.running = 0
        self.failure: BaseException | None = None
        self.has_coordinator = False

    @property
    def is_abandoned(self) -> bool:
        """Whether no thread is left to fill the queue or to close it."""
        return not (self.running or self.has_coordinator)


class _Waits(threading.local):
    deadline: float | None = None
    alone_at: int | None = None


class SessionState:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.number = np.array(next(_numbers), np.int64)
        self.lock = threading.RLock()
        self.closed = False
        self.waits = _Waits()
        self.main_thread_rounds = 0
        self.iterators: dict[bytes, Any] = {}
        self.runners: dict[int, RunnerStatus] = {}  # by the slot of the queue
        self.threads: list[threading.Thread] = []
        self.on_close: list[Callable[[], None]] = []
        self._process = os.getpid()
        self._salt = seeds.fresh_seed() if seeds.current_seed() is None else None
        # Numbers the iterators' epochs. With a global seed, each session draws the same in them.
        self.iteration_numbers = itertools.count() if self._salt is None else _iteration_numbers
        self._loop_salts: dict[int, int] = {}
        self._draw_counts: dict[int, int] = {}  # by the number of the call
        self._resources: dict[int, Any] = {}
        _states[int(self.number)] = self

    def require_usable(self) -> None:
        if self.closed:
            raise RuntimeError("The session is closed.")
        if os.getpid() != self._process:
            raise errors.FailedPreconditionError(
                "This session was made before a fork. Make a new one in the child."
            )

    def operation(self, name: str, /, **attrs: Any) -> _core.Op:
        return _core.Op(name, _SaltedLowering(self._salt).attrs(attrs))

    def new(self, name: str, /, **attrs: Any) -> Any:
        """The one result of an operation without inputs."""
        return self.operation(name, **attrs).run([], 0)[0]

    def count_draws(self, calls: list[int]) -> int:
        """What those calls, which have a `seed=`, draw from in this run.

        Each counts only the runs that need it, so equal seeds agree in separate runs too.
        """
        with self.lock:
            count = max(self._draw_counts.get(each, 0) for each in calls)
            self._draw_counts.update(dict.fromkeys(calls, count + 1))
        return derive_key(0, count)

    def new_loop(self, targets: Iterable[int]) -> Any:
        """The state of threads that repeat those calls.

        Loops that share a random operation must draw differently. Others draw alike, so that
        operations with one seed agree across runners.
        """
        calls = self.recording.calls
        keyed = [n for n in self.recording.needs((), targets)[0] if calls[n].operation.keyed]
        salt = 1 + max((self._loop_salts.get(number, 0) for number in keyed), default=0)
        self._loop_salts.update(dict.fromkeys(keyed, salt))
        return self.new("new_loop", salt=salt)

    def resource(self, slot: int) -> Any:
        with self.lock:
            if slot not in self._resources:
                self._resources[slot] = self.recording.resources[slot](self)
            return self._resources[slot]

    def watch(self, name: str, check: Callable[[SessionState], str | None] | None = None) -> Any:
        """The core's callback for a long wait. `check` says why no element can come, or None."""
        number = int(self.number)  # The core holds the callback, which must not hold the session.

        def while_waiting(arrays: list[Any], key: int) -> list[Any]:
            state = _states.get(number)
            if state is None:
                raise errors.CancelledError(_CLOSED)
            state._check_wait(name, int(arrays[0]), int(arrays[1]), check)
            return []

        return while_waiting

    def check_deadline(self, name: str = "get_next") -> None:
        """Ends a wait if the session is closed, or if the run is out of time."""
        if self.closed:
            raise errors.CancelledError(_CLOSED)
        if self.waits.deadline is not None and time.monotonic() >= self.waits.deadline:
            raise errors.DeadlineExceededError(f"The time ran out while waiting for {name!r}.")

    def _check_wait(self, name: str, awaited: int, rounds: int, check: Any) -> None:
        self.check_deadline(name)
        if threading.current_thread() is threading.main_thread():
            self.main_thread_rounds = rounds
        is_alone = threading.active_count() == 1
        if awaited == _ELEMENTS and (reason := check(self)) is not None:
            all_wait = min(rounds, self.main_thread_rounds) >= _ROUNDS_WITH_MAIN_THREAD
            if is_alone or all_wait or rounds >= _ROUNDS_WITHOUT_IT:
                raise errors.FailedPreconditionError(reason)
        # One round more, since the last other thread may just have done its part and ended.
        if is_alone and self.waits.deadline is None and awaited in (_ELEMENTS, _ROOM):
            if self.waits.alone_at == rounds - 1:
                lack = "too few elements" if awaited == _ELEMENTS else "no room"
                raise errors.FailedPreconditionError(
                    f"This run would wait for ever: the queue {name!r} has {lack}, and no other "
                    "thread is alive to change that."
                )
            self.waits.alone_at = rounds

    def first_failure(self) -> BaseException | None:
        return next((each.failure for each in self.runners.values() if each.failure), None)

    def close(self) -> None:
        self.closed = True
        if os.getpid() != self._process:
            return
        while self.on_close:
            self.on_close.pop()()
        deadline = time.monotonic() + _SECONDS_TO_END_THREADS
        for thread in self.threads:
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(max(0.0, deadline - time.monotonic()))
        self._resources.clear()
        self.iterators.clear()


def new_resource(name: str, /, **attrs: Any) -> Callable[[SessionState], Any]:
    return lambda state: state.new(name, **attrs)
