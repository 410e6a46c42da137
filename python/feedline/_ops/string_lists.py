"""Functions that cut strings into lists, and that join them."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any, cast

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.shape import TensorShape
from feedline._base.text import as_bytes
from feedline._ops import casts
from feedline._ops.broadcasting import on_values
from feedline._ops.ragged.segments import total_along
from feedline._ops.segments import segments_shape
from feedline._ops.shapes import expand_dims
from feedline._ops.static import (
    axis_below,
    integers,
    known_items,
    merged,
    reduced,
    total,
    unknown_sizes,
)
from feedline._ops.string_arguments import one_string
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Tensor


def cut(operation: str, input: Any, dtype: DType, /, *others: Tensor, **attrs: Any) -> Any:
    """Adds a ragged axis for the pieces of each string. A scalar gives a dense vector."""
    is_ragged = isinstance(input, RaggedTensor)
    strings, *outer = input._components() if is_ragged else [input]
    strings = convert(strings, dtypes.string)
    shape = TensorShape([None]) if strings.shape.rank is None else strings.shape
    counts = [shape[: axis + 1].num_elements() for axis in range(len(shape))]
    values, *levels = apply_all(
        Operation(operation, {**attrs, "rank": len(shape)}),
        [strings, *others],
        [(dtype, [None]), *((dtypes.int64, [count]) for count in counts)],
    )
    if not levels:
        return values
    index = outer[0].dtype if outer else dtypes.int64
    inner = [
        apply("splits_from_lengths", [lengths], index, [total([count, 1])], dtype=index)
        for lengths, count in zip(levels, counts, strict=True)
    ]
    whole = (input.shape if is_ragged else shape).concatenate([None])
    return RaggedTensor._of([values, *outer, *inner], whole)


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Any:
    """Cuts each string into parts, along a new, ragged axis. A single string gives a dense vector.

    Args:
        input: A dense or ragged tensor of strings.
        sep: The string to cut at. Without it, strings are cut at runs of ASCII white space.
        maxsplit: The most cuts in each string, or -1 for no limit.

    Example:
        >>> tf.strings.split(["a b", "c"]).to_list()
        [[b'a', b'b'], [b'c']]
    """
    separator = one_string("" if sep is None else sep, "sep")
    return cut("string_split", input, dtypes.string, separator, maxsplit=operator.index(maxsplit))


def split_at_any_byte(input: Any, separators: Any, keep_empty: bool) -> Any:
    """`split`, where each byte of `separators` cuts. An empty string has no parts."""
    cuts = one_string(separators, "sep")
    return cut("split_at_any_byte", input, dtypes.string, cuts, keep_empty=keep_empty)


def bytes_split(input: Any, name: str | None = None) -> Any:
    """The bytes of each string, as strings along a new, ragged axis.

    Args:
        input: A dense or ragged tensor of strings.
    """
    return cut("bytes_split", input, dtypes.string)


def join(inputs: Any, separator: str | bytes = "", name: str | None = None) -> Any:
    """Joins several tensors of strings, item by item.

    Args:
        inputs: A list of tensors. Each is a scalar, or has the same shape as the others.
        separator: What goes between the strings.

    Raises:
        ValueError: If the shapes differ.

    Example:
        >>> tf.strings.join(["images", ["a.jpg", "b.jpg"]], "/").numpy().tolist()
        [b'images/a.jpg', b'images/b.jpg']
    """
    between = as_bytes(separator)

    def dense(*inputs: Any) -> Tensor:
        parts = [convert(each, dtypes.string) for each in inputs or [""]]
        shapes = [part.shape for part in parts if part.shape.rank != 0]
        shape = merged(shapes, "join needs scalars or one shape") if shapes else ()
        return apply("string_join", parts, dtypes.string, shape, separator=between)

    return on_values(dense, *inputs)


def reduce_join(
    inputs: T | TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    separator: str | bytes = "",
    name: str | None = None,
) -> T | Tensor:
    """Joins the strings of one tensor along some axes.

    Args:
        inputs: A dense or ragged tensor of strings.
        axis: One axis, a list of axes to join in turn, or None for all.
        keepdims: Keeps the joined axes, with size 1.
        separator: What goes between the strings.

    Raises:
        ValueError: If an axis is out of range.

    Example:
        >>> tf.strings.reduce_join(["a", "b"], separator=" ").numpy()
        b'a b'
    """
    between, keepdims = as_bytes(separator), bool(keepdims)
    if isinstance(inputs, RaggedTensor):
        return cast("T", _join_ragged(inputs, axis, keepdims, between))
    strings = convert(inputs, dtypes.string)
    axes = [] if axis is None else [integers(axis, "axis", rank=1)]
    rank = strings.shape.rank
    named = known_items(axes[0]) if axes else list(range(rank or 0))
    if rank is None:
        shape = TensorShape(None if axes or keepdims else ())
    elif named is None or None in named:
        shape = unknown_sizes(rank if keepdims else None if named is None else rank - len(named))
    else:
        shape = reduced(strings.shape, {axis_below(each, rank) for each in named}, keepdims)
    attrs: dict[str, Any] = {"separator": between, "keepdims": keepdims}
    return apply("reduce_join", [strings, *axes], dtypes.string, shape, **attrs)


def _join_ragged(ragged: RaggedTensor, axis: Any, keepdims: bool, between: bytes) -> Any:
    values, *splits = ragged._components()
    rank = len(ragged.shape)
    if axis is None:
        whole = reduce_join(values, separator=between)
        for _ in range(rank if keepdims else 0):
            whole = expand_dims(whole, 0)
        return whole
    axes = sorted(axis_below(each, rank) for each in np.ravel(axis))
    if len(axes) != 1:
        result: Any = ragged
        for each in reversed(axes):
            result = reduce_join(result, each, keepdims, between)
        return result
    if axes[0] > len(splits):
        return ragged.with_flat_values(
            reduce_join(values, axes[0] - len(splits), keepdims, between)
        )
    if axes[0] < rank - 1:
        totals = partial(unsorted_segment_join, separator=between)
        return total_along(totals, ragged, axes[0], keepdims)
    values = _join_lists(values, splits.pop(), between)
    values = expand_dims(values, 1) if keepdims else values
    return RaggedTensor._of([values, *splits], ragged.shape) if splits else values


def _join_lists(values: Any, splits: Tensor, between: bytes) -> Tensor:
    inputs, count = [convert(values, dtypes.string), splits], total([splits.shape[0], -1])
    return apply("join_string_lists", inputs, dtypes.string, [count], separator=between)


def unsorted_segment_join(
    inputs: Any,
    segment_ids: Any,
    num_segments: Any,
    separator: str | bytes = "",
    name: str | None = None,
) -> Tensor:
    """Joins the parts of `inputs` that lie in one segment, in their order.

    Args:
        inputs: Strings, whose shape starts with that of `segment_ids`.
        segment_ids: The segment of each part.
        num_segments: The number of rows in the result.
        separator: What goes between the strings.

    Raises:
        errors.InvalidArgumentError: If an id is out of range, or the shapes do not fit together.

    Example:
        >>> tf.strings.unsorted_segment_join(["a", "b", "c"], [1, 0, 1], 2).numpy().tolist()
        [b'b', b'ac']
    """
    strings, ids = convert(inputs, dtypes.string), integers(segment_ids, "segment_ids")
    count = integers(num_segments, "num_segments", 0)
    shape = segments_shape(strings, ids, count)
    operands = [strings, casts.cast(ids, dtypes.int64), count]
    return apply("join_segments", operands, dtypes.string, shape, separator=as_bytes(separator))
