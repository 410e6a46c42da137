"""TensorFlow 1's logging functions, over one logger of Python's."""

from __future__ import annotations

import itertools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from feedline._base.failures import user_line

_LOGGER = logging.getLogger("feedline.compat.v1")
_CALLS: defaultdict[tuple[str, int], Iterator[int]] = defaultdict(itertools.count)


class _LastResort(logging.Handler):
    """Writes to standard error unless the program has set up logging, at any level."""

    def emit(self, record: logging.LogRecord) -> None:
        if not logging.root.handlers and _LOGGER.handlers == [self] and logging.lastResort:
            logging.lastResort.handle(record)


_LOGGER.addHandler(_LastResort())


def _write(level: int, msg: Any, args: tuple[Any, ...], **options: Any) -> None:
    _LOGGER.log(level, msg, *args, **{"stacklevel": 3, **options})


def log(level: int, msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs `msg % args` at `level`."""
    _write(level, msg, args, **kwargs)


def _at(level: int) -> Callable[..., None]:
    def write(msg: Any, *args: Any, **kwargs: Any) -> None:
        _write(level, msg, args, **kwargs)

    write.__doc__ = f"Logs `msg % args` at the level {logging.getLevelName(level)}."
    return write


debug = _at(logging.DEBUG)
info = _at(logging.INFO)
warning = _at(logging.WARNING)
error = _at(logging.ERROR)
fatal = _at(logging.FATAL)


def log_if(level: int, msg: Any, condition: Any, *args: Any) -> None:
    """Logs `msg % args` if `condition` is true."""
    if condition:
        _write(level, msg, args)


def log_every_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Logs `msg % args` the first time that this line calls it, and then every `n`th."""
    if next(_CALLS[user_line()]) % n == 0:
        _write(level, msg, args)


def log_first_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Logs `msg % args` the first `n` times that this line calls it."""
    if next(_CALLS[user_line()]) < n:
        _write(level, msg, args)


def set_verbosity(v: int | str) -> None:
    """Sets the lowest level that is logged."""
    _LOGGER.setLevel(v)


def get_verbosity() -> int:
    """The lowest level that is logged."""
    return _LOGGER.getEffectiveLevel()


def flush() -> None:
    """Writes out what the handlers hold."""
    for handler in (*_LOGGER.handlers, *logging.root.handlers):
        handler.flush()
