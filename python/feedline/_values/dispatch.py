"""The one way into the kernels: run an operation now, or record it in the current trace."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, cast

from feedline import _core
from feedline._base import errors
from feedline._base.dtypes import DType
from feedline._base.shape import as_shape
from feedline._program.context import current
from feedline._program.lowering import Lowering, lower
from feedline._program.program import Operation
from feedline._values.graph import Graph
from feedline._values.tensor import Eager, Symbolic, Tensor

# Attributes of these types mean the same whenever they are equal, unlike 0.0 and -0.0.
_REUSABLE = frozenset({type(None), bool, int, str, bytes, DType})
_DRAWING_OPERATIONS = ("random_seed", "distorted_box")


def apply_all(
    operation: Operation, inputs: Sequence[Tensor], outputs: Sequence[tuple[DType, Any]]
) -> list[Tensor]:
    """Applies `operation`. `outputs` gives the dtype and the static shape of each result.

    While tracing, an operation on constants is run at once, so its results are constants too.
    """
    graph = current.graph or _open_graph_of(inputs)
    if graph is None:
        return _run(operation, inputs)
    if not (operation.keyed or operation.impure or any(isinstance(t, Symbolic) for t in inputs)):
        try:
            return _run(operation, inputs)
        except errors.OpError:
            pass  # It may lie in a branch that no element takes, so it must fail when it is run.
    return apply_when_run(operation, inputs, outputs)


def apply_when_run(
    operation: Operation, inputs: Sequence[Tensor], outputs: Sequence[tuple[DType, Any]]
) -> list[Tensor]:
    """`apply_all`, for an operation that must stay in the program even if it is on constants."""
    graph = current.graph or _open_graph_of(inputs)
    if graph is None:
        return _run(operation, inputs)
    return graph.record(operation, inputs, [(dtype, as_shape(shape)) for dtype, shape in outputs])


def _open_graph_of(inputs: Sequence[Tensor]) -> Graph | None:
    for tensor in inputs:
        if type(tensor) is not Eager and isinstance(tensor, Symbolic) and tensor._graph.is_open:
            return cast("Graph", tensor._graph)
    return None


def apply(
    name: str,
    inputs: Sequence[Tensor],
    dtype: DType,
    shape: Any,
    /,
    *,
    can_fail: bool = True,
    **attrs: Any,
) -> Tensor:
    """`apply_all`, for an operation with one result."""
    if _REUSABLE.issuperset(map(type, attrs.values())):
        operation = _reused_operation(name, can_fail, **attrs)
    else:
        operation = Operation(name, attrs, can_fail=can_fail)
    return apply_all(operation, inputs, [(dtype, shape)])[0]


@lru_cache(maxsize=512, typed=True)
def _reused_operation(name: str, can_fail: bool, /, **attrs: Any) -> Operation:
    """Making a kernel ready takes longer than a small eager call does."""
    return Operation(name, attrs, can_fail=can_fail)


@contextmanager
def lazily() -> Iterator[None]:
    """The operations that are traced meanwhile run, and fail, only if their results are used."""
    calls = [] if current.graph is None else current.graph.calls
    start = len(calls)
    yield
    calls[start:] = [call._replace(operation=call.operation.made_lazy()) for call in calls[start:]]


def run_now(name: str, inputs: Sequence[Tensor], /, **attrs: Any) -> list[Tensor]:
    """Runs an operation at once, even while tracing: for work that is not done for each element."""
    return _run(Operation(name, attrs), inputs)


@lower.register(Eager)
@lower.register(Symbolic)
def _lower_tensor(tensor: Tensor, lowering: Lowering) -> Any:
    return tensor._array if isinstance(tensor, Eager) else tensor.numpy()


def _run(operation: Operation, inputs: Sequence[Tensor]) -> list[Tensor]:
    arrays = [tensor._operand if isinstance(tensor, Eager) else tensor.numpy() for tensor in inputs]
    if operation.compiled is None:
        operation.compiled = _core.Op(operation.name, Lowering().attrs(operation.attrs))
    outputs = operation.compiled.run(arrays, current.key or 0, current.call, keep_strings=True)
    results = [Eager.of(array) for array in outputs]
    if operation.name in _DRAWING_OPERATIONS or any(tensor._is_drawn for tensor in inputs):
        for result in results:
            result._is_drawn = current.key is None  # With a key, it is the element's own draw.
    return list(results)
