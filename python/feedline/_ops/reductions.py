"""Reductions: totals and extremes over some axes, or over all.

`axis` is an integer, a list of them, or None for every axis. With `keepdims`, the reduced axes
stay, with size 1. Totals are kept in 64 bits, and rounded to the dtype once.
"""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.broadcasting import BOOL, NUMBER, REAL, require
from feedline._ops.creation import ones_like
from feedline._ops.segments import empty_total, segment_totals
from feedline._ops.shapes import expand_dims
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Tensor

# For each function: the kernel's operation, and the dtypes that it takes.
_KINDS = {
    "sum": ("sum", NUMBER),
    "prod": ("prod", NUMBER),
    "mean": ("mean", NUMBER),
    "min": ("min", REAL),
    "max": ("max", REAL),
    "all": ("min", BOOL),
    "any": ("max", BOOL),
}


def reduce_sum(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """The sum over `axis`: one axis, a list of them, or None for all.

    With `keepdims`, those axes stay, with size 1. A ragged tensor can be reduced over all of its
    axes, or over any from its last ragged one on.
    """
    return _reduce("sum", input_tensor, axis, keepdims)


def reduce_prod(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """`reduce_sum`, with products."""
    return _reduce("prod", input_tensor, axis, keepdims)


def reduce_mean(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """`reduce_sum`, with means. That of dense integers is an integer, rounded towards zero."""
    return _reduce("mean", input_tensor, axis, keepdims)


def reduce_min(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """`reduce_sum`, with minima. NaN wins. No items give infinity, or the highest integer."""
    return _reduce("min", input_tensor, axis, keepdims)


def reduce_max(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """`reduce_sum`, with maxima. NaN wins. No items give -infinity, or the lowest integer."""
    return _reduce("max", input_tensor, axis, keepdims)


def reduce_all(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """Whether every item over `axis` is true. The arguments are those of `reduce_sum`."""
    return _reduce("all", input_tensor, axis, keepdims)


def reduce_any(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """Whether some item over `axis` is true. The arguments are those of `reduce_sum`."""
    return _reduce("any", input_tensor, axis, keepdims)


def _reduce(kind: str, value: Any, axis: Any, keepdims: bool) -> Any:
    operation, families = _KINDS[kind]
    if not isinstance(value, RaggedTensor):
        value = convert(value, hint=dtypes.bool_ if families == BOOL else None)
    require(f"reduce_{kind}", value.dtype, families)
    axes = None if axis is None else static.integers(axis, "axis", 1)
    if not isinstance(value, RaggedTensor):
        return _reduce_dense(operation, value, axes, bool(keepdims))
    if operation != "mean":
        return _reduce_ragged(operation, value, axes, bool(keepdims))
    ones = value.with_flat_values(ones_like(value.flat_values))
    return reduce_sum(value, axes, keepdims) / reduce_sum(ones, axes, keepdims)


def _known_axes(axes: Tensor, rank: int | None) -> list[int] | None:
    items = static.known_items(axes)
    if rank is None or items is None or None in items:
        return None
    indices = [static.axis_below(item, rank) for item in items]
    if len(set(indices)) < len(indices):
        raise ShapeError(f"An axis is listed twice in {items}.")
    return indices


def _reduce_dense(operation: str, tensor: Tensor, axes: Tensor | None, keepdims: bool) -> Tensor:
    rank = tensor.shape.rank
    indices = range(rank or 0) if axes is None else _known_axes(axes, rank)
    if rank is None or indices is None:
        shape = static.unknown_sizes(rank if keepdims else 0 if axes is None else None)
    else:
        sizes = enumerate(tensor.shape)
        shape = TensorShape(
            [1 if at in indices else size for at, size in sizes if keepdims or at not in indices]
        )
    return apply(
        "reduce",
        [tensor] if axes is None else [tensor, axes],
        tensor.dtype,
        shape,
        can_fail=indices is None,
        operation=operation,
        initial=empty_total(operation, tensor.dtype),
        keepdims=keepdims,
    )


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
    if indices is None or min(indices, default=last) < last:
        raise ShapeError(
            f"A ragged tensor of shape {ragged.shape} can be reduced over all axes, or over "
            f"constant ones from {last} on. For others, use to_tensor first."
        )
    inner = static.integers([index - last for index in indices if index > last], "axis")
    values = _reduce_dense(operation, values, inner, keepdims)
    if last not in indices:
        return ragged.with_flat_values(values)
    rows = ragged
    while rows.ragged_rank > 1:
        rows = rows.values
    totals = segment_totals(operation, values, rows.value_rowids(), rows.nrows())
    if keepdims:
        totals = expand_dims(totals, 1)
    if last == 1:
        return totals
    outer = ragged.nested_row_splits[:-1]
    return RaggedTensor.from_nested_row_splits(totals, outer, validate=False)
