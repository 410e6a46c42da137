"""Element-wise functions of floats: rounding, powers, logarithms and angles."""

from __future__ import annotations

from functools import partial
from typing import Any

from feedline._ops.broadcasting import FLOAT, INEXACT, binary, on_stored_values, on_values, unary
from feedline._values.convert import convert
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor


def round(x: T | TensorLike, name: str | None = None) -> T:
    """The nearest whole numbers, with a tie going to the even one. Integers stay as they are.

    Args:
        x: A dense or ragged tensor of real numbers.

    Raises:
        TypeError: If `x` does not hold real numbers.

    Example:
        >>> tf.round([0.5, 1.5, 2.6]).numpy().tolist()
        [0.0, 2.0, 3.0]
    """

    def dense(x: Any) -> Tensor:
        tensor = convert(x)
        return tensor if tensor.dtype.is_integer else rint(tensor)

    return on_values(dense, x)


def rint(x: T | TensorLike, name: str | None = None) -> T:
    """The nearest whole numbers, as floats. A tie goes to the even one.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("rint", x)


def floor(x: T | TensorLike, name: str | None = None) -> T:
    """Each item rounded down, as a float.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("floor", x)


def ceil(x: T | TensorLike, name: str | None = None) -> T:
    """Each item rounded up, as a float.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("ceil", x)


def sqrt(x: T | TensorLike, name: str | None = None) -> T:
    """The square root of each item.

    Args:
        x: A dense, sparse or ragged tensor of floats or complex numbers.

    Raises:
        TypeError: If `x` holds other values.
    """
    return on_stored_values(partial(unary, "sqrt", families=INEXACT), x)


def rsqrt(x: T | TensorLike, name: str | None = None) -> T:
    """`1 / sqrt(x)`, item by item.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("rsqrt", x)


def exp(x: T | TensorLike, name: str | None = None) -> T:
    """e to the power of each item.

    Args:
        x: A dense or ragged tensor of floats or complex numbers.

    Raises:
        TypeError: If `x` holds other values.
    """
    return unary("exp", x, INEXACT)


def expm1(x: T | TensorLike, name: str | None = None) -> T:
    """`exp(x) - 1`, which stays precise near 0.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("expm1", x)


def log(x: T | TensorLike, name: str | None = None) -> T:
    """The natural logarithm of each item.

    Args:
        x: A dense or ragged tensor of floats or complex numbers.

    Raises:
        TypeError: If `x` holds other values.
    """
    return unary("log", x, INEXACT)


def log1p(x: T | TensorLike, name: str | None = None) -> T:
    """`log(1 + x)`, which stays precise near 0.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("log1p", x)


def sigmoid(x: T | TensorLike, name: str | None = None) -> T:
    """`1 / (1 + exp(-x))`, item by item.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("sigmoid", x)


def softplus(features: T | TensorLike, name: str | None = None) -> T:
    """`log(1 + exp(features))`, without overflow.

    Args:
        features: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `features` does not hold floats.
    """
    return unary("softplus", features)


def erf(x: T | TensorLike, name: str | None = None) -> T:
    """The error function of each item.

    Args:
        x: A dense, sparse or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return on_stored_values(partial(unary, "erf"), x)


def erfc(x: T | TensorLike, name: str | None = None) -> T:
    """`1 - erf(x)`, which stays precise for large items.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("erfc", x)


def sin(x: T | TensorLike, name: str | None = None) -> T:
    """The sine of angles in radians.

    Args:
        x: A dense or ragged tensor of floats or complex numbers.

    Raises:
        TypeError: If `x` holds other values.
    """
    return unary("sin", x, INEXACT)


def cos(x: T | TensorLike, name: str | None = None) -> T:
    """The cosine of angles in radians.

    Args:
        x: A dense or ragged tensor of floats or complex numbers.

    Raises:
        TypeError: If `x` holds other values.
    """
    return unary("cos", x, INEXACT)


def tan(x: T | TensorLike, name: str | None = None) -> T:
    """The tangent of angles in radians.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("tan", x)


def asin(x: T | TensorLike, name: str | None = None) -> T:
    """The angles from -pi/2 to pi/2 that have these sines.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("asin", x)


def acos(x: T | TensorLike, name: str | None = None) -> T:
    """The angles from 0 to pi that have these cosines.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("acos", x)


def atan(x: T | TensorLike, name: str | None = None) -> T:
    """The angles from -pi/2 to pi/2 that have these tangents.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("atan", x)


def sinh(x: T | TensorLike, name: str | None = None) -> T:
    """The hyperbolic sine of each item.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("sinh", x)


def cosh(x: T | TensorLike, name: str | None = None) -> T:
    """The hyperbolic cosine of each item.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("cosh", x)


def tanh(x: T | TensorLike, name: str | None = None) -> T:
    """The hyperbolic tangent of each item.

    Args:
        x: A dense, sparse or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return on_stored_values(partial(unary, "tanh"), x)


def asinh(x: T | TensorLike, name: str | None = None) -> T:
    """The inverse of `sinh`.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("asinh", x)


def acosh(x: T | TensorLike, name: str | None = None) -> T:
    """The inverse of `cosh`, from 0 upwards.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("acosh", x)


def atanh(x: T | TensorLike, name: str | None = None) -> T:
    """The inverse of `tanh`.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("atanh", x)


def atan2(y: T | TensorLike, x: T | TensorLike, name: str | None = None) -> T:
    """The angle of each point (x, y), from -pi to pi.

    Args:
        y: The second coordinates, as floats.
        x: The first coordinates, which broadcast with `y`.

    Raises:
        TypeError: If they are not floats of one dtype.
    """
    return binary("atan2", y, x, FLOAT)


def is_nan(x: T | TensorLike, name: str | None = None) -> T:
    """True where an item is NaN.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("is_nan", x, gives_bool=True)


def is_inf(x: T | TensorLike, name: str | None = None) -> T:
    """True where an item is infinite, of either sign.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("is_inf", x, gives_bool=True)


def is_finite(x: T | TensorLike, name: str | None = None) -> T:
    """True where an item is neither infinite nor NaN.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """
    return unary("is_finite", x, gives_bool=True)
