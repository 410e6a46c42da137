"""Stages that call a function on each element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._dataset.base import AUTOTUNE, DatasetBase, DatasetSpec, dataset_of, integer_setting
from feedline._dataset.probing import first_elements
from feedline._dataset.selections import safely_selected
from feedline._dataset.sharing.shares import PYTHON_DRAWS
from feedline._plan.node import UNKNOWN, Node
from feedline._program.context import NeedsPython
from feedline._program.seeds import function_draws
from feedline._trace import functions
from feedline._trace.fallback import PythonCall
from feedline._trace.functions import UserFunction
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset

# TensorFlow's default follows the number of cores, which makes the order depend on the machine.
DEFAULT_CYCLE_LENGTH = 16


class Mapping(DatasetBase):
    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """The result of `map_func` for each element. A tuple is spread over its arguments.

        The function is traced now, into a native program that runs in parallel without the GIL.
        If it cannot be, it runs in Python for each element, with a `PerformanceWarning`: then one
        call at a time, unless `num_parallel_calls` allows more. The other arguments are hints, and
        the order is always kept.
        """
        calls = None if synchronous else num_parallel_calls
        return dataset_of(function_node("map", self._node, map_func, as_result, calls))

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements for which `predicate`, which is traced as in `map`, returns true."""
        node = function_node("filter", self._node, predicate, with_verdict)
        return dataset_of(safely_selected(node.replace(spec=self._node.spec, cardinality=UNKNOWN)))

    def interleave(
        self,
        map_func: Callable[..., Any],
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Makes a data set of each element, and takes turns among `cycle_length` of them.

        Each turn gives `block_length` elements (1 by default), in TensorFlow's order. The default
        cycle, also for `AUTOTUNE`, is 16 on every machine. Files in the cycle are always read at
        the same time, so `num_parallel_calls` and `deterministic` are hints.
        """
        cycle = AUTOTUNE if cycle_length is None else integer_setting(cycle_length, "cycle_length")
        if isinstance(cycle, int) and cycle == AUTOTUNE:
            cycle = DEFAULT_CYCLE_LENGTH
        block = 1 if block_length is None else integer_setting(block_length, "block_length")
        if any(isinstance(length, int) and length < 1 for length in (cycle, block)):
            raise ShapeError(f"cycle_length and block_length must be at least 1: {cycle}, {block}.")
        makers = function_node("map", self._node, map_func, _as_dataset, num_parallel_calls)
        spec = makers.spec.element_spec if isinstance(makers.spec, DatasetSpec) else ()
        attrs = {"cycle_length": cycle, "block_length": block}
        return dataset_of(Node("interleave", [makers], attrs, spec))

    def flat_map(self, map_func: Callable[..., Any], name: str | None = None) -> Dataset:
        """Makes a data set of each element, and gives their elements one data set after another."""
        return Mapping.interleave(self, map_func, cycle_length=1)

    def apply(self, transformation_func: Callable[[Any], Any]) -> Dataset:
        """The data set that `transformation_func` makes of this one."""
        result = transformation_func(self)
        if not isinstance(result, DatasetBase):
            raise TypeError(f"transformation_func must return a Dataset, not {result!r}.")
        return cast("Dataset", result)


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


def _as_dataset(returned: Any, arguments: Sequence[Tensor]) -> Any:
    if not isinstance(returned, DatasetBase):
        raise DTypeError(f"The function must return a Dataset, not {returned!r}.")
    return returned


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
        call.probe(first_elements(source))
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
