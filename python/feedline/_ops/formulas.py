"""Mathematical functions that are short formulas of others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._ops import elementwise, shapes
from feedline._ops.broadcasting import FLOAT, REAL, binary, on_values, require
from feedline._ops.casts import cast
from feedline._ops.creation import zeros_like
from feedline._ops.float_functions import log, log1p, softplus, sqrt
from feedline._ops.logic import equal, where
from feedline._ops.reductions import reduce_all, reduce_mean, reduce_sum
from feedline._values.convert import convert, convert_alike, dtype_among
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor, zero_of


def accumulate_n(
    inputs: Sequence[Any], shape: Any = None, tensor_dtype: Any = None, name: str | None = None
) -> Tensor:
    """`add_n`, which also checks the result's shape and dtype.

    Args:
        inputs: A list of tensors of one shape and dtype.
        shape: The shape that they must have.
        tensor_dtype: The dtype that they must have.
    """
    total: Tensor = elementwise.add_n(inputs)
    if tensor_dtype is not None:
        dtype_among(total.dtype, dtypes.as_dtype(tensor_dtype))
    return shapes.ensure_shape(total, shape)


def polyval(coeffs: Sequence[Any], x: Any, name: str | None = None) -> Tensor:
    """The values of a polynomial.

    Args:
        coeffs: A list of its coefficients, from the highest power down.
        x: Numbers, which broadcast with the coefficients.
    """
    if not isinstance(coeffs, list):
        raise DTypeError(f"coeffs must be a list, not a {type(coeffs).__name__}.")
    x, *terms = convert_alike(x, *coeffs)
    value = terms[0] if terms else zeros_like(x)
    for term in terms[1:]:
        value = value * x + term
    return value


def xdivy(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x / y`, but 0 where `x` is 0.

    Args:
        x: A dense or ragged tensor of floats or complex numbers.
        y: Values of the same dtype, which broadcast with `x`.
    """
    return _unless_zero(elementwise.realdiv, x, y)


def xlogy(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x * log(y)`, but 0 where `x` is 0.

    Args:
        x: A dense or ragged tensor of floats or complex numbers.
        y: Values of the same dtype, which broadcast with `x`.
    """
    return _unless_zero(lambda x, y: x * log(y), x, y)


def xlog1py(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x * log(1 + y)`, but 0 where `x` is 0.

    Args:
        x: A dense or ragged tensor of floats.
        y: Values of the same dtype, which broadcast with `x`.
    """
    return _unless_zero(lambda x, y: x * log1p(y), x, y)


def reciprocal_no_nan(x: T | TensorLike, name: str | None = None) -> T:
    """`1 / x`, but 0 where `x` is 0.

    Args:
        x: A dense or ragged tensor of floats or complex numbers.
    """
    return on_values(lambda x: elementwise.divide_no_nan(1, convert(x)), x)


def log_sigmoid(x: T | TensorLike, name: str | None = None) -> T:
    """`log(sigmoid(x))`, which stays finite for a very negative `x`.

    Args:
        x: A dense or ragged tensor of floats.
    """
    return on_values(lambda x: -softplus(-convert(x)), x)


def softsign(features: T | TensorLike, name: str | None = None) -> T:
    """`x / (1 + abs(x))` for each item.

    Args:
        features: A dense or ragged tensor of floats.
    """
    return on_values(lambda x: elementwise.realdiv(x, 1 + elementwise.abs(x)), features)


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Tensor:
    """The float that comes next after `x1`, in the direction of `x2`.

    Args:
        x1: float32 or float64 values.
        x2: Values of the same dtype, which broadcast with `x1`.
    """
    x1, x2 = convert_alike(x1, x2)
    dtype_among(x1.dtype, dtypes.float32, dtypes.float64)
    return convert(binary("nextafter", x1, x2, FLOAT))


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the sum of the squared magnitudes, in the input's dtype.

    Args:
        input_tensor: A dense tensor of numbers.
        axis: The axis or axes to reduce. By default, all.
        keepdims: Keeps the reduced axes, with size 1.
    """
    x = convert(input_tensor)
    squares = elementwise.square(cast(elementwise.abs(x), dtypes.float64))
    return convert(cast(sqrt(reduce_sum(squares, axis, keepdims)), x.dtype))


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    """The share of the items that are zero, as a float32. Without items it is NaN.

    Args:
        value: A dense tensor.
    """
    x = convert(value)
    return convert(reduce_mean(cast(equal(x, zero_of(x.dtype)), dtypes.float32)))


def is_non_decreasing(x: Any, name: str | None = None) -> Tensor:
    """Whether no item is lower than the one before it, in row-major order.

    Args:
        x: Real numbers.
    """
    earlier, later = _neighbours(x)
    return reduce_all(earlier <= later)


def is_strictly_increasing(x: Any, name: str | None = None) -> Tensor:
    """Whether each item is higher than the one before it, in row-major order.

    Args:
        x: Real numbers.
    """
    earlier, later = _neighbours(x)
    return reduce_all(earlier < later)


def _neighbours(x: Any) -> tuple[Tensor, Tensor]:
    items = shapes.reshape(x, [-1])
    require("This function", items.dtype, REAL)
    return items[:-1], items[1:]


def _unless_zero(function: Callable[..., Tensor], x: T | TensorLike, y: T | TensorLike) -> T:
    def dense(x: Any, y: Any) -> Tensor:
        x, y = convert_alike(x, y)
        return where(equal(x, 0), 0, function(x, y))

    return on_values(dense, x, y)
