"""What is known of axes, sizes and small integer tensors before a pipeline runs."""

from __future__ import annotations

import operator
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from feedline._base import dtypes as _dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import TENSORS, Eager, Symbolic, Tensor

Sizes = list[int | None]

# Longer vectors are data and not shapes, so their entries are not followed.
_MOST_FOLLOWED = 64
_LISTS = (list, tuple, range)


def integers(value: Any, what: str, rank: int | None = None) -> Tensor:
    """An argument that must hold integers and, if `rank` is given, have at most so many axes."""
    tensor = convert(value, _common_dtype(value) if isinstance(value, _LISTS) else None)
    if not tensor.dtype.is_integer:
        raise DTypeError(f"{what} must hold integers, not {tensor.dtype.name}.")
    if rank is not None and (tensor.shape.rank or 0) > rank:
        kind = "a vector" if rank == 1 else f"of rank {rank}" if rank else "a scalar"
        raise ShapeError(f"{what} must be {kind}, but has the shape {tensor.shape}.")
    return _checked_when_run(tensor, 0) if rank == 0 else tensor


def _checked_when_run(tensor: Tensor, rank: int) -> Tensor:
    if tensor.shape.rank is not None:
        return tensor
    return apply("ensure_shape", [tensor], tensor.dtype, [None] * rank, shape=[-1] * rank)


def _common_dtype(values: Any) -> DType | None:
    """The dtype for lists that are empty, or that mix tensors of several integer dtypes."""
    leaves = list(values)
    while any(isinstance(leaf, _LISTS) for leaf in leaves):
        leaves = [
            item for leaf in leaves for item in (leaf if isinstance(leaf, _LISTS) else [leaf])
        ]
    dtypes = {leaf.dtype for leaf in leaves if isinstance(leaf, TENSORS)}
    if len(dtypes) > 1 and all(dtype.is_integer for dtype in dtypes):
        return _dtypes.int64
    return None if leaves else _dtypes.int32


def require_choice(what: str, value: Any, choices: Iterable[Any]) -> None:
    """Raises unless the argument `what` is one of `choices`."""
    *others, last = allowed = tuple(choices)
    if value not in allowed:
        listed = ", ".join(map(repr, others))
        raise ShapeError(f"{what} must be {listed} or {last!r}, not {value!r}.")


def known_rank(value: Any) -> int:
    """The rank of a dense or ragged tensor."""
    if value.shape.rank is None:
        raise ShapeError("The tensor's rank must be known. Use set_shape.")
    return int(value.shape.rank)


def one_value(value: Any, what: str, dtype: DType | None = None) -> Tensor:
    """An argument that must hold one item, whatever its rank."""
    tensor = convert(value, dtype)
    if tensor.shape.num_elements() not in (None, 1):
        raise ShapeError(f"{what} must be one value, but it has the shape {tensor.shape}.")
    return tensor


def vector(value: Any, what: str) -> Tensor:
    """An argument that must be a vector of integers."""
    tensor = integers(value, what)
    with_rank(tensor.shape, 1, f"{what} must be a vector")
    return _checked_when_run(tensor, 1)


def axis_below(axis: Any, rank: int) -> int:
    """`axis`, which may count from the end, as an index below `rank`."""
    index = operator.index(axis)
    if not -rank <= index < rank:
        raise ShapeError(f"There is no axis {index} among {rank}.")
    return index % rank


def distinct_axes(axes: Sizes, rank: int) -> Sizes:
    """`axis_below` for each axis that is known. None may be named twice."""
    result = [None if axis is None else axis_below(axis, rank) for axis in axes]
    if any(axis is not None and result.count(axis) > 1 for axis in result):
        raise ShapeError(f"The axes {axes} name one axis twice.")
    return result


def known_integer(tensor: Tensor) -> int | None:
    """The value of a tensor of one integer, unless it varies."""
    if not isinstance(tensor, Eager):
        return None
    if tensor._array.size != 1:
        raise ShapeError(f"Expected one integer, but found the shape {tensor.shape}.")
    return int(tensor)


def known_items(tensor: Tensor) -> Sizes | None:
    """The items of a short integer tensor in row-major order, with None for those that vary."""
    count = tensor.shape.num_elements()
    if count is None or count > _MOST_FOLLOWED or not tensor.dtype.is_integer:
        return None
    if isinstance(tensor, Symbolic):
        unknown: Sizes = [None] * count
        return list(tensor._graph.partial_values.get(tensor._slot, unknown))
    return list(np.ravel(tensor.numpy()).tolist())


def with_items(result: Tensor, items: Sequence[int | None] | None) -> Tensor:
    """Notes what `known_items` is to say of `result`. If that is everything, it is a constant."""
    if not isinstance(result, Symbolic) or items is None or not result.shape.is_fully_defined():
        return result
    if None not in items:
        return Eager(
            np.array(items, result.dtype._numpy).reshape(tuple(result.shape)), result.dtype
        )
    result._graph.partial_values[result._slot] = list(items)
    return result


def known_shape(sizes: Tensor) -> TensorShape:
    """What is known of the shape that a vector describes."""
    items = known_items(sizes)
    if any(size is not None and size < 0 for size in items or ()):
        raise ShapeError(f"A shape cannot have a negative size, as {items} has.")
    return TensorShape(items)


def unknown_sizes(rank: int | None) -> TensorShape:
    return TensorShape(None if rank is None else [None] * rank)


def with_rank(shape: TensorShape, rank: int | None, complaint: str) -> TensorShape:
    if rank is not None and shape.rank not in (None, rank):
        raise ShapeError(f"{complaint}: the shape is {shape}.")
    return shape.with_rank(rank)


def inserted(shape: TensorShape, axis: int, size: int | None) -> TensorShape:
    return TensorShape([*shape[:axis], size, *shape[axis:]])


def resized(shape: TensorShape, axis: int, size: int | None) -> TensorShape:
    return TensorShape([*shape[:axis], size, *shape[axis + 1 :]])


def reduced(shape: TensorShape, axes: Container[int], keepdims: bool) -> TensorShape:
    """`shape` without `axes` or, with `keepdims`, with size 1 there."""
    sizes = enumerate(shape)
    return TensorShape([1 if at in axes else n for at, n in sizes if keepdims or at not in axes])


def merged(shapes: Iterable[TensorShape], complaint: str) -> TensorShape:
    """All that is known of shapes that must be equal."""
    result = TensorShape(None)
    for shape in shapes:
        if not result.is_compatible_with(shape):
            raise ShapeError(f"{complaint}: {result} and {shape} differ.")
        result = result.merge_with(shape)
    return result


def product(sizes: Iterable[int | None]) -> int | None:
    """The product, if a factor is zero or every one is known."""
    factors = list(sizes)
    return 0 if 0 in factors else TensorShape(factors).num_elements()


def total(sizes: Iterable[int | None]) -> int | None:
    """The sum, if every term is known."""
    terms = list(sizes)
    return None if None in terms else sum(size or 0 for size in terms)
