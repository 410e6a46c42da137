"""Stages that carry a state from one element to the next, and ways to make one value of all."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from feedline._base import dtypes, errors, nest
from feedline._base.failures import DTypeError
from feedline._base.shape import TensorShape
from feedline._dataset.base import DatasetBase, dataset_of
from feedline._dataset.batching import by_leaf
from feedline._dataset.mapping import function_node, with_verdict
from feedline._dataset.probing import as_array, first_elements
from feedline._dataset.sources import Sources
from feedline._plan.effects import has_effects
from feedline._plan.node import UNKNOWN, Node, counter_lock
from feedline._program import context
from feedline._program.context import NeedsPython
from feedline._program.program import Operation
from feedline._program.seeds import function_draws
from feedline._trace import functions
from feedline._trace.fallback import PythonCall
from feedline._trace.functions import UserFunction
from feedline._trace.tracer import Traced
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.spec import ShapedSpec, TensorSpec, TypeSpec
from feedline._values.tensor import TENSORS, Eager, Tensor

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset


class Reducing(DatasetBase):
    def scan(
        self, initial_state: Any, scan_func: Callable[..., Any], name: str | None = None
    ) -> Dataset:
        """Like `map`, with a state: `scan_func(state, element)` returns the next one and a result.

        The state keeps its nesting and dtypes, and may change its shapes. The function is traced
        as in `map`, and runs for one element at a time.
        """
        return dataset_of(_scan_node(self._node, initial_state, scan_func, fold=False))

    def reduce(
        self, initial_state: Any, reduce_func: Callable[..., Any], name: str | None = None
    ) -> Any:
        """The last state, where `reduce_func(state, element)` returns the next, as in `scan`."""
        node = _scan_node(self._node, initial_state, reduce_func, fold=True)
        return dataset_of(node).get_single_element()

    def get_single_element(self, name: str | None = None) -> Any:
        """The only element, as tensors. Raises `InvalidArgumentError` if there is not just one."""
        spec = self._node.spec
        if context.is_tracing() or context.in_function():
            kind = "single_element_in_turn" if has_effects(self._node) else "single_element"
            dataset = dataset_of(_without_counters(self._node))._as_tensor()
            parts = apply_all(Operation(kind), [dataset], structure.component_types(spec))
            return structure.from_components(spec, parts)
        compiled = self._compile()
        with counter_lock:
            _, watch = compiled.prepare(None)
            iterator = compiled.start(plain=True)
        watch.request()
        watch.end()
        components = iterator.next()
        if components is None or iterator.next() is not None:
            found = "none" if components is None else "more"
            raise errors.InvalidArgumentError(
                f"Expected a data set of one element, but it has {found}."
            )
        return structure.from_components(spec, [Eager.of(as_array(each)) for each in components])

    def take_while(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements before the first for which `predicate`, traced as in `map`, is false."""
        judged = function_node("map", self._node, predicate, with_verdict)
        return dataset_of(Node("take_while", [judged], {}, self._node.spec, UNKNOWN))

    def unique(self, name: str | None = None) -> Dataset:
        """Each element the first time that it appears. They must be int32, int64 or strings."""
        spec = self._node.spec
        comparable = (dtypes.int32, dtypes.int64, dtypes.string)
        if not self._node.barren and not (type(spec) is TensorSpec and spec.dtype in comparable):
            raise DTypeError(f"unique takes one int32, int64 or string tensor, not {spec}.")
        return dataset_of(Node("unique", [self._node], {}, spec, UNKNOWN))


def _scan_node(source: Node, initial: Any, function: Callable[..., Any], *, fold: bool) -> Node:
    if source.barren:
        last = Sources.from_tensors(initial)
        return dataset_of(source).concatenate(last)._node if fold else source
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
        functions.give_up(user, demand)
        traced = _in_python(user, state, None if fold else source)
    attrs = {"program": traced.program, "captures": traced.captures, "state": state, "fold": fold}
    if not traced.specs:
        return Node("scan", [source], attrs, (), source.cardinality, barren=True)
    return Node("scan", [source], attrs, traced.specs[-1], 1 if fold else source.cardinality)


def _next_state(specs: Any, returned: Any, arguments: Sequence[Tensor]) -> tuple[Any]:
    leaves = by_leaf(specs, returned, "The new state", spread=False)
    state = [
        convert(leaf, spec.dtype) if type(spec) is TensorSpec else leaf
        for spec, leaf in zip(nest.flatten(specs), leaves, strict=True)
    ]
    return (nest.pack_sequence_as(specs, state),)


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
        traced = taking(specs).trace()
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


def _in_python(user: UserFunction, state: list[Tensor], probed: Node | None) -> Traced:
    """The first element of `probed` shows the results' specs. A fold has no results."""
    call = PythonCall(user)
    state_specs = user.argument_specs[0]
    if probed is None:
        call.specs = (state_specs,)
        return call.as_traced()
    next_element = first_elements(probed)
    arrays = [each._array for each in state if isinstance(each, Eager)]
    call.probe(lambda: None if (element := next_element()) is None else [*arrays, *element])
    if call.specs is not None:
        call.specs = (state_specs, call.specs[1])
    return call.as_traced()


def _without_counters(node: Node) -> Node:
    """Elements are reduced in any order, so their keys vary a shuffle, as passes otherwise do."""
    node = node.replace(inputs=tuple(map(_without_counters, node.inputs)))
    if node.attrs.get("counter") is None:
        return node
    return node.with_attrs(counter=None, filled=None, keyed=node.attrs.get("reshuffle", False))
