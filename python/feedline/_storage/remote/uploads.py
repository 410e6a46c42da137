"""Writing a remote file, whose parts leave for the store while it is being written."""

from __future__ import annotations

import asyncio
import atexit
import concurrent.futures
import io
import os
import shutil
import threading
import weakref
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from feedline._base import errors
from feedline._storage.remote import clients, faults, loop, transfers
from feedline._storage.remote.parts import SMALLEST_PART, Part, Parts
from feedline._storage.remote.store import Store

_MOST_IN_FLIGHT = 4 * SMALLEST_PART  # or one part, once they have grown beyond that
_BYTES_PER_TIMEOUT = 1 << 20  # a connection that is slower counts as stalled
_SECONDS_TO_SETTLE = 5


class Upload:
    """A binary file to write, which nobody sees before `flush` or `close`. Threads may share it.

    A failure removes what the store has got. If that loses bytes, all later calls raise too, and
    otherwise `close` may be called again. In a forked child, it stores nothing.
    """

    _part_size: int
    _sent_parts: int
    _is_committed: bool

    def __init__(self, name: str, append: bool = False) -> None:
        clients.require_client(name)
        self._name, self._process = name, os.getpid()
        self._lock = threading.RLock()
        self._is_closed = False
        self._failure: BaseException | None = None
        self._stored_size: int | None = None
        self._parts: Parts | None = None
        self._start_anew()
        if append:
            with self._unless_lost():
                self._copy_stored()

    def write(self, data: Any) -> None:
        rest = memoryview(data).cast("B")
        with self._lock, self._unless_lost():
            if self._is_committed:
                self._reopen()
            while rest:
                if self._buffer.tell() == self._part_size:  # only now: the last part needs bytes
                    self._part_size = self._open_parts().size_of(self._sent_parts)
                if self._buffer.tell() == self._part_size:
                    self._send(is_last=False)
                rest = rest[self._buffer.write(rest[: self._part_size - self._buffer.tell()]) :]

    def tell(self) -> int:
        return self._sent_size + self._buffer.tell()

    def flush(self) -> None:
        """Stores all that has been written so far."""
        if os.getpid() != self._process:
            return
        with self._lock:
            if self._failure is not None:
                raise self._failure
            if self._is_closed or self.tell() == self._stored_size:
                return
            if self._sent_size:
                self._commit()
            else:
                with self._aborted_on_failure():
                    data, parts = self._buffer.getvalue(), self._open_parts()
                    loop.wait(self._request(lambda: parts.put(data), len(data)))
            self._stored_size = self.tell()

    def close(self) -> None:
        if os.getpid() == self._process:
            with self._lock:
                self.flush()
                self._release()

    def discard(self) -> None:
        """Stores nothing more, and removes the parts that have been sent."""
        if os.getpid() == self._process:
            with self._lock:
                self._failure = None
                self._abort()
                self._release()

    def discard_after(self, raised: BaseException | None) -> bool:
        """Discards the file, and says so, if `raised` ended its `with` block as a failure."""
        is_success = isinstance(raised, SystemExit) and not raised.code
        if raised is None or is_success or isinstance(raised, GeneratorExit):
            return False
        self.discard()
        return True

    @staticmethod
    def finish_when_dropped(owner: object, finish: Callable[[], None]) -> Callable[[], None]:
        """Calls `finish` when `owner` is dropped, or at exit. The result cancels that."""
        # At exit it may be too late to start the loop.
        finalizer = weakref.finalize(owner, _finish_if_own, finish, loop.current(), os.getpid())
        # So it precedes the finalizers with which clients close their connections.
        atexit.register(finalizer)

        def cancel() -> None:
            finalizer.detach()
            atexit.unregister(finalizer)

        return cancel

    def _start_anew(self) -> None:
        if self._parts is not None:
            self._parts.release()
        self._parts = None
        self._buffer, self._part_size = io.BytesIO(), SMALLEST_PART
        self._sent_size = self._sent_parts = 0
        self._in_flight: deque[tuple[concurrent.futures.Future[None], int]] = deque()
        self._is_committed = self._is_aborting = False

    def _release(self) -> None:
        self._is_closed = True
        self._start_anew()

    def _copy_stored(self) -> None:
        try:
            stored = transfers.reader(self._name)
        except errors.NotFoundError:
            return
        with stored:
            shutil.copyfileobj(stored, self, SMALLEST_PART)

    def _reopen(self) -> None:
        """No store adds parts to an object, so a write after `flush` sends all of it again."""
        self._start_anew()
        self._copy_stored()
        if self.tell() != self._stored_size:
            with clients.about(self._name):
                raise errors.AbortedError("Another process has written to this file meanwhile.")

    def _open_parts(self) -> Parts:
        async def make(store: Store, path: str) -> Parts:
            return store.parts(path)

        if self._parts is None:
            self._parts = loop.wait(clients.request_about(self._name, make))
        return self._parts

    def _send(self, is_last: bool) -> None:
        parts = self._open_parts()
        if not self._sent_parts:
            loop.wait(self._request(parts.begin))
        part = Part(self._sent_parts, self._sent_size, self._buffer.getvalue(), is_last)
        size = len(part.data)
        self._wait_for_parts(0 if parts.in_order else _MOST_IN_FLIGHT - size)
        sending = self._request(lambda: parts.send(part), size)
        self._in_flight.append((asyncio.run_coroutine_threadsafe(sending, loop.current()), size))
        self._sent_parts, self._sent_size = part.number + 1, part.end
        self._buffer, self._part_size = io.BytesIO(), parts.size_of(self._sent_parts)

    def _wait_for_parts(self, most_bytes: int = 0) -> None:
        while self._in_flight and sum(size for _, size in self._in_flight) > most_bytes:
            self._in_flight[0][0].result()
            self._in_flight.popleft()

    def _commit(self) -> None:
        parts, size = self._open_parts(), self.tell()
        with self._unless_lost():
            if self._buffer.tell():
                self._send(is_last=True)
            self._wait_for_parts()
        with self._aborted_on_failure() if parts.keeps_bytes else self._unless_lost():
            loop.wait(self._request(lambda: parts.commit(size)))
        self._is_committed = not parts.keeps_bytes

    def _request(
        self, action: Callable[[], Awaitable[None]], size: int = 0
    ) -> Coroutine[Any, Any, None]:
        # Clients notice a server that does not answer, but not one that does not read.
        is_timed = size and self._parts is not None and not self._parts.keeps_bytes
        seconds = faults.timeout() * (2 + size / _BYTES_PER_TIMEOUT) if is_timed else None

        async def attempt(store: Store, path: str) -> None:
            if self._is_aborting:
                raise errors.CancelledError("The write was given up.")
            async with asyncio.timeout(seconds):
                await action()

        return clients.request_about(self._name, attempt)

    @contextmanager
    def _unless_lost(self) -> Iterator[None]:
        """For work whose failure loses bytes."""
        if self._failure is not None:
            raise self._failure
        if self._is_closed:
            raise errors.FailedPreconditionError("The writer is closed.")
        try:
            yield
        except BaseException as error:
            message = "An earlier write was interrupted, so bytes are missing."
            is_interrupt = not isinstance(error, Exception)
            self._failure = errors.CancelledError(message) if is_interrupt else error
            self._abort(error)
            self._start_anew()
            raise

    @contextmanager
    def _aborted_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._abort(error)
            raise

    def _abort(self, cause: BaseException | None = None) -> None:
        if (parts := self._parts) is None or self._is_committed:
            return
        futures = [future for future, _ in self._in_flight]
        self._is_aborting = True
        try:
            concurrent.futures.wait(futures, _SECONDS_TO_SETTLE)  # a late part would be kept
        finally:
            for future in futures:
                future.cancel()
            self._is_aborting = False
        try:
            loop.wait(clients.request(self._name, lambda store, path: parts.abort()))
        except errors.OpError:
            if cause is not None:
                cause.add_note("Parts may be left in the store. `feedline recover` removes them.")


class _Stream(io.RawIOBase):
    """For code that wants a file of Python's. Its `flush` stores nothing."""

    def __init__(self, upload: Upload) -> None:
        self._upload = upload

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._upload.write(data)
        return memoryview(data).nbytes


@contextmanager
def whole_file(name: str) -> Iterator[BinaryIO]:
    upload = Upload(name)
    try:
        yield cast(BinaryIO, _Stream(upload))
        upload.close()
    finally:
        upload.discard()


def _finish_if_own(finish: Callable[[], None], running: loop.Loop, process: int) -> None:
    if os.getpid() != process:
        return
    if threading.current_thread() is running.thread:  # which must not wait for itself
        threading.Thread(target=finish, daemon=False).start()
    else:
        finish()
