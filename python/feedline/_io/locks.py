"""Locks between processes, which the system releases when their holder dies."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from feedline._base.paths import translated_errors
from feedline._base.urls import is_url


@contextmanager
def locked(name: str, wait: bool = True) -> Iterator[bool]:
    """Holds a lock on a file that exists only for that. Gives False if another holds it.

    Stores and some file systems have no locks. There it always gives True.
    """
    if is_url(name):
        yield True
        return
    process = os.getpid()
    with translated_errors(name):
        number = _lock(name, wait)
    try:
        yield number is not None
    finally:
        if number is not None and os.getpid() == process:
            with suppress(OSError):
                os.remove(name)
            with suppress(OSError):
                fcntl.flock(number, fcntl.LOCK_UN)  # closing is not enough after a fork
            os.close(number)


def _lock(name: str, wait: bool) -> int | None:
    while True:
        with ExitStack() as unless_locked:
            number = os.open(name, os.O_RDWR | os.O_CREAT, 0o666)
            unless_locked.callback(os.close, number)
            try:
                fcntl.flock(number, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                return None
            except OSError:
                pass
            with suppress(FileNotFoundError):  # its last holder has removed it
                if os.path.samestat(os.fstat(number), os.stat(name)):
                    unless_locked.pop_all()
                    return number
