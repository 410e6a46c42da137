"""What a program holds while it builds a graph: tensors, constants and operations.

The methods that depend on the default graph, such as the operators, are bound in methods.py.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from feedline._base import nest
from feedline._base.namespace import shown_as
from feedline._base.shape import TensorShape
from feedline._program import context
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Symbolic, Tensor
from feedline.compat._graph.default_session import session_or_default
from feedline.compat._graph.recording import Recording
from feedline.compat._names.dimensions import OldShape, WithOldShapes


class _Evaluable:
    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """The value in one run of `session`, or of the default session."""
        return session_or_default(session).run(self, feed_dict)


@shown_as("Tensor")
class Constant(_Evaluable, Eager):
    """A graph's tensor whose value is known when it is built."""

    name = "Const:0"

    def __hash__(self) -> int:
        return id(self)

    @property
    def shape(self) -> TensorShape:
        return OldShape(super().shape)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


@shown_as("Tensor")
class GraphTensor(_Evaluable, WithOldShapes):
    """A tensor that has a value in each run of a session. As a key, it is equal only to itself."""

    _graph: Recording
    # For the result of `==` or `!=`: what it says when Python, as in `in`, asks for its truth.
    _truth: bool | None = None

    @property
    def graph(self) -> Any:
        """The graph that it belongs to."""
        return self._graph.owner

    @property
    def name(self) -> str:
        """The name that it was given, or else one that is made up, and then ":0"."""
        return f"{self._graph.name_of(self)}:0"

    @property
    def op(self) -> Operation:
        """The operation that makes it."""
        return Operation(self._graph, self._graph.producers_of(self), self._graph.name_of(self))

    def __hash__(self) -> int:
        return id(self)

    def numpy(self) -> Any:
        """The value, if no session is needed for it. It is worked out once, on first use."""
        if context.current.graph is not None:
            self._refuse()
        array = self._graph.eager_value(self)
        return array if array.ndim else array[()]

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        if context.current.demands is not None:
            super()._refuse()
        raise TypeError(
            f"{self!r} has a value only while a session runs. Fetch it with Session.run, or use "
            "cond, where or py_func to act on it in the graph."
        )

    def __bool__(self) -> bool:
        if self._truth is not None and context.current.demands is None:
            return self._truth
        return bool(self.numpy()) if context.current.graph is None else super().__bool__()

    def __len__(self) -> int:
        if self.shape.rank != 0 and self.shape[0] is None:
            return len(self.numpy())
        return super().__len__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.numpy(), dtype or self._dtype._numpy)

    def __int__(self) -> int:  # type: ignore[override]
        return int(self.numpy())

    def __float__(self) -> float:  # type: ignore[override]
        return float(self.numpy())

    def __format__(self, format_spec: str) -> str:  # type: ignore[override]
        return format(self.numpy(), format_spec) if format_spec else repr(self)

    def __repr__(self) -> str:
        return f"<Tensor {self.name!r}: shape={self.shape}, dtype={self._dtype.name}>"


@shown_as("SparseTensor")
class GraphSparseTensor(_Evaluable, SparseTensor):
    """A sparse tensor in a graph."""


class SparseTensorValue(NamedTuple):
    """The arrays of a sparse tensor, as a session takes and gives them."""

    indices: Any
    values: Any
    dense_shape: Any


class Operation:
    """Work without a result, such as an enqueue. `Session.run` does it, and gives None for it."""

    def __init__(self, recording: Recording, calls: Iterable[int], name: str = "group") -> None:
        self._recording = recording
        self._calls = tuple(calls)
        self._name = name

    @property
    def graph(self) -> Any:
        """The graph that it belongs to."""
        return self._recording.owner

    @property
    def name(self) -> str:
        """A label."""
        return self._name

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The tensors that it takes. Of the operations that a function makes, it is the last."""
        recording = self._recording
        slots = [slot for call in self._calls for slot in recording.calls[call].inputs]
        found = [recording.externals.get(slot, recording.tensors[slot]) for slot in slots]
        return tuple(
            Constant(each._array, each.dtype) if type(each) is Eager else each for each in found
        )

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Does it in `session`, or in the default session."""
        session_or_default(session).run(self, feed_dict)

    def __repr__(self) -> str:
        return f"<Operation {self._name!r}>"


class Stateful:
    """Something with a state in each session, which `_handle` stands for."""

    _handle: Symbolic


def calls_behind(recording: Recording, values: Any) -> tuple[int, ...]:
    """The calls that a nest of operations and tensors stands for."""
    calls: list[int] = []
    for leaf in nest.flatten(values, expand_composites=True):
        if isinstance(leaf, Operation):
            recording.require_own(leaf._recording, leaf)
            calls += leaf._calls
        elif isinstance(leaf, GraphTensor):
            calls += recording.producers_of(leaf)
        elif leaf is not None and not isinstance(leaf, Tensor):
            raise TypeError(f"Expected operations and tensors, but got {leaf!r}.")
    return tuple(calls)
