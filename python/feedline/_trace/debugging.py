"""How a stage runs its function in debug mode: in Python, where a debugger can stop in it."""

from __future__ import annotations

import sys
from typing import Any

from feedline._program import context
from feedline._trace import debugger
from feedline._trace.callables import is_feedlines
from feedline._trace.fallback import PythonCall
from feedline._trace.functions import UserFunction
from feedline._trace.tracer import Traced


class DebuggedCall(PythonCall):
    """A call that the debugger sees."""

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        return debugger.call(super().__call__, arrays, key)


def trace(function: UserFunction) -> Traced:
    """`function.trace()`. In debug mode, only its specs are kept, and the program calls Python."""
    # Within another trace, it is the enclosing function that will run in Python.
    if not debugger.is_on() or context.current.demands is not None:
        return function.trace()
    # There are no values to look at yet.
    hook, sys.breakpointhook = sys.breakpointhook, lambda *args, **kwargs: None
    try:
        traced = function.trace()
    finally:
        sys.breakpointhook = hook
    has_users_code = any(call.operation.source for call in traced.program.calls)
    if traced.captures or (is_feedlines(function.function) and not has_users_code):
        return traced
    call = DebuggedCall(function)
    call.specs = traced.specs
    return call.as_traced()


def python_call(function: UserFunction) -> PythonCall:
    """For a function that cannot be traced."""
    return (DebuggedCall if debugger.is_on() else PythonCall)(function)
