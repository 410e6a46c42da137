"""Element-wise functions on the bits of integers."""

from __future__ import annotations

from functools import partial
from typing import Any

from feedline._ops.broadcasting import BOOL, INTEGER, binary, on_values, require, unary
from feedline._values.convert import convert_alike
from feedline._values.operands import T, TensorLike


def bitwise_and(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """The bits that are set in both of `x` and `y`.

    Args:
        x: A dense or ragged tensor of integers.
        y: Integers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the values are not integers of one dtype.
    """
    return binary("bitwise_and", x, y, INTEGER)


def bitwise_or(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """The bits that are set in either of `x` and `y`.

    Args:
        x: A dense or ragged tensor of integers.
        y: Integers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the values are not integers of one dtype.
    """
    return binary("bitwise_or", x, y, INTEGER)


def bitwise_xor(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """The bits that are set in exactly one of `x` and `y`.

    Args:
        x: A dense or ragged tensor of integers.
        y: Integers of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the values are not integers of one dtype.
    """
    return binary("bitwise_xor", x, y, INTEGER)


def invert(x: T | TensorLike, name: str | None = None) -> T:
    """Each item with all of its bits flipped.

    Args:
        x: A dense or ragged tensor of integers.

    Raises:
        TypeError: If the values are not integers of one dtype.
    """
    return unary("invert", x, INTEGER)


def left_shift(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x << y`, item by item.

    Args:
        x: A dense or ragged tensor of integers.
        y: How many bits to shift by. It is limited to between 0 and one less than the dtype's bits.

    Raises:
        TypeError: If the values are not integers of one dtype.
    """
    return on_values(partial(_shift, "left_shift"), x, y)


def right_shift(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x >> y`, item by item. The sign is kept.

    Args:
        x: A dense or ragged tensor of integers.
        y: How many bits to shift by. It is limited to between 0 and one less than the dtype's bits.

    Raises:
        TypeError: If the values are not integers of one dtype.
    """
    return on_values(partial(_shift, "right_shift"), x, y)


def _shift(operation: str, x: Any, y: Any) -> Any:
    x, y = convert_alike(x, y)
    require(operation, x.dtype, INTEGER)
    # The kernel works on wider integers, so it does not know the limit.
    return binary(operation, x, binary("minimum", y, 8 * x.dtype.size - 1, INTEGER), INTEGER)


# Python's operators serve for logic too.
and_operator = partial(binary, "bitwise_and", families=BOOL + INTEGER)
or_operator = partial(binary, "bitwise_or", families=BOOL + INTEGER)
xor_operator = partial(binary, "bitwise_xor", families=BOOL + INTEGER)


def invert_operator(x: Any) -> Any:
    return unary("logical_not" if x.dtype.is_bool else "invert", x, BOOL + INTEGER)
