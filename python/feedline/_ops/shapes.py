"""Functions that change a tensor's shape and move no value."""

from __future__ import annotations

import math
from typing import Any

from feedline import _dtypes
from feedline._failures import DTypeError, ShapeError
from feedline._shape import TensorShape
from feedline._trace.dispatch import apply
from feedline._values.convert import convert, static_sizes, static_value
from feedline._values.tensor import Tensor


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same items in another shape. One size may be -1, and is then worked out."""
    tensor, sizes = convert(tensor), convert(shape, hint=_dtypes.int32)
    if not sizes.dtype.is_integer:
        raise DTypeError(f"A shape must hold integers, not {sizes.dtype.name}.")
    result = static_sizes(shape)
    wanted, count = static_value(sizes), tensor.shape.num_elements()
    if wanted is not None:
        dims = wanted.ravel().tolist()
        known = math.prod(size for size in dims if size != -1)
        if dims.count(-1) > 1 or min(dims, default=0) < -1:
            raise ShapeError(f"A shape may have one -1 and no other negative size, unlike {dims}.")
        if count is not None and (count % (known or 1) if -1 in dims else count != known):
            raise ShapeError(f"Cannot reshape {count} values of shape {tensor.shape} to {dims}.")
        if count is not None and known:
            result = TensorShape([count // known if size == -1 else size for size in dims])
    return apply("reshape", [tensor, sizes], tensor.dtype, result)
