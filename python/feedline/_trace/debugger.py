"""The switch for debug mode, and the debugger that the core's threads must report to."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from feedline._program import context

_T = TypeVar("_T")

_is_on = False
_debugger: Any = None  # the trace function of the thread that last began an iteration


def enable_debug_mode() -> None:
    """Makes datasets that are built from now on run their functions in Python, for a debugger.

    A function that you give to `map`, `filter` and similar methods is still traced once, to learn
    what it returns. It is then called for one element at a time, with tensors that hold values, so
    `breakpoint()`, `print` and `numpy()` work in it. The elements stay the same, but come much more
    slowly. The mode lasts until the process ends.
    """
    global _is_on
    _is_on = True


def is_on() -> bool:
    return _is_on


def note_debugger() -> None:
    """A debugger sees only threads that it was told of, so it must be taken to the core's."""
    global _debugger
    if _is_on and not context.in_function():
        _debugger = threading.gettrace() or sys.gettrace()


def call(function: Callable[..., _T], *arguments: Any) -> _T:
    """Calls `function` such that the debugger can stop the current thread at its breakpoints."""
    if _debugger is None or sys.gettrace() is not None:
        return function(*arguments)
    sys.settrace(_debugger)
    try:
        return function(*arguments)
    finally:
        sys.settrace(None)
