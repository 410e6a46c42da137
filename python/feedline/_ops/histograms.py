"""Bins of equal width."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import REAL, require
from feedline._ops.casts import cast
from feedline._values.convert import convert_alike
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def histogram_fixed_width(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Counts values in bins of equal width.

    Args:
        values: Real numbers. Those beyond the range count for the first or the last bin.
        value_range: The lower end of the first bin, and the upper end of the last.
        nbins: The number of bins.
        dtype: int32 or int64, for the counts.

    Raises:
        ValueError: If `nbins` is not positive.
        errors.InvalidArgumentError: If a value is NaN.
    """
    inputs = convert_alike(values, value_range)
    require("histogram_fixed_width", inputs[0].dtype, REAL)
    if inputs[0].dtype not in (dtypes.int32, dtypes.float32):
        inputs = [cast(tensor, dtypes.float64) for tensor in inputs]
    bins = static.integers(nbins, "nbins", 0)
    count = static.known_integer(bins)
    if count is not None and count < 1:
        raise ShapeError(f"nbins must be positive, not {count}.")
    counts = apply("histogram", [*inputs, bins], dtypes.int32, [count])
    return cast(counts, static.index_dtype(dtype))
