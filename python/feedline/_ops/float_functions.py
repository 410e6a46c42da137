"""Element-wise functions of floats: rounding, powers, logarithms and angles."""

from __future__ import annotations

from functools import partial
from typing import Any

from feedline._ops.broadcasting import (
    FLOAT,
    binary,
    on_stored_values,
    on_values,
    unary,
)
from feedline._values.convert import convert
from feedline._values.tensor import Tensor


def round(x: Any, name: str | None = None) -> Any:
    """The nearest whole numbers, with a tie going to the even one. Integers stay as they are."""

    def dense(x: Any) -> Tensor:
        tensor = convert(x)
        return tensor if tensor.dtype.is_integer else rint(tensor)

    return on_values(dense, x)


def rint(x: Any, name: str | None = None) -> Any:
    """The nearest whole numbers, as floats. A tie goes to the even one."""
    return unary("rint", x)


def floor(x: Any, name: str | None = None) -> Any:
    """Each item rounded down, as a float."""
    return unary("floor", x)


def ceil(x: Any, name: str | None = None) -> Any:
    """Each item rounded up, as a float."""
    return unary("ceil", x)


def sqrt(x: Any, name: str | None = None) -> Any:
    """The square root of each item."""
    return on_stored_values(partial(unary, "sqrt"), x)


def rsqrt(x: Any, name: str | None = None) -> Any:
    """`1 / sqrt(x)`, item by item."""
    return unary("rsqrt", x)


def exp(x: Any, name: str | None = None) -> Any:
    """e to the power of each item."""
    return unary("exp", x)


def expm1(x: Any, name: str | None = None) -> Any:
    """`exp(x) - 1`, which stays precise near 0."""
    return unary("expm1", x)


def log(x: Any, name: str | None = None) -> Any:
    """The natural logarithm of each item."""
    return unary("log", x)


def log1p(x: Any, name: str | None = None) -> Any:
    """`log(1 + x)`, which stays precise near 0."""
    return unary("log1p", x)


def sigmoid(x: Any, name: str | None = None) -> Any:
    """`1 / (1 + exp(-x))`, item by item."""
    return unary("sigmoid", x)


def softplus(features: Any, name: str | None = None) -> Any:
    """`log(1 + exp(features))`, without overflow."""
    return unary("softplus", features)


def erf(x: Any, name: str | None = None) -> Any:
    """The error function of each item."""
    return on_stored_values(partial(unary, "erf"), x)


def erfc(x: Any, name: str | None = None) -> Any:
    """`1 - erf(x)`, which stays precise for large items."""
    return unary("erfc", x)


def sin(x: Any, name: str | None = None) -> Any:
    """The sine of angles in radians."""
    return unary("sin", x)


def cos(x: Any, name: str | None = None) -> Any:
    """The cosine of angles in radians."""
    return unary("cos", x)


def tan(x: Any, name: str | None = None) -> Any:
    """The tangent of angles in radians."""
    return unary("tan", x)


def asin(x: Any, name: str | None = None) -> Any:
    """The angles from -pi/2 to pi/2 that have these sines."""
    return unary("asin", x)


def acos(x: Any, name: str | None = None) -> Any:
    """The angles from 0 to pi that have these cosines."""
    return unary("acos", x)


def atan(x: Any, name: str | None = None) -> Any:
    """The angles from -pi/2 to pi/2 that have these tangents."""
    return unary("atan", x)


def sinh(x: Any, name: str | None = None) -> Any:
    """The hyperbolic sine of each item."""
    return unary("sinh", x)


def cosh(x: Any, name: str | None = None) -> Any:
    """The hyperbolic cosine of each item."""
    return unary("cosh", x)


def tanh(x: Any, name: str | None = None) -> Any:
    """The hyperbolic tangent of each item."""
    return on_stored_values(partial(unary, "tanh"), x)


def asinh(x: Any, name: str | None = None) -> Any:
    """The inverse of `sinh`."""
    return unary("asinh", x)


def acosh(x: Any, name: str | None = None) -> Any:
    """The inverse of `cosh`, from 0 upwards."""
    return unary("acosh", x)


def atanh(x: Any, name: str | None = None) -> Any:
    """The inverse of `tanh`."""
    return unary("atanh", x)


def atan2(y: Any, x: Any, name: str | None = None) -> Any:
    """The angle of each point (x, y), from -pi to pi."""
    return binary("atan2", y, x, FLOAT)


def is_nan(x: Any, name: str | None = None) -> Any:
    """True where an item is NaN."""
    return unary("is_nan", x, gives_bool=True)


def is_inf(x: Any, name: str | None = None) -> Any:
    """True where an item is infinite, of either sign."""
    return unary("is_inf", x, gives_bool=True)


def is_finite(x: Any, name: str | None = None) -> Any:
    """True where an item is neither infinite nor NaN."""
    return unary("is_finite", x, gives_bool=True)
