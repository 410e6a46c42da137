"""Element-wise arithmetic.

Operands broadcast as numpy's do. Their dtypes must be the same, and Python's and numpy's values
take that of the tensor beside them. Integers wrap round.
"""

from __future__ import annotations

from collections.abc import Sequence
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
from feedline._ops.complex_numbers import part
from feedline._ops.logic import equal, where
from feedline._values.convert import convert, convert_alike
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor


def add(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x + y`, item by item. Strings are joined.

    Args:
        x: A dense or ragged tensor of numbers or strings.
        y: Values of the same dtype, which broadcast with `x`. Python values take the dtype of `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.

    Example:
        >>> tf.add([1, 2, 3], 10).numpy().tolist()
        [11, 12, 13]
    """
    return binary("add", x, y, NUMBER + STRING)


def subtract(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x - y`, item by item.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("subtract", x, y, NUMBER)


def multiply(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x * y`, item by item.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("multiply", x, y, NUMBER)


def scalar_mul(scalar: Any, x: T | TensorLike, name: str | None = None) -> T:
    """`scalar * x`, where `scalar` must have no axes.

    Args:
        scalar: One number.
        x: A dense or ragged tensor of numbers.

    Raises:
        TypeError: If the dtypes differ.
        ValueError: If `scalar` has an axis.
    """
    if convert(scalar).shape.rank not in (None, 0):
        raise ShapeError(f"scalar_mul needs a scalar, not the shape {convert(scalar).shape}.")
    return multiply(scalar, x)


def divide(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x / y`. Integers of up to 16 bits give float32, and wider ones float64.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.

    Example:
        >>> tf.divide([1, 2], 4).numpy().tolist()
        [0.25, 0.5]
    """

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


def divide_no_nan(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x / y`, but 0 where `y` is 0.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """

    def dense(x: Any, y: Any) -> Any:
        x, y = _as_inexact(x, y)
        return where(equal(y, 0), 0, divide(x, y))

    return on_values(dense, x, y)


def multiply_no_nan(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x * y`, but 0 where `y` is 0, even if `x` is infinite or NaN.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return on_values(lambda x, y: where(equal(y, 0), 0, binary("multiply", x, y, INEXACT)), x, y)


def reciprocal(x: T | TensorLike, name: str | None = None) -> T:
    """`1 / x`, for floats and complex numbers.

    Args:
        x: A dense or ragged tensor of numbers.

    Raises:
        TypeError: If `x` holds neither floats nor complex numbers.
    """
    return on_values(lambda x: binary("divide", 1, convert(x), INEXACT), x)


def realdiv(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x / y`, for floats and complex numbers.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("divide", x, y, INEXACT)


def floordiv(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x // y`: the quotient, rounded down. An integer divisor of 0 is an error.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
        errors.InvalidArgumentError: If an integer is divided by 0.
    """
    return binary("floordiv", x, y, REAL)


def floormod(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x % y`: what `floordiv` leaves over, which has the sign of `y`.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
        errors.InvalidArgumentError: If an integer is divided by 0.
    """
    return binary("floormod", x, y, REAL)


def truncatediv(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """The quotient, rounded towards zero. An integer divisor of 0 is an error.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
        errors.InvalidArgumentError: If an integer is divided by 0.
    """
    return binary("truncatediv", x, y, REAL)


def truncatemod(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """What `truncatediv` leaves over, which has the sign of `x`.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
        errors.InvalidArgumentError: If an integer is divided by 0.
    """
    return binary("truncatemod", x, y, REAL)


def pow(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x ** y`. For integers, a negative `y` is an error.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
        errors.InvalidArgumentError: If an integer has a negative exponent.
    """
    return binary("pow", x, y, NUMBER)


def minimum(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """The smaller of each pair of items, or NaN if either is NaN.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("minimum", x, y, REAL)


def maximum(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """The larger of each pair of items, or NaN if either is NaN.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("maximum", x, y, REAL)


def negative(x: T | TensorLike, name: str | None = None) -> T:
    """`-x`, item by item.

    Args:
        x: A dense, sparse or ragged tensor of numbers.

    Raises:
        TypeError: If `x` does not hold numbers.
    """
    return on_stored_values(partial(unary, "negative", families=NUMBER), x)


def abs(x: T | TensorLike, name: str | None = None) -> T:
    """The distance of each item from 0. For complex numbers, the result is real.

    Args:
        x: A dense, sparse or ragged tensor of numbers.

    Raises:
        TypeError: If `x` does not hold numbers.
    """

    def dense(x: Any) -> Tensor:
        x = convert(x)
        return part("magnitude", x) if x.dtype.is_complex else unary("abs", x, NUMBER)

    return on_stored_values(dense, x)


def sign(x: T | TensorLike, name: str | None = None) -> T:
    """-1, 0 or 1 for each item, in its own dtype. NaN stays NaN.

    Args:
        x: A dense, sparse or ragged tensor of numbers. Complex ones are divided by their `abs`.

    Raises:
        TypeError: If `x` does not hold numbers.
    """

    def dense(x: Any) -> Tensor:
        tensor = convert(x)
        if tensor.dtype.is_complex:
            return divide_no_nan(tensor, cast(abs(tensor), tensor.dtype))
        return unary("sign", tensor, NUMBER)

    return on_stored_values(dense, x)


def square(x: T | TensorLike, name: str | None = None) -> T:
    """`x * x`, item by item.

    Args:
        x: A dense, sparse or ragged tensor of numbers.

    Raises:
        TypeError: If `x` does not hold numbers.
    """
    return on_stored_values(lambda x: multiply(x, x), x)


def squared_difference(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`(x - y) ** 2`, item by item.

    Args:
        x: A dense or ragged tensor of numbers.
        y: Numbers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return square(binary("subtract", x, y, REAL))


def add_n(inputs: Sequence[T | TensorLike], name: str | None = None) -> T:
    """The sum of a list of tensors of one shape and dtype.

    Args:
        inputs: A list or tuple of at least one tensor.

    Raises:
        TypeError: If the dtypes differ.
        ValueError: If the list is empty, or the shapes differ.
    """

    def dense(*values: Any) -> Tensor:
        tensors = convert_alike(*values)
        require("add_n", tensors[0].dtype, NUMBER)
        if not all(tensor.shape.is_compatible_with(tensors[0].shape) for tensor in tensors):
            shapes = ", ".join(str(tensor.shape) for tensor in tensors)
            raise ShapeError(f"add_n needs tensors of one shape, not {shapes}.")
        return reduce(add, tensors)

    if not isinstance(inputs, (list, tuple)) or not inputs:
        raise ShapeError("add_n needs a list of at least one tensor.")
    total: T = on_values(dense, *inputs)
    return total


def clip_by_value(
    t: T | TensorLike, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> T:
    """Limits each item to a range.

    Args:
        t: A dense or ragged tensor of real numbers.
        clip_value_min: The lowest value, which broadcasts to the shape of `t`.
        clip_value_max: The highest value, which broadcasts likewise.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.

    Example:
        >>> tf.clip_by_value([-1, 5, 20], 0, 10).numpy().tolist()
        [0, 5, 10]
    """

    def dense(t: Any, low: Any, high: Any) -> Tensor:
        t = convert(t)
        clipped: Tensor = maximum(minimum(t, high), low)
        if not clipped.shape.is_compatible_with(t.shape):
            raise ShapeError(f"The bounds would make the shape {t.shape} grow to {clipped.shape}.")
        return clipped

    return on_values(dense, t, clip_value_min, clip_value_max)
