"""Traced tensors that stand for Python's integers. Those never wrap around, so these raise."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._ops import elementwise
from feedline._ops.assertions import Assert
from feedline._ops.casts import cast
from feedline._program import context
from feedline._values.convert import convert
from feedline._values.tensor import Symbolic

Operator = Callable[..., Any]


def is_python_integer(value: Any) -> bool:
    """Whether it is one, or stands for one."""
    if isinstance(value, Symbolic):
        return value._is_python_integer
    return isinstance(value, int | np.integer)


def are_python_integers(values: Sequence[Any]) -> bool:
    """Gives up the trace if they are, and one does not fit the dtype of a tensor among them."""
    if not all(map(is_python_integer, values)):
        return False
    for dtype in (each.dtype for each in values if isinstance(each, Symbolic)):
        for value in values:
            if not isinstance(value, Symbolic) and not dtype.min <= value <= dtype.max:
                context.needs_python(f"it combines {value} with an integer of dtype {dtype.name}")
    return True


def as_python_integer(value: Any) -> Any:
    if not isinstance(value, Symbolic) or not value.dtype.is_integer:
        return value
    marked = copy.copy(value)
    marked._is_python_integer = True
    return marked


def for_python_integers(operator: Operator, *, may_overflow: bool = False) -> Operator:
    """`operator`, whose result stands for a Python integer if all its operands do."""

    def checked(*operands: Any, **options: Any) -> Any:
        if not are_python_integers(operands):
            return operator(*operands, **options)
        result = operator(*operands, **options)
        if may_overflow and result.dtype.is_integer:
            exact = operator(*(cast(convert(each), dtypes.float64) for each in operands))
            message = (
                f"A Python integer that a tensor decides is an {result.dtype.name}. Use cast to a "
                "wider dtype, or numpy() for Python's range, where it reaches a value such as"
            )
            Assert(elementwise.abs(exact) < result.dtype.max + 1.0, [message, exact])
        return as_python_integer(result)

    return checked


def times(first: Any, second: Any) -> Any:
    """The `*` operator. With a Python integer it repeats a sequence, which no tensor can do."""
    for sequence, count in ((first, second), (second, first)):
        if isinstance(sequence, list | tuple | str | bytes) and is_python_integer(count):
            context.needs_python("a tensor decides how often it repeats a sequence")
    return _multiply(first, second)


_multiply = for_python_integers(elementwise.multiply, may_overflow=True)
