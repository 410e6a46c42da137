"""Branches, loops, assertions and printing, as TensorFlow 1 has them."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import feedline as fl
from feedline._base.failures import DTypeError
from feedline._ops.assertions import Details
from feedline._ops.printing import as_text
from feedline._trace.control.branches import unpacked
from feedline.compat._names.spelling import one_of, with_signature


def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    """`true_fn()` if `pred` is true, and otherwise `false_fn()`. `fn1` and `fn2` stand for them.

    Outside a function and unless `strict`, a list or tuple of one result is unpacked.
    """
    if_true, if_false = one_of(true_fn=true_fn, fn1=fn1), one_of(false_fn=false_fn, fn2=fn2)
    result = fl.cond(pred, if_true, if_false)
    return result if strict else unpacked(result)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """`feedline.while_loop`. Unless `return_same_structure`, a lone variable is unpacked."""
    hints = parallel_iterations, back_prop, swap_memory
    result = fl.while_loop(cond, body, loop_vars, shape_invariants, *hints, maximum_iterations)
    leaves = fl.nest.flatten(result)
    return leaves[0] if len(leaves) == 1 and not return_same_structure else result


def with_data(check: Callable[..., None], operands: str) -> Callable[..., None]:
    """`check`, with TensorFlow 1's argument `data`: tensors that the error also shows."""

    @functools.wraps(check)
    def assertion(*, data: Any, message: Any, **others: Any) -> None:
        check(message=Details([message, *(() if data is None else data)]), **others)

    summarize = "summarize" if "summarize" in inspect.signature(check).parameters else "summarize:"
    return with_signature(assertion, f"{operands} data {summarize} message name", data=None)


def assert_scalar(tensor: Any, name: str | None = None, message: Any = None) -> Any:
    """`tensor`, which fails unless it has no axes."""
    fl.debugging.assert_scalar(tensor, message)
    return fl.convert_to_tensor(tensor)


def Print(
    input_: Any,
    data: Any,
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """`input_`. Computing it writes `message` and the start of each of `data` to standard error.

    That is a flat list of `summarize` items (3; all if negative), and only the `first_n` times.
    """
    if not isinstance(data, (list, tuple)):
        raise DTypeError(f"data must be a list of tensors, not {data!r}.")
    tensor = fl.convert_to_tensor(input_)
    printer = _Printer(message or "", first_n, 3 if summarize is None else summarize)
    result = fl.numpy_function(printer, [tensor, *data], tensor.dtype)
    result.set_shape(tensor.shape)
    return result


class _Printer:
    def __init__(self, message: str, times: int | None, most_items: int) -> None:
        self._message = message
        self._times_left = -1 if times is None else times
        self._most_items = most_items if most_items >= 0 else None

    def __call__(self, result: Any, *data: Any) -> Any:
        if self._times_left:
            self._times_left -= 1
            sys.stderr.write(f"{self._message}{''.join(map(self._start_of, data))}\n")
        return result

    def _start_of(self, value: Any) -> str:
        items = np.ravel(np.array(value, object) if isinstance(value, bytes) else value)
        shown = [as_text(items[at, ...], 0) for at in range(len(items[: self._most_items]))]
        return f"[{' '.join(shown)}{'...' if len(shown) < len(items) else ''}]"
