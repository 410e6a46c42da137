"""Functions that read or change a tensor's shape and move no value."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.composites import or_composite
from feedline._values.convert import convert, index_dtype, static_sizes, static_value
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Tensor


@or_composite
def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The size of each axis, as a vector. For a ragged axis it is the length of the longest row.

    Args:
        input: A dense, sparse or ragged tensor.
        out_type: int32, the default, or int64.

    Example:
        >>> tf.shape(tf.zeros([2, 3])).numpy().tolist()
        [2, 3]
    """
    tensor, dtype = convert(input), index_dtype(out_type)
    known = tensor.shape
    if known.is_fully_defined():
        return Eager(np.array(known.as_list(), dtype._numpy), dtype)
    result = apply("shape", [tensor], dtype, [known.rank], can_fail=False, dtype=dtype)
    return static.with_items(result, known.as_list() if known else None)


@or_composite
def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of items.

    Args:
        input: A dense, sparse or ragged tensor.
        out_type: int32, the default, or int64.
    """
    tensor, dtype = convert(input), index_dtype(out_type)
    count = tensor.shape.num_elements()
    if count is not None:
        return Eager(np.array(count, dtype._numpy), dtype)
    return apply("size", [tensor], dtype, [], can_fail=False, dtype=dtype)


def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes, as an int32.

    Args:
        input: A dense, sparse or ragged tensor.
    """
    return size(shape(input))


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, declared to have `shape`. Unlike `set_shape`, this also checks each element.

    Args:
        x: A dense tensor.
        shape: The sizes, with None for those that may vary.

    Raises:
        ValueError: If the tensor is known to have another shape.
        errors.InvalidArgumentError: If an element turns out to have another shape.
    """
    tensor, wanted = convert(x), TensorShape(shape)
    result = tensor._merged_shape(wanted)
    if wanted.rank is None:
        return tensor
    sizes = [-1 if length is None else length for length in wanted]
    checked = apply("ensure_shape", [tensor], tensor.dtype, result, shape=sizes)
    checked.set_shape(shape)  # so that a function that runs in Python declares it too
    return checked


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same items in another shape.

    Args:
        tensor: A dense tensor.
        shape: The new sizes. One may be -1, and is then worked out.

    Raises:
        ValueError: If the new shape holds another number of items.

    Example:
        >>> tf.reshape([1, 2, 3, 4], [2, -1]).numpy().tolist()
        [[1, 2], [3, 4]]
    """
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
    """Inserts an axis of size 1.

    Args:
        input: A dense or ragged tensor.
        axis: Where the new axis is in the result. A negative one counts from the end.

    Raises:
        ValueError: If `axis` is out of range.

    Example:
        >>> tf.expand_dims([1, 2], -1).numpy().tolist()
        [[1], [2]]
    """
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
    """Drops axes of size 1.

    Args:
        input: A dense or ragged tensor.
        axis: The axis or axes to drop. By default, all of size 1. A ragged tensor needs it.

    Raises:
        ValueError: If a named axis is out of range, or has another size.
    """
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
