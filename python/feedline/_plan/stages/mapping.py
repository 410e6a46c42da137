"""Stages that call a function on each element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.node import UNKNOWN, Node
from feedline._plan.stages.arguments import AUTOTUNE, integer_setting
from feedline._plan.stages.nested import dataset_of
from feedline._program.context import NeedsPython
from feedline._program.seeds import function_draws
from feedline._trace import functions
from feedline._trace.fallback import PythonCall
from feedline._trace.functions import UserFunction
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

# The note of a stage whose function was seen to draw from a generator of Python's.
PYTHON_DRAWS = "draws in Python"


def mapped(source: Node, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Node:
    return function_node("map", source, map_func, as_result, num_parallel_calls)


def filtered(source: Node, predicate: Callable[..., Any]) -> Node:
    node = function_node("filter", source, predicate, with_verdict)
    return node.replace(spec=source.spec, cardinality=UNKNOWN)


def take_while(source: Node, predicate: Callable[..., Any]) -> Node:
    judged = function_node("map", source, predicate, with_verdict)
    return Node("take_while", [judged], {}, source.spec, UNKNOWN)


def as_result(returned: Any, arguments: Sequence[Tensor]) -> Any:
    """The element that a function's result stands for. A list there means a tuple."""
    element = tuple(returned) if type(returned) is list else returned
    # A bare number stays as it is, to take its dtype from another branch.
    return element if type(element) in (int, float) else structure.as_element(element)


def with_verdict(returned: Any, arguments: Sequence[Tensor]) -> Any:
    """The element's components, and then the predicate's answer."""
    verdict = convert(returned)
    if verdict.dtype is not dtypes.bool_ or not verdict.shape.is_compatible_with(()):
        raise DTypeError(
            f"A predicate must return one boolean, not {verdict.dtype.name} {verdict.shape}."
        )
    return (*arguments, verdict)


def function_node(
    kind: str,
    source: Node,
    function: Callable[..., Any],
    finish: Callable[[Any, Sequence[Tensor]], Any],
    num_parallel_calls: Any = None,
) -> Node:
    """A "map" or "filter" stage, with `function` traced or else called in Python."""
    calls = num_parallel_calls
    if calls is not None:
        calls = integer_setting(calls, "num_parallel_calls")
        if isinstance(calls, int) and calls < 1 and calls != AUTOTUNE:
            raise ShapeError(f"num_parallel_calls must be AUTOTUNE or at least 1, not {calls}.")
        calls = max(calls, 0) if isinstance(calls, int) else 0
    draws = function_draws(source.depth)
    user = UserFunction(function, functions.arguments_of(source.spec), finish, draws)
    if source.barren:
        return source
    barren, note = False, None
    try:
        traced = user.trace()
    except NeedsPython as demand:
        functions.give_up(user, demand)
        call = PythonCall(user)
        call.probe(dataset_of(source)._first_elements())
        traced, barren = call.as_traced(), call.specs is None
        note = PYTHON_DRAWS if "draws random numbers" in demand.reason else None
    attrs = {
        "program": traced.program,
        "captures": traced.captures,
        "names": [user.name],
        "parallel_calls": calls,
        "depth": 0,
    }
    stage = Node(kind, [source], attrs, traced.specs, source.cardinality, barren=barren)
    return stage.replace(note=note)
