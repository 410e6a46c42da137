"""Totals of ragged rows, place by place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._base import dtypes
from feedline._ops import sequences, shapes
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.gathering import gather
from feedline._ops.segments import segment_totals
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensor, splits_from_lengths, with_splits
from feedline._values.tensor import Tensor

# Takes dense values, the segment of each, and the number of segments.
Totals = Callable[[Tensor, Any, Any], Tensor]


def total_rows(totals: Totals, rows: Any, ids: Any, count: Any) -> Any:
    """Combines the rows that share an id. Each result is as long as the longest of them."""
    if not isinstance(rows, RaggedTensor):
        return totals(convert(rows), ids, count)
    dtype = rows._splits_dtype
    lengths = maximum(segment_totals("max", rows.row_lengths(), ids, count), 0)
    splits = splits_from_lengths(cast(lengths, dtypes.int64), dtype)
    shifts = gather(gather(splits, ids) - rows.row_starts(), rows.value_rowids())
    places = sequences.range(shapes.size(shifts, dtype)) + shifts
    return with_splits(total_rows(totals, rows.values, places, splits[-1]), splits)


def total_along(totals: Totals, ragged: RaggedTensor, axis: int, keepdims: bool) -> Any:
    """Combines the entries along `axis`, which is at most the ragged rank."""
    if axis > 1:
        return ragged.with_values(total_along(totals, ragged.values, axis - 1, keepdims))
    if axis == 1:
        result = total_rows(totals, ragged.values, ragged.value_rowids(), ragged.nrows())
    else:
        result = total_rows(totals, ragged, ragged.row_starts() * 0, 1)[0]
    return shapes.expand_dims(result, axis) if keepdims else result
