"""`if`, `and`, `or`, `not`, `in` and `assert`: Python's own, unless a traced tensor decides."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from feedline._ops import shapes
from feedline._ops.assertions import Assert
from feedline._trace import tracer
from feedline._trace.conversion.branching import Block, choose
from feedline._trace.conversion.session import is_traced
from feedline._values.graph import require_one_item


def truth(value: Any) -> Any:
    """A `bool`, or a traced scalar of that dtype."""
    if not is_traced(value):
        return bool(value)
    require_one_item(value)
    return tracer.truth(value if value.shape.rank == 0 else shapes.reshape(value, []))


def if_(condition: Any, if_true: Block, if_false: Block) -> Any:
    condition = truth(condition)
    if is_traced(condition):
        return choose(condition, if_true, if_false)
    return if_true() if condition else if_false()


def and_(first: Any, second: Block) -> Any:
    return if_(first, second, lambda: first)


def or_(first: Any, second: Block) -> Any:
    condition = truth(first)
    if is_traced(condition):  # The user's block goes first, as it names the package to look into.
        return choose(~condition, second, lambda: first)
    return first if condition else second()


def not_(value: Any) -> Any:
    condition = truth(value)
    return ~condition if is_traced(condition) else not condition


def in_(value: Any, container: Any) -> Any:
    if is_traced(value) and type(container) in (list, tuple, set, frozenset):
        # In any process, a set gives the same program.
        items = container if type(container) in (list, tuple) else sorted(container, key=repr)
        return any_of([value == item for item in items])
    return value in container


def any_of(values: Any) -> Any:
    return _fold(values, operator.or_, decisive=True)


def all_of(values: Any) -> Any:
    return _fold(values, operator.and_, decisive=False)


def _fold(values: Any, combine: Callable[[Any, Any], Any], *, decisive: bool) -> Any:
    traced = []
    for condition in map(truth, values):
        if condition is decisive:
            return decisive
        traced += [condition] if is_traced(condition) else []
    return functools.reduce(combine, traced) if traced else not decisive


def assert_(condition: Any, message: Block) -> bool:
    """Whether the `assert` passes for now. A traced condition is checked for each element."""
    condition = truth(condition)
    if not is_traced(condition):
        return bool(condition)
    text = message()
    Assert(condition, ["An assert statement failed." if text is None else text])
    return True
