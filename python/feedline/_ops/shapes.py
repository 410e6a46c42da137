"""Functions that read or change a tensor's shape and move no value."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.composites import or_composite
from feedline._values.convert import convert, static_sizes, static_value
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Tensor


@or_composite
def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The size of each axis, or a ragged one's longest, as a vector of int32 or of `out_type`."""
    tensor, dtype = convert(input), static.index_dtype(out_type)
    known = tensor.shape
    if known.is_fully_defined():
        return Eager(np.array(known.as_list(), dtype._numpy), dtype)
    result = apply("shape", [tensor], dtype, [known.rank], can_fail=False, dtype=dtype)
    return static.with_items(result, known.as_list() if known else None)


@or_composite
def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of items, as an int32 or as `out_type`."""
    tensor, dtype = convert(input), static.index_dtype(out_type)
    count = tensor.shape.num_elements()
    if count is not None:
        return Eager(np.array(count, dtype._numpy), dtype)
    return apply("size", [tensor], dtype, [], can_fail=False, dtype=dtype)


def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes, as an int32."""
    return size(shape(input))


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, declared to have `shape`. Unlike `set_shape`, this also checks each element."""
    tensor, wanted = convert(x), TensorShape(shape)
    result = tensor._merged_shape(wanted)
    if wanted.rank is None:
        return tensor
    sizes = [-1 if length is None else length for length in wanted]
    checked = apply("ensure_shape", [tensor], tensor.dtype, result, shape=sizes)
    checked.set_shape(shape)  # so that a function that runs in Python declares it too
    return checked


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same items in another shape. One size may be -1, and is then worked out."""
    tensor, sizes = convert(tensor), static.integers(shape, "A shape", 1)
    result = static_sizes(sizes)
    wanted, count = static_value(sizes), tensor.shape.num_elements()
    if wanted is not None:
        dims = wanted.ravel().tolist()
        known = math.prod(length for length in dims if length != -1)
        if dims.count(-1) > 1 or min(dims, default=0) < -1:
            raise ShapeError(f"A shape may have one -1 and no other negative size, unlike {dims}.")
        if count is not None and (count % (known or 1) if -1 in dims else count != known):
            raise ShapeError(f"Cannot reshape {count} values of shape {tensor.shape} to {dims}.")
        if count is not None and known:
            result = TensorShape([count // known if length == -1 else length for length in dims])
    return apply("reshape", [tensor, sizes], tensor.dtype, result)


@or_composite
def expand_dims(input: Any, axis: Any, name: str | None = None) -> Tensor:
    """Inserts an axis of size 1, which is `axis` in the result."""
    tensor, position = convert(input), static.integers(axis, "axis")
    known, index = tensor.shape, static.known_integer(position)
    if known.rank is None or index is None:
        result = static.unknown_sizes(None if known.rank is None else known.rank + 1)
    else:
        index = static.axis_below(index, known.rank + 1)
        result = static.inserted(known, index, 1)
    return apply("expand_dims", [tensor, position], tensor.dtype, result)


@or_composite
def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """Drops the axes of size 1: all of them, or those that `axis` names."""
    tensor, axes = convert(input), static.integers([] if axis is None else axis, "axis", 1)
    known, named = tensor.shape, static.known_items(axes)
    result = None
    if known.rank is not None and named and None not in named:
        dropped = {static.axis_below(index, known.rank) for index in named}
        if any(known[index] not in (1, None) for index in dropped):
            raise ShapeError(f"Cannot squeeze the axes {named} of {known}: a size is not 1.")
        result = [length for index, length in enumerate(known) if index not in dropped]
    elif named == [] and known.is_fully_defined():
        result = [length for length in known if length != 1]
    return apply("squeeze", [tensor, axes], tensor.dtype, result)
