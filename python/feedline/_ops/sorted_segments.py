"""Totals of the rows that share an id, where the ids are in order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from feedline._ops import static
from feedline._ops.creation import ones_like
from feedline._ops.elementwise import divide, maximum, truncatediv
from feedline._ops.reductions import reduce_max
from feedline._ops.segments import sorted_totals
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
        return total(convert(data), ids, maximum(reduce_max(ids[-1:]), -1) + 1)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = _DOCSTRING.format(what, empty)
    return function


def _mean(data: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    sums, sizes = (sorted_totals("sum", each, ids, count) for each in (data, ones_like(data)))
    return (truncatediv if data.dtype.is_integer else divide)(sums, maximum(sizes, 1))


segment_sum = _sorted("segment_sum", partial(sorted_totals, "sum"), "sum")
segment_prod = _sorted("segment_prod", partial(sorted_totals, "prod"), "product", 1)
segment_min = _sorted("segment_min", partial(sorted_totals, "min"), "lowest values")
segment_max = _sorted("segment_max", partial(sorted_totals, "max"), "highest values")
segment_mean = _sorted("segment_mean", _mean, "mean")
