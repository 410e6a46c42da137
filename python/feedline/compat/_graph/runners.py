"""The threads that fill queues. Each makes one call into the core, where its loop runs."""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Iterable
from functools import partial
from typing import Any, cast

from feedline import _core
from feedline._base import errors
from feedline._base.namespace import plain_repr
from feedline.compat._graph.coordinator import Coordinator
from feedline.compat._graph.default_session import session_or_default
from feedline.compat._graph.graph import GraphKeys, add_to_collection
from feedline.compat._graph.queues import QueueBase
from feedline.compat._graph.recording import Recording
from feedline.compat._graph.session import Session
from feedline.compat._graph.state import RunnerStatus, SessionState
from feedline.compat._graph.steps import Step, loop_of
from feedline.compat._graph.tensors import calls_behind

_POLL_SECONDS = 0.05


class QueueRunner:
    """Repeats each of `enqueue_ops` on a thread of its own, and closes `queue` when all have ended.

    A thread ends when its operation raises one of `queue_closed_exception_types`, by default
    `OutOfRangeError`. `close_op` and `cancel_op` replace the ways in which the queue is closed at
    the end and at a stop. `queue_runner_def` and `import_scope` must be None.
    """

    __repr__ = plain_repr

    def __init__(
        self,
        queue: QueueBase | None = None,
        enqueue_ops: Iterable[Any] | None = None,
        close_op: Any = None,
        cancel_op: Any = None,
        queue_closed_exception_types: Iterable[type[BaseException]] | None = None,
        queue_runner_def: Any = None,
        import_scope: Any = None,
    ) -> None:
        if queue_runner_def is not None or import_scope is not None:
            raise ValueError("Saved graphs cannot be loaded: give a queue and enqueue_ops instead.")
        self._enqueue_ops = list(enqueue_ops) if isinstance(enqueue_ops, (list, tuple)) else []
        if not isinstance(queue, QueueBase) or not self._enqueue_ops:
            raise ValueError("A QueueRunner needs a queue, and a list of operations that fill it.")
        self._queue = queue
        self._recording = cast("Recording", queue._handle._graph)
        self._targets = [calls_behind(self._recording, each) for each in self._enqueue_ops]
        self._close_op = queue.close() if close_op is None else close_op
        self._cancel_op = queue.close(True) if cancel_op is None else cancel_op
        self._end_types = tuple(queue_closed_exception_types or (errors.OutOfRangeError,))
        self._exceptions: list[BaseException] = []
        self._running: dict[int, _Threads] = {}  # those that are at work, by the session's number
        queue._has_runner = True

    @property
    def queue(self) -> QueueBase:
        """The queue that it fills."""
        return self._queue

    @property
    def name(self) -> str:
        """The name of the queue."""
        return self._queue.name

    @property
    def enqueue_ops(self) -> list[Any]:
        """The operations that it repeats."""
        return self._enqueue_ops

    @property
    def exceptions_raised(self) -> list[BaseException]:
        """What has ended its threads that had no coordinator."""
        return self._exceptions

    def create_threads(
        self,
        sess: Session,
        coord: Coordinator | None = None,
        daemon: bool = False,
        start: bool = False,
    ) -> list[threading.Thread]:
        """Its threads for `sess`, or none if they are at work already.

        With `coord`, an error stops them all and is raised by `join`, and one more thread closes
        the queue at a stop. Without, it is logged, and raised by a run that waits for the queue.
        """
        if not isinstance(sess, Session):
            raise TypeError(f"sess must be a Session, not {sess!r}.")
        state = sess._state
        state.require_usable()
        state.recording.require_own(self._recording, f"The queue {self.name}")
        with state.lock:
            if int(state.number) in self._running:
                return []
            group = self._running[int(state.number)] = _Threads(self, state, coord)
        threads = [
            threading.Thread(target=work, name=f"QueueRunner-{self.name}-{index}", daemon=daemon)
            for index, work in enumerate(group.jobs)
        ]
        state.threads += threads
        for thread in threads:
            if coord is not None:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads


class _Threads:
    """The threads of one runner in one session. They do not keep the session from being freed."""

    def __init__(self, runner: QueueRunner, state: SessionState, coord: Coordinator | None) -> None:
        self._runner, self._state, self._coord = runner, state, coord
        targets = runner._targets
        # Threads with one operation share its count of runs, and so never draw alike.
        self._loops = {each: state.new_loop(each) for each in dict.fromkeys(targets)}
        self._close, self._cancel = (
            Step(state, (), calls_behind(state.recording, each), ())
            for each in (runner._close_op, runner._cancel_op)
        )
        self.jobs = [partial(self._fill, each) for each in targets]
        self._left = len(targets)
        self._status = state.runners.setdefault(runner.queue._handle._slot, RunnerStatus())
        self._status.running += self._left
        self._status.failure, self._status.has_coordinator = None, coord is not None
        if coord is not None:
            self.jobs.append(partial(self._cancel_at_stop, coord))
        state.on_close.append(self._stop_loops)

    def _stop_loops(self) -> None:
        for loop in self._loops.values():
            _core.Op("stop_loop", {}).run([loop], 0)

    def _cancel_at_stop(self, coord: Coordinator) -> None:
        while not coord.wait_for_stop(_POLL_SECONDS):
            if self._state.closed:
                return
        self._stop_loops()
        _close_queue(self._cancel)

    def _fill(self, target: tuple[int, ...]) -> None:
        runner, has_ended = self._runner, False
        try:
            loop_of(self._state, target, has_siblings=len(runner._targets) > 1)(self._loops[target])
        except runner._end_types:
            has_ended = True
        except Exception as error:
            self._report(error)
        finally:
            with self._state.lock:
                self._left -= 1
                self._status.running -= 1
                is_last = self._left == 0
                if is_last:
                    del runner._running[int(self._state.number)]
            if is_last and has_ended:
                _close_queue(self._close)

    def _report(self, error: Exception) -> None:
        coord = self._coord
        if self._state.closed or (coord is not None and coord.should_stop()):
            return
        self._status.failure = self._status.failure or error
        if coord is not None:
            coord.request_stop(error)
            return
        self._runner._exceptions.append(error)
        logging.getLogger("feedline").error("A thread of %r failed: %s", self._runner.name, error)


def _close_queue(step: Step) -> None:
    # Another thread may have closed it first.
    with contextlib.suppress(errors.CancelledError):
        step.run({}, 0)


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    """Adds `qr` to a collection of the default graph, for `start_queue_runners`."""
    add_to_collection(collection, qr)


def start_queue_runners(
    sess: Session | None = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    """Starts the threads that fill the queues of a session's graph, and returns them.

    Args:
        sess: The session. By default it is the default session.
        coord: A `Coordinator` that can stop the threads, and whose `join` raises their errors.
        daemon: Lets the program exit while the threads still run.
        start: If false, the threads are made but not started.
        collection: The collection of the graph that holds the runners.

    Raises:
        ValueError: No session is given, and there is no default session.
    """
    sess = session_or_default(sess, "sess")
    if not isinstance(sess, Session):
        raise TypeError(f"sess must be a Session, not {sess!r}.")
    runners = sess.graph.get_collection(collection)
    return [
        each for runner in runners for each in runner.create_threads(sess, coord, daemon, start)
    ]
