"""Tensors that follow a pattern: grids, one-hot rows and masks."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import shapes, static
from feedline._ops.casts import cast
from feedline._ops.composites import or_composite
from feedline._ops.creation import one_of
from feedline._ops.elementwise import maximum
from feedline._ops.joining import concat
from feedline._ops.logic import equal, where
from feedline._ops.rearranging import broadcast_to
from feedline._ops.reductions import reduce_max
from feedline._ops.sequences import range as numbers
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor, zero_of


@or_composite
def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """Adds an axis that has `on_value` at each index, and `off_value` elsewhere.

    Args:
        indices: A dense or ragged tensor of integers. One outside `depth` gives `off_value`
            throughout.
        depth: The size of the new axis.
        on_value: By default it is 1.
        off_value: By default it is 0.
        axis: Where the new axis is. By default it is the last.
        dtype: By default it is that of the two values, or else float32.

    Raises:
        TypeError: If `indices` are not integers, or the dtypes of the values differ.

    Example:
        >>> tf.one_hot([2, 0], 3).numpy().tolist()
        [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    places, size = static.integers(indices, "indices"), static.integers(depth, "depth", 0)
    chosen = None if dtype is None else dtypes.as_dtype(dtype)
    given = [value for value in (on_value, off_value) if value is not None]
    chosen = chosen or (convert_alike(*given)[0].dtype if given else dtypes.float32)
    on = one_of(chosen) if on_value is None else convert(on_value, chosen)
    off = zero_of(chosen) if off_value is None else convert(off_value, chosen)
    shape, axis = places.shape, -1 if axis is None else operator.index(axis)
    if shape.rank is not None:
        axis = static.axis_below(axis, shape.rank + 1)
        shape = static.inserted(shape, axis, static.known_shape(size)[0])
    return apply("one_hot", [places, size, on, off], chosen, shape, axis=axis)


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool_, name: str | None = None
) -> Tensor:
    """For each length, a row that is true at that many first positions.

    Args:
        lengths: A tensor of lengths.
        maxlen: The size of the new last axis. By default it is the greatest length.
        dtype: The dtype of the result.

    Example:
        >>> tf.sequence_mask([1, 2], 3).numpy().tolist()
        [[True, False, False], [True, True, False]]
    """
    lengths = convert(lengths)
    size = maximum(reduce_max(lengths), 0) if maxlen is None else convert(maxlen)
    if not size.dtype.is_floating and size.dtype is not dtypes.int64:
        size = cast(size, dtypes.int32)
    mask = numbers(size) < cast(shapes.expand_dims(lengths, -1), size.dtype)
    return cast(mask, dtype)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere.

    Args:
        num_rows: The number of rows.
        num_columns: By default there are as many as rows.
        batch_shape: Leading axes, along which the matrix is repeated.
        dtype: The dtype of the result.
    """
    rows = numbers(static.integers(num_rows, "num_rows", 0))
    matrix = one_hot(rows, num_rows if num_columns is None else num_columns, dtype=dtype)
    if batch_shape is None:
        return matrix
    batch = cast(static.vector(batch_shape, "batch_shape"), dtypes.int32)
    return broadcast_to(matrix, concat([batch, shapes.shape(matrix)], 0))


def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: int = 0) -> Tensor:
    """Evenly spaced numbers, with both ends included. Integer bounds give floats.

    Args:
        start: The first value.
        stop: The last value.
        num: How many values there are.
        axis: Where the new axis is, if the bounds have axes.

    Raises:
        ValueError: If the rank of the bounds is not known.
    """
    first, last = convert_alike(start, stop)
    count = cast(static.integers(num, "num", 0), dtypes.int32)
    steps = maximum(count - 1, 1)
    step = shapes.expand_dims((last - first) / cast(steps, first.dtype), axis)
    rank = step.shape.rank
    if rank is None:
        raise ShapeError("linspace needs bounds of a known rank.")
    sizes = shapes.shape(last - first)
    first, last = (
        shapes.expand_dims(broadcast_to(cast(bound, step.dtype), sizes), axis)
        for bound in (first, last)
    )
    at = _along(numbers(count), static.axis_below(axis, rank), rank)
    return where(equal(at, steps), last, first + step * cast(at, step.dtype))


def meshgrid(*args: Any, **kwargs: Any) -> list[Tensor]:
    """For each of N vectors, an N-dimensional grid that holds it along an axis of its own.

    Args:
        *args: The vectors.
        **kwargs: With `indexing="ij"`, vector `i` lies along axis `i`. The default, "xy", swaps the
            first two axes.

    Raises:
        ValueError: If `indexing` is neither "xy" nor "ij".
    """
    indexing = kwargs.pop("indexing", "xy")
    kwargs.pop("name", None)
    if kwargs:
        raise DTypeError(f"meshgrid has no argument {next(iter(kwargs))!r}.")
    static.require_choice("indexing", indexing, ("xy", "ij"))
    vectors, axes = [convert(each) for each in args], list(range(len(args)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    sizes = [shapes.size(vectors[axis]) for axis in axes]
    return [
        broadcast_to(_along(vector, axis, len(axes)), sizes)
        for vector, axis in zip(vectors, axes, strict=True)
    ]


def _along(vector: Tensor, axis: int, rank: int) -> Tensor:
    return shapes.reshape(vector, [-1 if each == axis else 1 for each in range(rank)])
