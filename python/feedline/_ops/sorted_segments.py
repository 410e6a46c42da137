"""Totals of the rows that share an id, where the ids are in order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._ops import segments, shapes, static
from feedline._ops.assertions import require_known
from feedline._ops.creation import ones_like, zeros_like
from feedline._ops.elementwise import maximum, truncatediv
from feedline._ops.formulas import is_non_decreasing
from feedline._ops.joining import concat
from feedline._ops.logic import where
from feedline._ops.reductions import reduce_max
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

Total = Callable[[Tensor, Tensor, Tensor], Tensor]

_DOCSTRING = """The {} of the rows in each segment. A segment without rows gives {}.

Args:
    data: Numbers, with a row for each id.
    segment_ids: The segment of each row, in ascending order. The last one is the result's last row.

Raises:
    errors.InvalidArgumentError: If the ids are negative, or not in order.
"""


def _sorted(name: str, total: Total, what: str, empty: int = 0) -> Callable[..., Tensor]:
    def function(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
        ids = static.vector(segment_ids, "segment_ids")
        in_order = is_non_decreasing(concat([[0], ids], 0))
        require_known(in_order, ["segment_ids must ascend from 0 or more, unlike", ids])
        return total(convert(data), ids, maximum(reduce_max(ids), -1) + 1)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = _DOCSTRING.format(what, empty)
    return function


def _or_zero(total: Total) -> Total:
    def function(data: Tensor, ids: Tensor, count: Tensor) -> Tensor:
        totals = total(data, ids, count)
        sizes = segments.segment_sizes(ids, count, ids.dtype)
        by_row = shapes.reshape(sizes, concat([[-1], ones_like(shapes.shape(data)[1:])], 0))
        return where(by_row > 0, totals, zeros_like(totals))

    return function


def _mean(data: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    if not data.dtype.is_integer:
        return segments.unsorted_segment_mean(data, ids, count)
    sums, sizes = (segments.unsorted_segment_sum(x, ids, count) for x in (data, ones_like(data)))
    return truncatediv(sums, maximum(sizes, 1))


segment_sum = _sorted("segment_sum", segments.unsorted_segment_sum, "sum")
segment_prod = _sorted("segment_prod", segments.unsorted_segment_prod, "product", 1)
segment_min = _sorted("segment_min", _or_zero(segments.unsorted_segment_min), "lowest values")
segment_max = _sorted("segment_max", _or_zero(segments.unsorted_segment_max), "highest values")
segment_mean = _sorted("segment_mean", _mean, "mean")
