"""Several tensors made into one, and one made into several."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.composites import or_composite
from feedline._program.program import Operation
from feedline._values.convert import convert, convert_alike, first_tensor
from feedline._values.dispatch import apply, apply_all
from feedline._values.tensor import Symbolic, Tensor


@or_composite
def stack(values: Any, axis: Any = 0, name: str | None = "stack") -> Tensor:
    """Joins tensors of one shape along a new axis.

    Args:
        values: A list of dense or ragged tensors of one dtype.
        axis: Where the new axis is in the result.

    Raises:
        TypeError: If the dtypes differ.
        ValueError: If the shapes do not fit together, or `axis` is out of range.

    Example:
        >>> tf.stack([[1, 2], [3, 4]], axis=1).numpy().tolist()
        [[1, 3], [2, 4]]
    """
    if not isinstance(values, (list, tuple)):
        return convert(values) if axis == 0 else stack(unstack(values), axis)
    if axis == 0 and first_tensor(values) is None:
        return convert(values)
    parts, axis = _parts(values), operator.index(axis)
    shape = static.merged((part.shape for part in parts), "Cannot stack tensors")
    if shape.rank is not None:
        axis = static.axis_below(axis, shape.rank + 1)
        shape = static.inserted(shape, axis, len(parts))
    result = apply("stack", parts, parts[0].dtype, shape, axis=axis)
    return _with_joined_items(result, parts) if axis == 0 else result


@or_composite
def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    """Joins tensors along one of their axes. Their other sizes must be equal.

    Args:
        values: A list of dense or ragged tensors of one dtype.
        axis: The axis to join along.

    Raises:
        TypeError: If the dtypes differ.
        ValueError: If the shapes do not fit together, or `axis` is out of range.

    Example:
        >>> tf.concat([[1, 2], [3]], axis=0).numpy().tolist()
        [1, 2, 3]
    """
    parts = _parts(values if isinstance(values, (list, tuple)) else [values])
    position = static.integers(axis, "axis", 0)
    if len(parts) == 1:
        same = apply("identity", parts, parts[0].dtype, parts[0].shape, can_fail=False)
        return static.with_items(same, static.known_items(parts[0]))
    ranks = (static.unknown_sizes(part.shape.rank) for part in parts)
    shape = static.merged(ranks, "Cannot concatenate tensors of different ranks")
    index = static.known_integer(position)
    if shape.rank == 0:
        raise ShapeError("Cannot concatenate scalars. Use stack.")
    if shape.rank is not None and index is not None:
        index = static.axis_below(index, shape.rank)
        shapes = [part.shape.with_rank(shape.rank) for part in parts]
        others = (static.resized(each, index, None) for each in shapes)
        shape = static.merged(others, f"Cannot concatenate along axis {index}")
        shape = static.resized(shape, index, static.total(each[index] for each in shapes))
    result = apply("concat", [position, *parts], parts[0].dtype, shape)
    return _with_joined_items(result, parts) if index == 0 else result


def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    """The slices of a tensor along an axis, as a list.

    Args:
        value: A dense tensor.
        num: The size of the axis. It is needed if that is not known while tracing.
        axis: The axis to take apart.

    Raises:
        ValueError: If the size of the axis is unknown, or differs from `num`.
    """
    tensor, axis = convert(value), operator.index(axis)
    shape = tensor.shape
    if shape.rank is not None:
        axis = static.axis_below(axis, shape.rank)
        if num is not None and shape[axis] not in (None, num):
            raise ShapeError(f"Cannot unstack axis {axis} of the shape {shape} into {num}.")
        num = shape[axis] if num is None else num
        shape = shape[:axis] + shape[axis + 1 :]
    if num is None or num < 0:
        raise ShapeError(f"Cannot tell how many tensors the shape {tensor.shape} holds. Pass num.")
    operation = Operation("unstack", {"count": operator.index(num), "axis": axis})
    parts = apply_all(operation, [tensor], [(tensor.dtype, shape)] * num)
    items = static.known_items(tensor) if shape.rank == 0 else None
    if items is None:
        return parts
    return [static.with_items(part, [item]) for part, item in zip(parts, items, strict=True)]


def split(
    value: Any,
    num_or_size_splits: Any,
    axis: Any = 0,
    num: int | None = None,
    name: str | None = "split",
) -> list[Tensor]:
    """Cuts a tensor into parts along an axis.

    Args:
        value: A dense tensor.
        num_or_size_splits: A number of equal parts, or the size of each part. One size may be -1,
            for the rest.
        axis: The axis to cut.
        num: The number of sizes, if that is not known while tracing.

    Raises:
        ValueError: If the parts do not add up to the axis.

    Example:
        >>> [part.numpy().tolist() for part in tf.split([1, 2, 3], [1, -1])]
        [[1], [2, 3]]
    """
    tensor, position = convert(value), static.integers(axis, "axis", 0)
    sizes = static.integers(num_or_size_splits, "num_or_size_splits", 1)
    even = sizes.shape.rank == 0
    count = static.known_integer(sizes) if even else sizes.shape[0] if num is None else num
    if count is None or count < 1:
        raise ShapeError(f"split needs a fixed, positive number of parts, not {count}.")
    shape, index = tensor.shape, static.known_integer(position)
    shapes = [static.unknown_sizes(shape.rank)] * count
    if shape.rank is not None and index is not None:
        index = static.axis_below(index, shape.rank)
        lengths = _even(shape[index], count) if even else _uneven(shape[index], sizes, count)
        shapes = [static.resized(shape, index, length) for length in lengths]
    inputs = [tensor, position] if even else [tensor, position, sizes]
    outputs = [(tensor.dtype, each) for each in shapes]
    return apply_all(Operation("split", {"count": count}), inputs, outputs)


def _even(length: int | None, count: int) -> static.Sizes:
    if length is not None and length % count:
        raise ShapeError(f"Cannot split {length} into {count} evenly.")
    return [None if length is None else length // count] * count


def _uneven(length: int | None, sizes: Tensor, count: int) -> static.Sizes:
    given = static.known_items(sizes) or [None] * count
    taken = static.total(size for size in given if size != -1)
    rest = None if length is None or taken is None else length - taken
    negative = [size for size in given if size is not None and size < 0]
    fits = rest is None or (rest >= 0 if negative else rest == 0)
    if len(given) != count or negative not in ([], [-1]) or not fits:
        raise ShapeError(f"Cannot split {length} into {count} parts of the sizes {given}.")
    return [rest if size == -1 else size for size in given]


def _parts(values: Any) -> list[Tensor]:
    if not values:
        raise ShapeError("There must be at least one tensor to join.")
    return convert_alike(*values)


def _with_joined_items(result: Tensor, parts: list[Tensor]) -> Tensor:
    if not isinstance(result, Symbolic) or static.known_items(result) is None:
        return result
    items = [static.known_items(part) for part in parts]
    if None in items:
        return result
    return static.with_items(result, [item for part in items for item in part or ()])
