"""Moving items to the places that integer tensors give."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import sequences, shapes, static
from feedline._ops.assertions import require_known
from feedline._ops.casts import cast
from feedline._ops.creation import zeros
from feedline._ops.elementwise import maximum
from feedline._ops.gathering import boolean_mask, gather, tensor_scatter_nd_update
from feedline._ops.joining import concat
from feedline._ops.linear import clip_by_norm
from feedline._ops.logic import equal, where
from feedline._ops.rearranging import transpose
from feedline._ops.reductions import reduce_all, reduce_max, reduce_prod
from feedline._ops.scans import cumprod
from feedline._ops.sorting import argsort
from feedline._values.convert import convert, convert_alike
from feedline._values.tensor import Tensor


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """Deals the parts of `data` out to a list of tensors, and keeps their order.

    Args:
        data: A tensor whose shape starts with that of `partitions`.
        partitions: For each part, the number of the tensor that gets it.
        num_partitions: The length of the list.

    Raises:
        errors.InvalidArgumentError: If a number is out of range.

    Example:
        >>> [each.numpy().tolist() for each in tf.dynamic_partition([5, 6, 7], [1, 0, 1], 2)]
        [[6], [5, 7]]
    """
    numbers, count = static.integers(partitions, "partitions"), operator.index(num_partitions)
    _require_within(numbers, count - 1, "partitions")
    parts, numbers = _listed(convert(data), numbers), shapes.reshape(numbers, [-1])
    return [boolean_mask(parts, equal(numbers, number)) for number in range(count)]


def dynamic_stitch(indices: Sequence[Any], data: Sequence[Any], name: str | None = None) -> Tensor:
    """Merges tensors into one, by saying where each of their parts goes.

    If several parts go to one place, the last one counts. A place that gets none holds zeros.

    Args:
        indices: A tensor of places for each tensor of `data`.
        data: Tensors, whose shapes start with those of their places.

    Raises:
        ValueError: If the lists differ in length.
    """
    if not len(indices) or len(indices) != len(data):
        raise ShapeError("dynamic_stitch needs indices for each tensor, and at least one tensor.")
    places = [static.integers(each, "indices") for each in indices]
    parts = concat(list(map(_listed, convert_alike(*data), places)), 0)
    targets = concat([shapes.reshape(cast(each, dtypes.int32), [-1, 1]) for each in places], 0)
    sizes = concat([[maximum(reduce_max(targets), -1) + 1], shapes.shape(parts)[1:]], 0)
    return tensor_scatter_nd_update(zeros(sizes, parts.dtype), targets, parts)


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Reverses each sequence of a padded batch, and leaves its padding where it is.

    Args:
        input: A tensor of a known rank.
        seq_lengths: The length of each sequence.
        seq_axis: The axis along which the sequences run. It must be given.
        batch_axis: The axis that counts the sequences. By default it is the first.

    Raises:
        errors.InvalidArgumentError: If a length is negative, or longer than its axis.
    """
    tensor = convert(input)
    rank = static.known_rank(tensor)
    if seq_axis is None:
        raise ShapeError("reverse_sequence needs seq_axis.")
    axes = static.distinct_axes([batch_axis or 0, seq_axis], rank)
    order = [*axes, *(axis for axis in range(rank) if axis not in axes)]
    lengths = cast(static.vector(seq_lengths, "seq_lengths"), dtypes.int64)[:, None]
    room = shapes.shape(tensor, dtypes.int64)[seq_axis]
    _require_within(lengths, room, "seq_lengths")
    steps = sequences.range(room)
    sources = where(steps < lengths, lengths - 1 - steps, steps)
    turned = gather(transpose(tensor, order), sources, batch_dims=1)
    result = transpose(turned, [order.index(axis) for axis in range(rank)])
    result.set_shape(tensor.shape)
    return result


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    """The coordinates of positions in a flattened tensor, with a row for each of its axes.

    Args:
        indices: One position, or a vector of them.
        dims: The tensor's shape.

    Raises:
        errors.InvalidArgumentError: If a position lies outside the tensor.

    Example:
        >>> tf.unravel_index([1, 5], [2, 3]).numpy().tolist()
        [[0, 1], [1, 2]]
    """
    places, sizes = convert_alike(indices, dims)
    places, sizes = static.integers(places, "indices", 1), static.vector(sizes, "dims")
    _require_within(places, reduce_prod(maximum(sizes, 0)) - 1, "indices")
    strides = cumprod(sizes, exclusive=True, reverse=True)
    return transpose(shapes.expand_dims(places, -1) // strides % sizes)


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    """The position at which `x` has each of the numbers from 0 up.

    Args:
        x: A vector that has each number below its length once.

    Raises:
        errors.InvalidArgumentError: If it has not.
    """
    order = static.vector(x, "x")
    inverse = argsort(order)
    expected = cast(sequences.range(shapes.size(order)), order.dtype)
    require_known(
        reduce_all(gather(order, inverse) == expected), ["This is no permutation:", order]
    )
    return cast(inverse, order.dtype)


def embedding_lookup(params: Any, ids: Any, max_norm: Any = None, name: str | None = None) -> Any:
    """The rows of a table.

    Args:
        params: The table, or a list of its consecutive parts.
        ids: Row numbers, in a dense tensor.
        max_norm: Rows that are longer than this are scaled down to it.

    Raises:
        errors.InvalidArgumentError: If the table has no such row.
    """
    table = concat(params, 0) if isinstance(params, (list, tuple)) else convert(params)
    rows = gather(table, ids)
    if max_norm is None:
        return rows
    return clip_by_norm(rows, max_norm, list(range(1 - static.known_rank(table), 0)))


def _listed(data: Tensor, places: Tensor) -> Tensor:
    """`data`, with one axis in place of those that it shares with `places`."""
    rank = static.known_rank(places)
    static.merged(
        [data.shape[:rank], places.shape], "The data's shape must start with the indices'"
    )
    return shapes.reshape(data, concat([[shapes.size(places)], shapes.shape(data)[rank:]], 0))


def _require_within(numbers: Tensor, highest: Any, what: str) -> None:
    inside = reduce_all((numbers >= 0) & (numbers <= highest))
    require_known(inside, [f"{what} must be from 0 to", highest, "but are", numbers])
