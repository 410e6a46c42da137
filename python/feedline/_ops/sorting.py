"""Sorting, searching and finding distinct items. NaN sorts after every number."""

from __future__ import annotations

import operator
from typing import Any, Literal, NamedTuple

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.assertions import require_known
from feedline._ops.broadcasting import BOOL, REAL, STRING, require
from feedline._ops.casts import cast
from feedline._ops.reductions import reduce_all
from feedline._program.program import Operation
from feedline._values.convert import convert, convert_alike, dtype_among, index_dtype
from feedline._values.dispatch import apply, apply_all
from feedline._values.tensor import Tensor


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


def sort(
    values: Any,
    axis: int = -1,
    direction: Literal["ASCENDING", "DESCENDING"] = "ASCENDING",
    name: str | None = None,
) -> Tensor:
    """The numbers in order along an axis.

    Args:
        values: A dense tensor of real numbers. NaN sorts after every number.
        axis: The axis to sort along.
        direction: "ASCENDING" or "DESCENDING".

    Raises:
        TypeError: If the values are not real numbers.
        ValueError: If `axis` is out of range, or `direction` is unknown.

    Example:
        >>> tf.sort([3, 1, 2]).numpy().tolist()
        [1, 2, 3]
    """
    return sorted_along(values, axis, direction, dtypes.int32).values


def argsort(
    values: Any,
    axis: int = -1,
    direction: Literal["ASCENDING", "DESCENDING"] = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The int32 positions that `sort` takes its items from.

    Args:
        values: A dense tensor of real numbers. NaN sorts after every number.
        axis: The axis to sort along.
        direction: "ASCENDING" or "DESCENDING".
        stable: Has no effect: equal items always keep their order.

    Raises:
        TypeError: If the values are not real numbers.
        ValueError: If `axis` is out of range, or `direction` is unknown.
    """
    return sorted_along(values, axis, direction, dtypes.int32).indices


def top_k(
    input: Any,
    k: Any = 1,
    sorted: bool = True,
    index_type: Any = dtypes.int32,
    name: str | None = None,
) -> TopKV2:
    """The `k` highest `values` along the last axis, and their `indices`.

    They come highest first. Of equal values, the earlier comes first.

    Args:
        input: A dense tensor of real numbers.
        k: How many to take.
        sorted: Has no effect.
        index_type: int32 or int64.

    Raises:
        ValueError: If `k` is negative, or more than the last axis has.

    Example:
        >>> tf.math.top_k([3, 9, 5], 2).indices.numpy().tolist()
        [1, 2]
    """
    dtype = dtype_among(index_type, dtypes.int16, dtypes.int32, dtypes.int64)
    wide = dtypes.int32 if dtype is dtypes.int16 else dtype
    values, indices = sorted_along(input, -1, "DESCENDING", wide, static.integers(k, "k", 0))
    if dtype is not wide:
        require_known(reduce_all(indices <= int(dtype.max)), ["An index is too high for int16."])
    return TopKV2(values, cast(indices, dtype))


def sorted_along(
    values: Any, axis: Any, direction: str, dtype: DType, kept: Tensor | None = None
) -> TopKV2:
    tensor, axis = convert(values), operator.index(axis)
    require("Sorting", tensor.dtype, REAL)
    static.require_choice("direction", direction, ("ASCENDING", "DESCENDING"))
    shape = tensor.shape
    if shape.rank is not None:
        axis = static.axis_below(axis, shape.rank)
        length = shape[axis]
        count = length if kept is None else static.known_integer(kept)
        if count is not None and (count < 0 or (length is not None and count > length)):
            raise ShapeError(f"Cannot take the top {count} of {length}.")
        shape = static.resized(shape, axis, count)
    attrs = {"axis": axis, "descending": direction == "DESCENDING", "dtype": dtype}
    inputs = [tensor] if kept is None else [tensor, kept]
    outputs = [(tensor.dtype, shape), (dtype, shape)]
    return TopKV2(*apply_all(Operation("sort", attrs), inputs, outputs))


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: Literal["left", "right"] = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would have to be inserted to keep a sequence sorted.

    Args:
        sorted_sequence: Sorted numbers along the last axis.
        values: The numbers to place. All axes but the last match those of `sorted_sequence`.
        side: Whether a value goes to the "left" or the "right" of its equals.
        out_type: int32 or int64.

    Raises:
        ValueError: If either tensor is a scalar, or `side` is unknown.
    """
    inputs, dtype = convert_alike(sorted_sequence, values), index_dtype(out_type)
    require("searchsorted", inputs[0].dtype, REAL)
    static.require_choice("side", side, ("left", "right"))
    if any(tensor.shape.rank == 0 for tensor in inputs):
        raise ShapeError("searchsorted cannot take a scalar. Put it in a vector.")
    return apply("searchsorted", inputs, dtype, inputs[1].shape, right=side == "right", dtype=dtype)


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """A vector's distinct items `y` in order of appearance, and the `idx` in `y` of each item.

    Args:
        x: A vector of real numbers, bools or strings.
        out_idx: int32 or int64, for the indices.

    Raises:
        ValueError: If `x` is not a vector.

    Example:
        >>> tf.unique([7, 3, 7]).y.numpy().tolist()
        [7, 3]
    """
    return Unique(*unique_with_counts(x, out_idx)[:2])


def unique_with_counts(
    x: Any, out_idx: Any = dtypes.int32, name: str | None = None
) -> UniqueWithCounts:
    """`unique`, with the `count` of each distinct item too.

    Args:
        x: A vector of real numbers, bools or strings.
        out_idx: int32 or int64, for the indices.

    Raises:
        ValueError: If `x` is not a vector.
    """
    tensor, dtype = convert(x), index_dtype(out_idx)
    require("unique", tensor.dtype, BOOL + REAL + STRING)
    shape = static.with_rank(tensor.shape, 1, "unique needs a vector")
    outputs = [(tensor.dtype, [None]), (dtype, shape), (dtype, [None])]
    return UniqueWithCounts(*apply_all(Operation("unique", {"dtype": dtype}), [tensor], outputs))
