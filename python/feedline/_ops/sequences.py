"""Evenly spaced numbers."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes as _dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.casts import cast
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import TENSORS, Tensor

# A range takes the last of these that any of its arguments has.
_HALVES = [_dtypes.float16, _dtypes.bfloat16]
_RANGE_DTYPES = [_dtypes.int32, _dtypes.int64, *_HALVES, _dtypes.float32, _dtypes.float64]


def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Tensor:
    """Evenly spaced numbers from `start` up to, but not including, `limit`.

    Args:
        start: The first number. Without `limit`, this is the limit, and the first number is 0.
        limit: Where the numbers stop.
        delta: The step.
        dtype: int32, int64 or a float dtype. By default it is the widest of the arguments'.

    Raises:
        TypeError: If the dtype is another.
        ValueError: If an argument is not a scalar.

    Example:
        >>> tf.range(1, 8, 3).numpy().tolist()
        [1, 4, 7]
    """
    values = (0, start, delta) if limit is None else (start, limit, delta)
    if dtype is None:
        dtypes = {convert(value).dtype for value in values}
    else:
        dtypes = {_dtypes.as_dtype(dtype)}
    if not dtypes.issubset(_RANGE_DTYPES):
        raise DTypeError("A range must be of int32, int64 or a float dtype.")
    chosen = max(dtypes, key=_RANGE_DTYPES.index)
    bounds = [
        cast(value, chosen) if isinstance(value, TENSORS) else convert(value, chosen)
        for value in values
    ]
    if chosen in _HALVES:
        start, limit, delta = (cast(bound, _dtypes.float32) for bound in bounds)
        return cast(range(start, limit, delta), chosen)
    if any(bound.shape.rank for bound in bounds):
        raise ShapeError("The bounds and the step of a range must be scalars.")
    return apply("range", bounds, chosen, [None])
