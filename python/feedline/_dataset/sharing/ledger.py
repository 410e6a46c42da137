"""A small JSON value that a process shares with the workers that it forks or spawns."""

from __future__ import annotations

import fcntl
import json
import os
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


class Ledger:
    """It lives in a file without a name, so nothing is left behind by a process that is killed.

    Pickled for a new process, it stays shared. Pickled or copied otherwise, it gives a new ledger
    with the same entries.
    """

    def __init__(self, entries: dict[str, Any], inherited: Any = None) -> None:
        self._file = _nameless_file() if inherited is None else inherited.detach()
        weakref.finalize(self, os.close, self._file).atexit = False
        if inherited is None:
            self._write(entries)

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        """The entries, which may be changed. Everybody else waits until the block ends."""
        with _thread_lock:
            fcntl.lockf(self._file, fcntl.LOCK_EX)
            try:
                entries = json.loads(os.pread(self._file, os.fstat(self._file).st_size, 0))
                yield entries
                self._write(entries)
            finally:
                fcntl.lockf(self._file, fcntl.LOCK_UN)

    def _write(self, entries: dict[str, Any]) -> None:
        # One write, padded over the old text, so a worker that is killed leaves it whole.
        os.pwrite(self._file, json.dumps(entries).encode().ljust(os.fstat(self._file).st_size), 0)

    def __reduce__(self) -> tuple[Any, ...]:
        if context.get_spawning_popen() is not None:
            return Ledger, ({}, reduction.DupFd(self._file))
        with self.edit() as entries:
            return Ledger, (entries,)


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):  # it needs no writable folder
        return os.memfd_create("feedline-epochs")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
