"""Element-wise arithmetic.

Operands broadcast as numpy's do. Their dtypes must be the same, and Python's and numpy's values
take that of the tensor beside them. Integers wrap round.
"""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import (
    INEXACT,
    NUMBER,
    REAL,
    STRING,
    binary,
    on_stored_values,
    on_values,
    require,
    unary,
)
from feedline._ops.casts import cast
from feedline._ops.logic import equal, where
from feedline._values.convert import convert, convert_alike
from feedline._values.tensor import Tensor


def add(x: Any, y: Any, name: str | None = None) -> Any:
    """`x + y`, item by item. Strings are joined."""
    return binary("add", x, y, NUMBER + STRING)


def subtract(x: Any, y: Any, name: str | None = None) -> Any:
    """`x - y`, item by item."""
    return binary("subtract", x, y, NUMBER)


def multiply(x: Any, y: Any, name: str | None = None) -> Any:
    """`x * y`, item by item."""
    return binary("multiply", x, y, NUMBER)


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """`scalar * x`, where `scalar` must have no axes."""
    if convert(scalar).shape.rank not in (None, 0):
        raise ShapeError(f"scalar_mul needs a scalar, not the shape {convert(scalar).shape}.")
    return multiply(scalar, x)


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """`x / y`. Integers of up to 16 bits give float32, and wider ones float64."""

    def dense(x: Any, y: Any) -> Any:
        x, y = _as_inexact(x, y)
        return binary("divide", x, y, INEXACT)

    return on_values(dense, x, y)


def _as_inexact(x: Any, y: Any) -> list[Tensor]:
    pair = convert_alike(x, y)
    dtype = pair[0].dtype
    if not dtype.is_integer:
        return pair
    return [cast(each, dtypes.float32 if dtype.size <= 2 else dtypes.float64) for each in pair]


def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Any:
    """`x / y`, but 0 where `y` is 0."""

    def dense(x: Any, y: Any) -> Any:
        x, y = _as_inexact(x, y)
        return where(equal(y, 0), 0, divide(x, y))

    return on_values(dense, x, y)


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Any:
    """`x * y`, but 0 where `y` is 0, even if `x` is infinite or NaN."""
    return where(equal(y, 0), 0, binary("multiply", x, y, INEXACT))


def reciprocal(x: Any, name: str | None = None) -> Any:
    """`1 / x`, for floats and complex numbers."""
    return on_values(lambda x: binary("divide", 1, convert(x), INEXACT), x)


def realdiv(x: Any, y: Any, name: str | None = None) -> Any:
    """`x / y`, for floats and complex numbers."""
    return binary("divide", x, y, INEXACT)


def floordiv(x: Any, y: Any, name: str | None = None) -> Any:
    """`x // y`: the quotient, rounded down. An integer divisor of 0 is an error."""
    return binary("floordiv", x, y, REAL)


def floormod(x: Any, y: Any, name: str | None = None) -> Any:
    """`x % y`: what `floordiv` leaves over, which has the sign of `y`."""
    return binary("floormod", x, y, REAL)


def truncatediv(x: Any, y: Any, name: str | None = None) -> Any:
    """The quotient, rounded towards zero. An integer divisor of 0 is an error."""
    return binary("truncatediv", x, y, REAL)


def truncatemod(x: Any, y: Any, name: str | None = None) -> Any:
    """What `truncatediv` leaves over, which has the sign of `x`."""
    return binary("truncatemod", x, y, REAL)


def pow(x: Any, y: Any, name: str | None = None) -> Any:
    """`x ** y`. For integers, a negative `y` is an error."""
    return binary("pow", x, y, REAL)


def minimum(x: Any, y: Any, name: str | None = None) -> Any:
    """The smaller of each pair of items, or NaN if either is NaN."""
    return binary("minimum", x, y, REAL)


def maximum(x: Any, y: Any, name: str | None = None) -> Any:
    """The larger of each pair of items, or NaN if either is NaN."""
    return binary("maximum", x, y, REAL)


def negative(x: Any, name: str | None = None) -> Any:
    """`-x`, item by item."""
    return on_stored_values(partial(unary, "negative", families=NUMBER), x)


def abs(x: Any, name: str | None = None) -> Any:
    """The size of each real item, without its sign."""
    return on_stored_values(partial(unary, "abs", families=REAL), x)


def sign(x: Any, name: str | None = None) -> Any:
    """-1, 0 or 1 for each item, in its own dtype. NaN stays NaN."""
    return on_stored_values(partial(unary, "sign", families=REAL), x)


def square(x: Any, name: str | None = None) -> Any:
    """`x * x`, item by item."""
    return on_stored_values(lambda x: multiply(x, x), x)


def squared_difference(x: Any, y: Any, name: str | None = None) -> Any:
    """`(x - y) ** 2`, item by item."""
    return square(binary("subtract", x, y, REAL))


def add_n(inputs: Any, name: str | None = None) -> Any:
    """The sum of a list of tensors of one shape and dtype."""

    def dense(*values: Any) -> Tensor:
        tensors = convert_alike(*values)
        require("add_n", tensors[0].dtype, NUMBER)
        if not all(tensor.shape.is_compatible_with(tensors[0].shape) for tensor in tensors):
            shapes = ", ".join(str(tensor.shape) for tensor in tensors)
            raise ShapeError(f"add_n needs tensors of one shape, not {shapes}.")
        return reduce(add, tensors)

    if not isinstance(inputs, (list, tuple)) or not inputs:
        raise ShapeError("add_n needs a list of at least one tensor.")
    return on_values(dense, *inputs)


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """`t`, with items beyond the two bounds moved to them. The bounds broadcast to its shape."""

    def dense(t: Any, low: Any, high: Any) -> Tensor:
        t = convert(t)
        clipped: Tensor = maximum(minimum(t, high), low)
        if not clipped.shape.is_compatible_with(t.shape):
            raise ShapeError(f"The bounds would make the shape {t.shape} grow to {clipped.shape}.")
        return clipped

    return on_values(dense, t, clip_value_min, clip_value_max)
