"""What a program may say about its own conversion."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from feedline._base.failures import DTypeError
from feedline._program import context


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    """A decorator for a function that must run as it is written, with all that it calls.

    It may still have a few `if` statements on tensors: it is then traced once for each outcome.

    Args:
        func: The function. Without it, the result is the decorator.
    """
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        with context.entered(conversion=None):
            return func(*args, **kwargs)

    return unconverted


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """Sets options of the `for` or `while` loop whose first statement it is.

    Args:
        parallel_iterations: Has no effect.
        swap_memory: Has no effect.
        maximum_iterations: The most turns that the loop makes.
        shape_invariants: Pairs of a variable and a shape that holds for it in every turn. By
            default that is worked out.

    Raises:
        TypeError: If `maximum_iterations` is given in a function that is not traced and converted.
    """
    if maximum_iterations is None:
        return
    if context.current.demands is not None:
        reason = "it sets maximum_iterations in code that cannot be converted"
        context.needs_python(reason, kind=context.NeedsConversion)
    raise DTypeError("maximum_iterations cannot end a loop that runs in Python. Use break.")
