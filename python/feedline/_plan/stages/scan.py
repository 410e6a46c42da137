"""The stage that carries a state from one element to the next."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from feedline._base import nest
from feedline._base.failures import DTypeError
from feedline._base.shape import TensorShape
from feedline._plan.fields import by_leaf
from feedline._plan.stage import Stage
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.nested import dataset_of
from feedline._plan.stages.tensors import from_tensors
from feedline._program.context import NeedsPython
from feedline._program.program import Program
from feedline._program.seeds import function_draws
from feedline._trace import debugging, functions
from feedline._trace.fallback import PythonCall
from feedline._trace.functions import UserFunction
from feedline._trace.tracer import Traced
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.spec import ShapedSpec, TensorSpec, TypeSpec
from feedline._values.tensor import TENSORS, Eager, Tensor


class Scan(Stage):
    """The program takes the state, an element and `captures`. A `fold` gives the last state."""

    program: Program
    captures: Sequence[Any]
    state: Sequence[Any]
    fold: bool

    name = "scan"
    looks_at_values = False

    def length(self) -> int:
        return 1 if self.fold else self.inputs[0].cardinality


def scan(source: Stage, initial: Any, function: Callable[..., Any], *, fold: bool) -> Stage:
    if source.only_fails:
        last = from_tensors(initial)
        return concatenate(source, last) if fold else source
    initial = structure.as_element(initial)
    state_specs = structure.specs_of(initial)
    state = structure.to_components(state_specs, initial)
    finish = partial(_next_state if fold else _state_and_result, state_specs)
    draws = function_draws(source.depth)

    def taking(specs: Any) -> UserFunction:
        return UserFunction(function, (specs, source.spec), finish, draws)

    try:
        traced = _trace_until_stable(taking, state_specs)
    except NeedsPython as demand:
        user = taking(nest.map_structure(_loosened, state_specs))
        call = debugging.python_call(user)
        probe: Callable[[], list[Exception]] = partial(_probe, call, state, source)
        if fold:  # It has no results to learn, but its first call can settle an exception.
            call.specs = (user.argument_specs[0],)
            probe = list if demand.error is None else partial(_first_failure, call, state, source)
        functions.give_up(user, demand, probe)
        traced = call.as_traced()
    stage = partial(
        Scan, (source,), program=traced.program, captures=traced.captures, state=state, fold=fold
    )
    return stage(spec=traced.specs[-1]) if traced.specs else stage(spec=(), only_fails=True)


def _next_state(specs: Any, returned: Any, arguments: Sequence[Tensor]) -> tuple[Any]:
    leaves = by_leaf(specs, returned, "The new state", spread=False)
    state = (
        convert(leaf, spec.dtype) if type(spec) is TensorSpec else leaf
        for spec, leaf in zip(nest.flatten(specs), leaves, strict=True)
    )
    return (nest.pack_sequence_as(specs, structure.naming_errors(specs, state, "state")),)


def _state_and_result(specs: Any, returned: Any, arguments: Sequence[Tensor]) -> tuple[Any, Any]:
    if not isinstance(returned, (tuple, list)) or len(returned) != 2:
        raise DTypeError(f"scan_func must return the new state and a result, not {returned!r}.")
    result = nest.map_structure(_as_dense, structure.as_element(returned[1]))
    return *_next_state(specs, returned[0], arguments), result


def _as_dense(leaf: Any) -> Any:
    """A row of a ragged tensor leaves `scan` as a dense tensor, as in TensorFlow."""
    if isinstance(leaf, TENSORS) and leaf._element_spec is not None:
        leaf = copy.copy(leaf)
        leaf._element_spec = None
    return leaf


def _trace_until_stable(taking: Callable[[Any], UserFunction], specs: Any) -> Traced:
    """Forgets what it knows of the state's shapes until the function keeps to the rest."""
    while True:
        traced = debugging.trace(taking(specs))
        try:
            common = structure.common_specs(specs, traced.specs[0])
        except (TypeError, ValueError) as error:
            raise DTypeError(f"The state may change only its shapes. {error}") from None
        if nest.flatten(common) == nest.flatten(specs):
            return traced._replace(specs=(specs, *traced.specs[1:]))
        specs = common


def _loosened(spec: TypeSpec) -> TypeSpec:
    if type(spec) is TensorSpec:
        return TensorSpec(None, spec.dtype)
    if isinstance(spec, ShapedSpec) and spec.shape.rank is not None:
        spec = copy.copy(spec)
        spec._shape = TensorShape([None] * len(spec.shape))
    return spec


def _probe(call: PythonCall, state: list[Tensor], source: Stage) -> list[Exception]:
    """The first element of `source` shows the results' specs."""
    raised = call.probe(_first_arguments(state, source))
    if call.specs is not None:
        call.specs = (call.function.argument_specs[0], call.specs[1])
    return raised


def _first_failure(call: PythonCall, state: list[Tensor], source: Stage) -> list[Exception]:
    try:
        arguments = _first_arguments(state, source)()
    except Exception:
        return []  # It cannot be looked at without a loss, or the fold will raise this too.
    try:
        if arguments is not None:
            call.evaluate(arguments, 0)
    except Exception as error:
        return [error]
    return []


def _first_arguments(state: list[Tensor], source: Stage) -> Callable[[], list[Any] | None]:
    next_element = dataset_of(source)._first_elements()
    arrays = [each._array for each in state if isinstance(each, Eager)]
    return lambda: None if (each := next_element()) is None else [*arrays, *each]
