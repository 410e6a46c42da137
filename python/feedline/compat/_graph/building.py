"""Turns the package's functions into ones that add to a graph."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from feedline._base import nest
from feedline._ops import static
from feedline._program import context, program
from feedline._values import delivered
from feedline._values.dispatch import apply_when_run
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import TENSORS, Eager, Tensor
from feedline.compat._graph.graph import executing_eagerly, get_default_graph, is_in_function
from feedline.compat._graph.recording import Recording
from feedline.compat._graph.tensors import (
    Constant,
    GraphSparseTensor,
    GraphTensor,
    Operation,
    Stateful,
    calls_behind,
)

Function = TypeVar("Function", bound=Callable[..., Any])

# A longer list that starts with a plain value is taken for data.
_LONGEST_MIXED_LIST = 64
_EAGER_VALUES = (Eager, delivered.Array, delivered.Bytes)


def in_graph(function: Function) -> Function:
    """`function`, recorded in a graph unless it is called in a function or on eager values.

    Where it returns None and has an effect, it then returns an `Operation`.
    """

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        recording = None if is_in_function() else _recording_for([*args, *kwargs.values()])
        if recording is None:
            return as_version_1(function(*args, **kwargs))
        scopes = recording.scopes
        outer, effects = scopes.effects, cast("list[int]", [])
        scopes.effects = effects
        try:
            with context.entered(graph=recording):
                result = _finished(recording, function(*args, **kwargs), effects)
        finally:
            scopes.effects = outer
        if isinstance(result, GraphTensor) and isinstance(kwargs.get("name"), str):
            recording.give_name(result, kwargs["name"])
        return result

    return cast("Function", call)


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, (list, tuple)):
            if len(value) <= _LONGEST_MIXED_LIST or isinstance(value[0], TENSORS):
                yield from _leaves(value)
        elif isinstance(value, dict):
            yield from _leaves(value.values())
        elif hasattr(type(value), "_with_components"):
            yield from value._parts if isinstance(value, SparseTensor) else value._components()
        else:
            yield value._handle if isinstance(value, Stateful) else value


def _recording_for(arguments: list[Any]) -> Recording | None:
    has_constant = has_eager_value = False
    for leaf in _leaves(arguments):
        if isinstance(leaf, GraphTensor):
            return leaf._graph
        if isinstance(leaf, Operation):
            return leaf._recording
        has_constant |= type(leaf) is Constant
        has_eager_value |= type(leaf) in _EAGER_VALUES
    if isinstance(context.current.graph, Recording):
        return context.current.graph
    if executing_eagerly() or (has_eager_value and not has_constant):
        return None
    return get_default_graph()._recording


@functools.singledispatch
def as_version_1(result: Any) -> Any:
    """`result`, with the methods that TensorFlow 1 gives its kind. Datasets register here."""
    return result


def _finished(recording: Recording, result: Any, effects: list[int]) -> Any:
    """`result` as a graph's tensors, which depend on the effects that came with them."""
    if result is None:
        return (
            Operation(recording, effects, recording.calls[effects[-1]].operation.name)
            if effects
            else None
        )
    scopes = recording.scopes
    controls = scopes.controls

    def lifted(leaf: Any) -> Any:
        if isinstance(leaf, SparseTensor):
            return GraphSparseTensor._of([lifted(part) for part in leaf._components()], leaf.shape)
        if hasattr(type(leaf), "_with_components"):
            return leaf._with_components([lifted(part) for part in leaf._components()])
        if isinstance(leaf, TENSORS) and (effects or (controls and isinstance(leaf, Eager))):
            node = as_node(leaf)
            if isinstance(node, GraphTensor) and (items := static.known_items(leaf)) is not None:
                recording.partial_values[node._slot] = items  # It may yet be used as a shape.
            return node
        if type(leaf) is Eager:
            return Constant(leaf._array, leaf.dtype, leaf._is_drawn)
        return as_version_1(leaf)

    scopes.controls += tuple(effects)
    try:
        leaves = nest.flatten(result)
        changed = [lifted(leaf) for leaf in leaves]
    finally:
        scopes.controls = controls
    is_same = all(new is old for new, old in zip(changed, leaves, strict=True))
    return result if is_same else nest.pack_sequence_as(result, changed)


def as_node(tensor: Tensor) -> Tensor:
    """The same value as the result of a call, which can be fed or can follow other calls."""
    identity = program.Operation("identity", can_fail=False)
    return apply_when_run(identity, [tensor], [(tensor.dtype, tensor.shape)])[0]


def record_call(
    name: str, inputs: Sequence[Tensor], outputs: Sequence[Any] = (), /, **attrs: Any
) -> Any:
    """Records an operation on a resource. `outputs` has the dtype and shape of each result."""
    return apply_when_run(program.Operation(name, attrs), inputs, outputs) or None


def group(*inputs: Any, **kwargs: Any) -> Any:
    """One operation that does all of `inputs`: nests of operations and tensors."""
    name = kwargs.pop("name", None) or "group"
    if kwargs:
        raise ValueError(f"group has no keywords {sorted(kwargs)}.")
    if is_in_function():  # whose effects always run
        with get_default_graph().control_dependencies(inputs):
            return None
    recording = _recording_for(list(inputs))
    if recording is None:
        return None
    return Operation(recording, recording.scopes.controls + calls_behind(recording, inputs), name)


def no_op(name: str | None = None) -> Any:
    """An operation that does nothing but wait for its control dependencies."""
    return group(name=name or "no_op")
