"""Loops that carry a value along the first axis of tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import shapes
from feedline._ops.assertions import assert_equal
from feedline._program import context
from feedline._trace.control.loops import while_loop
from feedline._trace.control.tensor_array import TensorArray
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

Step = Callable[[Any, Any], Any]


def scan(
    fn: Step,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Every value of `state = fn(state, slice)` over the slices of `elems`, stacked.

    Args:
        fn: A function from the state and one slice to the next state.
        elems: A tensor, or a nest of tensors of one length, to slice along the first axis.
        initializer: The first state. Without it, the first slice is the first state.
        parallel_iterations: Has no effect.
        back_prop: Has no effect.
        swap_memory: Has no effect.
        infer_shape: Has no effect.
        reverse: Takes the slices from the end. Each result stays at the place of its slice.

    Raises:
        TypeError: If `fn` changes the structure or a dtype of the state.
        ValueError: If `elems` holds scalars.

    Example:
        >>> tf.scan(lambda total, x: total + x, tf.constant([1, 2, 3])).numpy().tolist()
        [1, 3, 6]
    """
    walk = _Walk(fn, elems, initializer, reverse)
    arrays = []
    for first in map(convert, nest.flatten(walk.first_state)):
        array = TensorArray(first.dtype, walk.length)
        if initializer is None:
            array = array.write(walk.index(convert(0)), first)
        elif first.shape.rank is not None:  # It gives the result a shape if there are no slices.
            array._spec = array._spec.having_written(first.shape)
        array._spec.infers = False
        arrays.append(array)

    def step(count: Tensor, state: Any, arrays: list[TensorArray]) -> Any:
        state = walk.step(count, state)
        pairs = zip(arrays, nest.flatten(state), strict=True)
        return count + 1, state, [array.write(walk.index(count), value) for array, value in pairs]

    arrays = while_loop(walk.goes_on, step, (walk.first_count, walk.first_state, arrays))[2]
    for array in arrays:
        array._spec.infers = True
    return nest.pack_sequence_as(walk.first_state, [array.stack() for array in arrays])


def foldl(
    fn: Step,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of `state = fn(state, slice)` over the slices of `elems`.

    Args:
        fn: A function from the state and one slice to the next state.
        elems: A tensor, or a nest of tensors of one length, to slice along the first axis.
        initializer: The first state. Without it, the first slice is the first state.
        parallel_iterations: Has no effect.
        back_prop: Has no effect.
        swap_memory: Has no effect.

    Raises:
        TypeError: If `fn` changes the structure or a dtype of the state.
        ValueError: If `elems` holds scalars.
    """
    return _Walk(fn, elems, initializer, reverse=False).last_state()


def foldr(
    fn: Step,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """`foldl`, from the last slice to the first.

    Args:
        fn: A function from the state and one slice to the next state.
        elems: A tensor, or a nest of tensors of one length, to slice along the first axis.
        initializer: The first state. Without it, the first slice is the first state.
        parallel_iterations: Has no effect.
        back_prop: Has no effect.
        swap_memory: Has no effect.

    Raises:
        TypeError: If `fn` changes the structure or a dtype of the state.
        ValueError: If `elems` holds scalars.
    """
    return _Walk(fn, elems, initializer, reverse=True).last_state()


class _Walk:
    def __init__(self, fn: Step, elems: Any, initializer: Any, reverse: bool) -> None:
        if not callable(fn):
            raise DTypeError(f"fn must be a function, not {fn!r}.")
        self._fn = context.converted(fn)
        self._reverse = reverse
        self._elems = nest.map_structure(convert, elems)
        tensors = nest.flatten(self._elems)
        if not tensors or any(tensor.shape.rank == 0 for tensor in tensors):
            raise ShapeError("elems must be tensors that have a first axis, not scalars.")
        self.length = shapes.shape(tensors[0])[0]
        for other in tensors[1:]:
            assert_equal(shapes.shape(other)[0], self.length, "elems must have one length.")
        self.first_count = convert(int(initializer is None))
        if initializer is None:
            self.first_state = self._slice(convert(0))
        else:
            self.first_state = nest.map_structure(structure.as_element, initializer)

    def index(self, count: Tensor) -> Any:
        return self.length - 1 - count if self._reverse else count

    def goes_on(self, count: Tensor, *rest: Any) -> Any:
        return count < self.length

    def step(self, count: Tensor, state: Any) -> Any:
        result = self._fn(state, self._slice(count))
        if len(nest.flatten(result)) != len(nest.flatten(state)):
            raise DTypeError(f"fn must return a state like {state!r}, not {result!r}.")
        return result

    def last_state(self) -> Any:
        start = (self.first_count, self.first_state)
        return while_loop(self.goes_on, lambda n, state: (n + 1, self.step(n, state)), start)[1]

    def _slice(self, count: Tensor) -> Any:
        index = self.index(count)
        return nest.map_structure(lambda tensor: tensor[index], self._elems)
