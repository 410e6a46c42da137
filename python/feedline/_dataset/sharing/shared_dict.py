"""A small dict that a process shares with the workers that it forks or spawns."""

from __future__ import annotations

import fcntl
import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import context, reduction
from typing import Any

# A lock on a file belongs to the whole process, so threads need another.
_thread_lock = threading.Lock()


def _replace_thread_lock() -> None:
    global _thread_lock
    _thread_lock = threading.Lock()


os.register_at_fork(after_in_child=_replace_thread_lock)


class SharedDict:
    """It lives in a file without a name, so nothing is left behind by a process that is killed.

    Pickled for a new process, it stays shared. Pickled or copied otherwise, it gives a new dict
    with the same entries.
    """

    def __init__(self, entries: dict[Any, Any], inherited: Any = None) -> None:
        self._file = _nameless_file() if inherited is None else inherited.detach()
        weakref.finalize(self, os.close, self._file).atexit = False
        if inherited is None:
            self._write(entries)

    @contextmanager
    def edit(self) -> Iterator[dict[Any, Any]]:
        """The entries, which may be changed. Everybody else waits until the block ends."""
        with _thread_lock:
            fcntl.lockf(self._file, fcntl.LOCK_EX)
            try:
                entries = pickle.loads(os.pread(self._file, os.fstat(self._file).st_size, 0))
                yield entries
                self._write(entries)
            finally:
                fcntl.lockf(self._file, fcntl.LOCK_UN)

    def _write(self, entries: dict[Any, Any]) -> None:
        # One write, so a worker that is killed leaves it whole. What follows a pickle is ignored.
        os.pwrite(self._file, pickle.dumps(entries), 0)

    def __reduce__(self) -> tuple[Any, ...]:
        if context.get_spawning_popen() is not None:
            return SharedDict, ({}, reduction.DupFd(self._file))
        with self.edit() as entries:
            return SharedDict, (entries,)


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):  # it needs no writable folder
        return os.memfd_create("feedline-epochs")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
