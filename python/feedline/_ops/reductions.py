"""Reductions: totals and extremes over some axes, or over all.

`axis` is an integer, a list of them, or None for every axis. With `keepdims`, the reduced axes
stay, with size 1. Totals are kept in 64 bits, and rounded to the dtype once.
"""

from __future__ import annotations

from functools import cache, partial
from typing import Any, cast

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import BOOL, NUMBER, REAL, require
from feedline._ops.creation import ones_like
from feedline._ops.ragged.segments import total_along
from feedline._ops.segments import empty_total, segment_totals
from feedline._ops.shapes import expand_dims
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Tensor


def reduce_sum(
    input_tensor: T | TensorLike, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> T | Tensor:
    """The sum of the items over some axes.

    Args:
        input_tensor: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range, or is named twice.

    Example:
        >>> tf.reduce_sum([[1, 2], [3, 4]], axis=1).numpy().tolist()
        [3, 7]
    """
    return _reduce("sum", input_tensor, axis, keepdims)


def reduce_prod(
    input_tensor: T | TensorLike, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> T | Tensor:
    """The product of the items over some axes.

    Args:
        input_tensor: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range, or is named twice.
    """
    return _reduce("prod", input_tensor, axis, keepdims)


def reduce_mean(
    input_tensor: T | TensorLike, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> T | Tensor:
    """The mean over some axes. For dense integers it is an integer, rounded towards zero.

    Args:
        input_tensor: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range, or is named twice.

    Example:
        >>> tf.reduce_mean([[1.0, 2.0], [3.0, 4.0]], axis=0).numpy().tolist()
        [2.0, 3.0]
    """
    return _reduce("mean", input_tensor, axis, keepdims)


def reduce_min(
    input_tensor: T | TensorLike, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> T | Tensor:
    """The lowest item over some axes, or NaN if there is one.

    With no items it is infinity, or the highest integer.

    Args:
        input_tensor: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range, or is named twice.
    """
    return _reduce("min", input_tensor, axis, keepdims)


def reduce_max(
    input_tensor: T | TensorLike, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> T | Tensor:
    """The highest item over some axes, or NaN if there is one.

    With no items it is minus infinity, or the lowest integer.

    Args:
        input_tensor: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range, or is named twice.
    """
    return _reduce("max", input_tensor, axis, keepdims)


def reduce_all(
    input_tensor: T | TensorLike, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> T | Tensor:
    """Whether every bool over some axes is true.

    Args:
        input_tensor: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range, or is named twice.
    """
    return _reduce("all", input_tensor, axis, keepdims)


def reduce_any(
    input_tensor: T | TensorLike, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> T | Tensor:
    """Whether any bool over some axes is true.

    Args:
        input_tensor: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range, or is named twice.
    """
    return _reduce("any", input_tensor, axis, keepdims)


def _reduce(kind: str, value: T | TensorLike, axis: Any, keepdims: bool) -> T | Tensor:
    operation = {"all": "min", "any": "max"}.get(kind, kind)
    families = BOOL if kind != operation else REAL if kind in ("min", "max") else NUMBER
    if not isinstance(value, RaggedTensor):
        value = convert(value, hint=dtypes.bool_ if families == BOOL else None)
    require(f"reduce_{kind}", value.dtype, families)
    axes = None if axis is None else static.integers(axis, "axis", 1)
    if not isinstance(value, RaggedTensor):
        return _reduce_dense(operation, value, axes, bool(keepdims))
    if operation != "mean":
        return cast("T", _reduce_ragged(operation, value, axes, bool(keepdims)))
    return reduce_sum(value, axes, keepdims) / reduce_sum(ones_like(value), axes, keepdims)


def _known_axes(axes: Tensor, rank: int | None) -> list[int] | None:
    items = static.known_items(axes)
    if rank is None or items is None or None in items:
        return None
    return cast("list[int]", static.distinct_axes(items, rank))


def _reduce_dense(operation: str, tensor: Tensor, axes: Tensor | None, keepdims: bool) -> Tensor:
    rank = tensor.shape.rank
    indices = range(rank or 0) if axes is None else _known_axes(axes, rank)
    if rank is None or indices is None:
        shape = static.unknown_sizes(rank if keepdims else 0 if axes is None else None)
    else:
        shape = static.reduced(tensor.shape, indices, keepdims)
    reduction = _reduction(operation, tensor.dtype, keepdims, can_fail=indices is None)
    inputs = [tensor] if axes is None else [tensor, axes]
    return apply_all(reduction, inputs, [(tensor.dtype, shape)])[0]


@cache
def _reduction(operation: str, dtype: dtypes.DType, keepdims: bool, *, can_fail: bool) -> Operation:
    attrs = {"operation": operation, "initial": empty_total(operation, dtype), "keepdims": keepdims}
    return Operation("reduce", attrs, can_fail=can_fail)


def _reduce_ragged(
    operation: str, ragged: RaggedTensor, axes: Tensor | None, keepdims: bool
) -> Any:
    values, last = convert(ragged.flat_values), ragged.ragged_rank
    indices = None if axes is None else _known_axes(axes, ragged.shape.rank)
    if axes is None or (indices is not None and len(indices) == ragged.shape.rank):
        total = _reduce_dense(operation, values, None, keepdims)
        for _ in range(last if keepdims else 0):
            total = expand_dims(total, 0)
        return total
    if indices is None:
        raise ShapeError("For a ragged tensor, axis must be given as constants.")
    inner = static.integers([index - last for index in indices if index > last], "axis")
    result: Any = ragged.with_flat_values(_reduce_dense(operation, values, inner, keepdims))
    for index in sorted((index for index in indices if index <= last), reverse=True):
        if isinstance(result, RaggedTensor):
            result = total_along(partial(segment_totals, operation), result, index, keepdims)
        else:
            result = _reduce_dense(operation, result, convert([index]), keepdims)
    return result
