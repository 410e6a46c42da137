"""Finds the static shapes of what a function returns, although it has to run in Python.

The function is traced beside one real element, which answers whenever it asks for a value. What
the trace says of sizes then holds for that element's path, and the caller checks it on others.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from feedline._base import nest
from feedline._base.shape import TensorShape
from feedline._program import context
from feedline._program.program import Operation
from feedline._trace.functions import UserFunction
from feedline._values import structure
from feedline._values.dispatch import apply_when_run
from feedline._values.graph import Graph
from feedline._values.spec import TensorType
from feedline._values.tensor import Eager, Symbolic, Tensor

# Their results have the sizes of their inputs, whatever numbers Python gives them.
_SIZE_KEEPING = {"unary", "binary", "cast", "choose", "identity", "stack"}


def _answered(name: str) -> Callable[..., Any]:
    def method(tensor: _Witnessed, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(graph := tensor._graph, _WitnessedGraph):
            return getattr(Symbolic, name)(tensor, *args, **kwargs)  # of a branch or a loop
        graph.has_given_numbers |= name != "__bool__"
        return getattr(graph.value_at(tensor._slot), name)(*args, **kwargs)

    return method


class _Witnessed(Symbolic):
    """A traced tensor that can give its value for the one element."""

    numpy = _answered("numpy")
    __array__ = _answered("__array__")
    __bool__ = _answered("__bool__")
    __float__ = _answered("__float__")
    __format__ = _answered("__format__")
    __index__ = _answered("__index__")
    __int__ = _answered("__int__")


class _WitnessedGraph(Graph):
    def __init__(self, values: Sequence[Eager]) -> None:
        super().__init__()
        self.symbolic = _Witnessed
        self.has_given_numbers = False  # from which Python may have computed a size
        self._values: dict[int, Tensor] = dict(enumerate(values))
        self._calls_run = 0

    def record(
        self, operation: Operation, inputs: Sequence[Tensor], outputs: Sequence[TensorType]
    ) -> list[Tensor]:
        keeps_sizes = operation.name in _SIZE_KEEPING and all(
            isinstance(each, Symbolic) or each.shape.rank == 0 for each in inputs
        )
        if self.has_given_numbers and not keeps_sizes:
            outputs = [(dtype, _without_sizes(shape)) for dtype, shape in outputs]
        return super().record(operation, inputs, outputs)

    def value_at(self, slot: int) -> Tensor:
        with context.running(None, 0):
            self._values.update(self.externals)
            for operation, inputs, outputs in self.calls[self._calls_run :]:
                results = apply_when_run(operation, [self._values[each] for each in inputs], ())
                self._values.update(zip(outputs, results, strict=True))
                self._calls_run += 1
        return self._values[slot]


def _without_sizes(shape: TensorShape) -> TensorShape:
    return shape if shape.rank is None else TensorShape([None] * shape.rank)


def traced_shapes(
    user: UserFunction, function: Callable[..., Any], values: Sequence[Eager]
) -> list[TensorShape]:
    """For each leaf of the result. `function` is that of `user`, as a snapshot has kept it."""
    with context.running(user.draws, None), context.entered(demands=[], conversion=None):
        graph = _WitnessedGraph(values)
        with graph.active(forks=True):
            inputs = list(map(graph.parameter, structure.component_types(user.argument_specs)))
            arguments = structure.from_components(user.argument_specs, inputs)
            leaves = nest.flatten(user.finish(function(*arguments), inputs))
    # Python has made the constants, and may make them otherwise for another element.
    return [leaf.shape if isinstance(leaf, Symbolic) else TensorShape(None) for leaf in leaves]
