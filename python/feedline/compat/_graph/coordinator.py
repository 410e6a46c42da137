"""Stops several threads together."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from feedline._base import errors
from feedline._base.namespace import plain_repr

_POLL_SECONDS = 0.05


class Coordinator:
    """Tells threads to stop, and keeps the first exception that made one of them do so.

    Args:
        clean_stop_exception_types: Exceptions that mean a normal end, which `join` does not raise.
            The default is `OutOfRangeError`.
    """

    __repr__ = plain_repr

    def __init__(
        self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None
    ) -> None:
        given = clean_stop_exception_types
        self._clean_types = (errors.OutOfRangeError,) if given is None else tuple(given)
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._error: BaseException | None = None
        self._threads: set[threading.Thread] = set()
        self._joined = False

    def request_stop(self, ex: Any = None) -> None:
        """Tells all to stop. If this is the first request, `join` will raise the exception `ex`.

        `ex` may also be a tuple from `sys.exc_info()`. After `join`, it is raised here.
        """
        error = ex[1] if isinstance(ex, tuple) else ex
        if error is not None and not isinstance(error, BaseException):
            error = ValueError(f"request_stop takes an exception, not {ex!r}.")
        if isinstance(error, self._clean_types):
            error = None
        with self._lock:
            if self._joined and error is not None:
                raise error
            if not self._stop.is_set():
                self._error = error
                self._stop.set()

    def should_stop(self) -> bool:
        """Whether a stop has been requested."""
        return self._stop.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        """Waits for a request to stop, or for `timeout` seconds. Returns `should_stop()`."""
        return self._stop.wait(timeout)

    def clear_stop(self) -> None:
        """Forgets the request and its exception."""
        with self._lock:
            self._joined, self._error = False, None
            self._stop.clear()

    @contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        """A `with` block that hands any exception to `request_stop`, instead of raising it."""
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        """Makes `join` wait for `thread` too."""
        with self._lock:
            self._threads.add(thread)

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Waits for `threads` and the registered ones, and raises any exception of the stop.

        Threads that outlive a request to stop by the grace period raise `RuntimeError`, unless
        `ignore_live_threads` is set.
        """
        with self._lock:
            waited = [*self._threads.union(threads or ())]
        while any(thread.is_alive() for thread in waited):
            if self.wait_for_stop(_POLL_SECONDS):
                break
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in waited:
            if thread.is_alive():
                thread.join(min(max(0.0, deadline - time.monotonic()), threading.TIMEOUT_MAX))
        with self._lock:
            self._joined, self._threads = True, set()
        self.raise_requested_exception()
        names = sorted(thread.name for thread in waited if thread.is_alive())
        if names and not ignore_live_threads:
            raise RuntimeError(f"These threads did not stop in time: {', '.join(names)}.")

    @property
    def joined(self) -> bool:
        """Whether `join` has finished."""
        return self._joined

    def raise_requested_exception(self) -> None:
        """Raises the exception that was given to `request_stop`, if there is one."""
        error, self._error = self._error, None
        if error is not None:
            raise error
