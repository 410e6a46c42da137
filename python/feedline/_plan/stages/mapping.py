"""Stages that call a function on each element."""

from collections.abc import Callable, Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.fields import AUTOTUNE, hint, integer_setting, local
from feedline._plan.stage import UNKNOWN, Need, Stage, Step
from feedline._plan.stages.nested import dataset_of
from feedline._program.context import NeedsPython
from feedline._program.program import Program
from feedline._program.seeds import function_draws
from feedline._trace import debugger, debugging, functions
from feedline._trace.functions import UserFunction
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.spec import TensorType
from feedline._values.tensor import Tensor


class Function(Step):
    """Runs a program for each element.

    Attributes:
        captures: The program's inputs after the element's columns.
        second_half: What is left to do for an element that a shuffle's `early_map` has begun.
        draws_in_python: The function was seen to draw from a random generator of Python's.
    """

    program: Program
    captures: Sequence[Any] = ()
    second_half: Program | None = hint(default=None)
    draws_in_python: bool = local(default=False)

    @property
    def pure(self) -> bool:
        return self.program.pure

    @property
    def is_light(self) -> bool:
        return all(call.operation.name == "bind_plan" for call in self.program.calls)

    def column_types(self) -> list[TensorType]:
        return [self.program.types[slot] for slot in self.program.outputs]


class Map(Function):
    """Gives the program's results."""

    name = "map"
    one_to_one = in_step = keeps_length = True


class Filter(Function):
    """The program gives the element's columns and then the verdict, so it can fuse with maps.

    Attributes:
        screen: The settings of a cheaper filter that may run first: see `screen_filters`.
    """

    screen: dict[str, Any] | None = hint(default=None)

    name = "filter"
    drops_elements = True
    skips_on_demand = False

    def column_types(self) -> list[TensorType]:
        return super().column_types()[:-1]


class TakeWhile(Stage):
    """Ends at the first element whose last column, the verdict, is false."""

    name = "take_while"

    @property
    def never_ends(self) -> bool:
        return False

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        return [{**need, len(self.column_types()): None}]


def mapped(source: Stage, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Stage:
    return function_stage(Map, source, map_func, as_result, num_parallel_calls)


def filtered(source: Stage, predicate: Callable[..., Any]) -> Stage:
    stage = function_stage(Filter, source, predicate, with_verdict)
    return stage.replace(spec=source.spec, cardinality=UNKNOWN)


def take_while(source: Stage, predicate: Callable[..., Any]) -> Stage:
    judged = function_stage(Map, source, predicate, with_verdict)
    return TakeWhile((judged,), spec=source.spec)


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


def function_stage(
    stage_class: type[Function],
    source: Stage,
    function: Callable[..., Any],
    finish: Callable[[Any, Sequence[Tensor]], Any],
    num_parallel_calls: Any = None,
) -> Stage:
    """A `Map` or a `Filter`, with `function` traced or else called in Python."""
    calls = num_parallel_calls
    if calls is not None:
        calls = integer_setting(calls, "num_parallel_calls")
        if isinstance(calls, int) and calls < 1 and calls != AUTOTUNE:
            raise ShapeError(f"num_parallel_calls must be AUTOTUNE or at least 1, not {calls}.")
        calls = max(calls, 0) if isinstance(calls, int) else 0
    draws = function_draws(source.depth)
    user = UserFunction(function, functions.arguments_of(source.spec), finish, draws)
    if source.only_fails:
        return source
    only_fails = draws_in_python = False
    try:
        traced = debugging.trace(user)
    except NeedsPython as demand:
        call = debugging.python_call(user)
        functions.give_up(user, demand, lambda: call.probe(dataset_of(source)._first_elements()))
        traced, only_fails = call.as_traced(), call.specs is None
        draws_in_python = "draws random numbers" in demand.reason
    return stage_class(
        (source,),
        program=traced.program,
        captures=traced.captures,
        names=[user.name],
        parallel_calls=calls if traced.program.calls_may_overlap and not debugger.is_on() else None,
        draws_in_python=draws_in_python,
        spec=traced.specs,
        only_fails=only_fails,
    )
