"""Totals of the items that share an id."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from feedline._base.dtypes import DType, as_dtype
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import NUMBER, REAL, require
from feedline._ops.creation import one_of, ones_like
from feedline._ops.elementwise import maximum
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.tensor import Array, Tensor


def empty_total(operation: str, dtype: DType, *, finite: bool = False) -> Array:
    """The result of `operation` on no items."""
    if operation not in ("min", "max"):
        return np.array(operation == "prod")
    if dtype.is_bool:
        return np.array(operation == "min")
    if dtype.is_floating and not finite:
        return np.array(np.inf if operation == "min" else -np.inf)
    return np.array(dtype.max if operation == "min" else dtype.min, dtype._numpy)


def _known_count(count: Tensor) -> int | None:
    known = static.known_integer(count)
    if known is not None and known < 0:
        raise ShapeError(f"There cannot be {known} segments.")
    return known


def segments_shape(data: Tensor, ids: Tensor, count: Tensor) -> list[int | None] | None:
    """What is known of the shape of `count` segments of `data`."""
    known = _known_count(count)
    shape, rank = None, ids.shape.rank
    if rank is not None and data.shape.rank is not None:
        if not data.shape[:rank].is_compatible_with(ids.shape):
            raise ShapeError(
                f"The shape of the data, {data.shape}, must start with that of the ids, "
                f"{ids.shape}."
            )
        shape = [known, *data.shape[rank:]]
    return shape


def segment_totals(
    operation: str, data: Tensor, segment_ids: Any, num_segments: Any, *, bins: bool = False
) -> Tensor:
    """Leaves out negative ids and refuses those too high or, with `bins`, the other way round."""
    ids = static.integers(segment_ids, "segment_ids")
    count = static.integers(num_segments, "num_segments", 0)
    shape = segments_shape(data, ids, count)
    totalling = _totalling(operation, data.dtype, bins, repeated=False)
    return apply_all(totalling, [data, ids, count], [(data.dtype, shape)])[0]


def segment_sizes(ids: Tensor, count: Any, dtype: Any, *, bins: bool = False) -> Tensor:
    """How often each of `count` ids occurs. Other ids are treated as by `segment_totals`."""
    one, count = one_of(as_dtype(dtype)), static.integers(count, "num_segments", 0)
    totalling = _totalling("sum", one.dtype, bins, repeated=True)
    return apply_all(totalling, [one, ids, count], [(one.dtype, [_known_count(count)])])[0]


def sorted_totals(operation: str, data: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    """Refuses ids that do not ascend. A segment without items gives 0, or 1 as a product."""
    require(f"segment_{operation}", data.dtype, REAL if operation in ("min", "max") else NUMBER)
    totalling = _totalling(operation, data.dtype, False, repeated=False, is_sorted=True)
    shape = segments_shape(data, ids, count)
    return apply_all(totalling, [data, ids, count], [(data.dtype, shape)])[0]


@cache
def _totalling(
    operation: str, dtype: DType, bins: bool, *, repeated: bool, is_sorted: bool = False
) -> Operation:
    initial = empty_total(operation, dtype, finite=True)
    attrs = {"operation": operation, "initial": initial, "bins": bins, "repeated": repeated}
    if is_sorted:
        attrs["empty"] = np.array(operation == "prod")
    return Operation("segment_totals", attrs)


def _unsorted(operation: str, data: Any, segment_ids: Any, num_segments: Any) -> Tensor:
    data = convert(data)
    families = REAL if operation in ("min", "max") else NUMBER
    require(f"unsorted_segment_{operation}", data.dtype, families)
    return segment_totals(operation, data, segment_ids, num_segments)


def unsorted_segment_sum(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The sum of the parts of `data` in each segment.

    Args:
        data: Numbers, whose shape starts with that of `segment_ids`.
        segment_ids: The segment of each part of `data`. A negative id leaves its part out.
        num_segments: The number of rows in the result.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an id is `num_segments` or more.

    Example:
        >>> tf.math.unsorted_segment_sum([1, 2, 3], [1, 0, 1], 2).numpy().tolist()
        [2, 4]
    """
    return _unsorted("sum", data, segment_ids, num_segments)


def unsorted_segment_prod(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The product of the parts of `data` in each segment. An empty segment gives 1.

    Args:
        data: Numbers, whose shape starts with that of `segment_ids`.
        segment_ids: The segment of each part of `data`. A negative id leaves its part out.
        num_segments: The number of rows in the result.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an id is `num_segments` or more.
    """
    return _unsorted("prod", data, segment_ids, num_segments)


def unsorted_segment_min(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The lowest values in each segment. An empty segment gives the dtype's `max`.

    Args:
        data: Numbers, whose shape starts with that of `segment_ids`.
        segment_ids: The segment of each part of `data`. A negative id leaves its part out.
        num_segments: The number of rows in the result.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an id is `num_segments` or more.
    """
    return _unsorted("min", data, segment_ids, num_segments)


def unsorted_segment_max(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The highest values in each segment. An empty segment gives the dtype's `min`.

    Args:
        data: Numbers, whose shape starts with that of `segment_ids`.
        segment_ids: The segment of each part of `data`. A negative id leaves its part out.
        num_segments: The number of rows in the result.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an id is `num_segments` or more.
    """
    return _unsorted("max", data, segment_ids, num_segments)


def unsorted_segment_mean(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The mean of the parts of `data` in each segment. An empty segment gives 0.

    Args:
        data: Numbers, whose shape starts with that of `segment_ids`.
        segment_ids: The segment of each part of `data`. A negative id leaves its part out.
        num_segments: The number of rows in the result.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an id is `num_segments` or more.
    """
    totals = _unsorted("sum", data, segment_ids, num_segments)
    counts = _unsorted("sum", ones_like(data), segment_ids, num_segments)
    return totals / maximum(counts, 1)
