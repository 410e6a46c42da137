"""The functions of `feedline.ragged`."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import dtypes as _dtypes, nest
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import gathering, sequences
from feedline._ops.assertions import assert_equal
from feedline._ops.broadcasting import BOOL, common_splits, require
from feedline._ops.casts import cast
from feedline._ops.joining import concat
from feedline._ops.ragged import arrays
from feedline._ops.ragged.conversions import with_ragged_rank
from feedline._ops.ragged.indexing import gather_rows
from feedline._ops.rearranging import repeat
from feedline._ops.scans import cumsum
from feedline._ops.shapes import shape, size
from feedline._ops.sorting import argsort
from feedline._ops.static import known_rank, vector
from feedline._program.program import Operation
from feedline._values.convert import convert, index_dtype
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor, dense_or_ragged, divide, with_splits
from feedline._values.tensor import Eager, Tensor


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple, builtins.range)) or (
        isinstance(value, (np.ndarray, Eager)) and len(value.shape) > 0
    )


def _levels(pylist: Any) -> tuple[list[list[int]], list[Any]]:
    """The lengths of the lists at each depth, and the values below them."""
    lengths, items = [], [pylist]
    while any(lists := [_is_list(item) for item in items]):
        if not all(lists):
            raise ShapeError("All values of a ragged tensor must be nested equally deep.")
        lengths.append([len(item) for item in items])
        rows = (np.asarray(item) if isinstance(item, Eager) else item for item in items)
        items = list(itertools.chain.from_iterable(rows))
    return lengths, items


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = _dtypes.int64,
) -> Any:
    """A ragged tensor from nested lists or arrays.

    With no ragged axis, the result is a dense tensor.

    Args:
        pylist: The nested lists.
        dtype: The dtype of the values. By default it follows from them.
        ragged_rank: How many axes are ragged. By default, all after the first.
        inner_shape: The shape of the dense axes at the end.
        row_splits_dtype: int32 or int64, for the row splits of the result.

    Raises:
        ValueError: If the values are not nested equally deep, or the dense axes differ in size.

    Example:
        >>> tf.ragged.constant([[1, 2], [], [3]]).row_lengths().numpy().tolist()
        [2, 0, 1]
    """
    if isinstance(pylist, RaggedTensor):
        raise TypeError("ragged.constant takes nested lists, not a RaggedTensor.")
    lengths, items = _levels(pylist)
    values = convert(items, None if dtype is None else _dtypes.as_dtype(dtype))
    if not lengths:
        if ragged_rank or inner_shape:
            raise ShapeError("A scalar has no ragged or inner axes.")
        return values[0]
    inner = None if inner_shape is None else TensorShape(inner_shape).as_list()
    if ragged_rank is None:
        depth = len(lengths) - 1 - len(inner or ())
        ragged_rank = depth if inner is None else max(depth, 1)
    if ragged_rank < 0 or (items and ragged_rank >= len(lengths)):
        raise ShapeError(f"Lists nested {len(lengths)} deep have no ragged rank of {ragged_rank}.")
    lengths += [[]] * (ragged_rank + 1 - len(lengths))
    found = [level[0] for level in lengths[ragged_rank + 1 :]]
    if any(len(set(level)) > 1 for level in lengths[ragged_rank + 1 :]) or (
        inner is not None and (items or found) and found != inner
    ):
        raise ShapeError("The inner lists differ in shape, from each other or from inner_shape.")
    sizes = [sum(lengths[ragged_rank]), *(found if inner is None else inner)]
    result: Any = convert(np.asarray(values).reshape(sizes), values.dtype)
    for level in reversed(lengths[1 : ragged_rank + 1]):
        splits = convert(np.cumsum([0, *level]), index_dtype(row_splits_dtype))
        result = with_splits(result, splits)
    return result


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Applies a function to the innermost values of ragged tensors that have the same rows.

    Args:
        op: The function. It must keep the number of values.
        *args: Its arguments. Each ragged one is replaced by its `flat_values`.
        **kwargs: Its keyword arguments, which are treated likewise.

    Raises:
        ValueError: If the ragged ranks differ, or `op` changes the number of values.
        errors.InvalidArgumentError: If the rows differ.

    Example:
        >>> tf.ragged.map_flat_values(tf.square, tf.ragged.constant([[1, 2], [3]])).to_list()
        [[1, 4], [9]]
    """
    ragged = [each for each in nest.flatten((args, kwargs)) if isinstance(each, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    first = ragged[0]
    for other in ragged[1:]:
        if other.ragged_rank != first.ragged_rank:
            raise ShapeError("The ragged arguments must all have the same ragged rank.")
        values, *splits = first._components()
        pairs = zip(splits, other._components()[1:], strict=True)
        first = first._with_components([values, *itertools.starmap(common_splits, pairs)])
    args, kwargs = nest.map_structure(
        lambda each: convert(each.flat_values) if isinstance(each, RaggedTensor) else each,
        (args, kwargs),
    )
    new = dense_or_ragged(op(*args, **kwargs))
    if None in (new.shape[0], first._components()[0].shape[0]):  # then they are counted when run
        *others, innermost = first._components()
        first = first._with_components([*others, divide(new, "splits", innermost, True).row_splits])
    return first.with_flat_values(new)


def stack(values: Any, axis: Any = 0, name: str | None = None) -> Any:
    """Joins dense or ragged tensors of one rank along a new axis. Their sizes may differ.

    Args:
        values: A list of tensors of one dtype.
        axis: Where the new axis is in the result.

    Raises:
        ValueError: If the list is empty, or the ranks differ.

    Example:
        >>> tf.ragged.stack([[1, 2], [3]]).to_list()
        [[1, 2], [3]]
    """
    return arrays.stack(values, axis)


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """The entries of `data` where `mask` is true. Unlike the dense function, it keeps the rows.

    Args:
        data: A dense or ragged tensor.
        mask: Bools in the shape of the first axes of `data`.

    Raises:
        TypeError: If `mask` does not hold bools.
        ValueError: If `mask` is a scalar, or has more axes than `data`.
    """
    data, mask = dense_or_ragged(data), dense_or_ragged(mask)
    require("A mask", mask.dtype, BOOL)
    if not mask.shape.rank or (data.shape.rank is not None and data.shape.rank < mask.shape.rank):
        raise ShapeError(f"A mask of shape {mask.shape} does not fit the shape {data.shape}.")
    if mask.shape.rank == 1:
        if not isinstance(data, RaggedTensor):
            return gathering.boolean_mask(data, mask)
        return gather_rows(data, gathering.boolean_mask(sequences.range(data.nrows()), mask))
    dtypes = [each._splits_dtype for each in (data, mask) if isinstance(each, RaggedTensor)]
    data, mask = (with_ragged_rank(each, 1, [*dtypes, _dtypes.int64][0]) for each in (data, mask))
    splits = common_splits(convert(data.row_splits), convert(mask.row_splits))
    if mask.shape.rank == 2:
        kept = cumsum(cast(mask.values, splits.dtype))
        splits = gathering.gather(concat([[0], kept], 0), splits)
    return with_splits(boolean_mask(data.values, mask.values), splits)


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = _dtypes.int64,
) -> RaggedTensor:
    """A ragged tensor in which each row is a range. Each bound is a vector or a scalar.

    Args:
        starts: The first number of each row. Without `limits`, these are the limits, and rows start
            at 0.
        limits: Where each row stops.
        deltas: The step of each row.
        dtype: The dtype of the values. By default it is the widest of the arguments'.
        row_splits_dtype: int32 or int64, for the row splits of the result.

    Raises:
        errors.InvalidArgumentError: If a step is 0.

    Example:
        >>> tf.ragged.range([2, 3]).to_list()
        [[0, 1], [0, 1, 2]]
    """
    given = [convert(each) for each in ((0, starts) if limits is None else (starts, limits))]
    given.append(convert(deltas))
    if any((each.shape.rank or 0) > 1 for each in given):
        raise ShapeError("The bounds and the steps of ranges must be scalars or vectors.")
    if dtype is None:
        dtype = max((each.dtype for each in given), key=lambda own: (own.is_floating, own.size))
    dtype = _dtypes.as_dtype(dtype)
    wide = _dtypes.float32 if dtype.is_floating else _dtypes.int64
    wide = dtype if dtype in (_dtypes.int32, _dtypes.float64) else wide
    counts = {each.shape.num_elements() for each in given} - {1}
    known = {count for count in counts if count is not None}
    if len(known) > 1:
        raise ShapeError(f"The bounds and the steps of ranges differ in length: {sorted(known)}.")
    rows = min(known, default=None) if counts else 1
    types = [(wide, [None]), (_dtypes.int64, [None if rows is None else rows + 1])]
    bounds = [cast(cast(each, dtype), wide) for each in given]
    values, splits = apply_all(Operation("ragged_range"), bounds, types)
    return with_splits(cast(values, dtype), cast(splits, index_dtype(row_splits_dtype)))


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """The row number of each value, from row splits.

    Args:
        splits: Where each row starts, and where the last one ends.
        out_type: The dtype of the result. By default it is that of the input.

    Raises:
        ValueError: If `splits` is not a vector.
    """
    splits = vector(convert(splits, hint=_dtypes.int64), "splits")
    rows = sequences.range(size(splits) - 1)
    return repeat(cast(rows, out_type or splits.dtype), splits[1:] - splits[:-1])


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Tensor:
    """The row splits, from the row number of each value.

    Args:
        segment_ids: The row numbers, in rising order.
        num_segments: The number of rows, which allows for empty ones at the end.
        out_type: The dtype of the result. By default it is that of the input.

    Raises:
        errors.InvalidArgumentError: If the ids fall, or are out of range.
    """
    ids = convert(segment_ids, hint=_dtypes.int64)
    splits: Tensor = divide(ids, "rowids", ids, True, num_segments).row_splits
    return cast(splits, out_type or ids.dtype)


def stack_dynamic_partitions(
    data: Any, partitions: Any, num_partitions: Any, name: str | None = None
) -> RaggedTensor:
    """A ragged tensor whose row i holds the parts of `data` that are in partition i, in order.

    Args:
        data: A dense or ragged tensor, whose shape starts with that of `partitions`.
        partitions: The number of each part's partition.
        num_partitions: The number of rows in the result.

    Raises:
        errors.InvalidArgumentError: If a number is out of range, or the shapes do not fit together.

    Example:
        >>> tf.ragged.stack_dynamic_partitions([5, 6, 7], [1, 0, 1], 2).to_list()
        [[6], [5, 7]]
    """
    data, ids = dense_or_ragged(data), dense_or_ragged(partitions)
    dtype = data._splits_dtype if isinstance(data, RaggedTensor) else ids.dtype
    if known_rank(ids) == 0:
        data, ids = data[None], ids[None]
    while known_rank(ids) > 1:
        data, ids = (with_ragged_rank(each, 1, dtype) for each in (data, ids))
        splits = common_splits(convert(data.row_splits), convert(ids.row_splits))
        data, ids = data.values, divide(ids.values, "splits", splits, True).values
    ids, order = cast(ids, dtype), argsort(ids, stable=True)
    count = data.nrows() if isinstance(data, RaggedTensor) else shape(data, dtype)[0]
    assert_equal(size(ids, dtype), count, "data and partitions must be equally long.")
    picked, ids = (gathering.gather(each, order) for each in (data, ids))
    return divide(picked, "rowids", ids, True, cast(num_partitions, dtype))
