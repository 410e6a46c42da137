"""Comparisons, logic, and choosing items by a condition."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import (
    BOOL,
    NUMBER,
    REAL,
    STRING,
    binary,
    broadcast_shape,
    may_not_broadcast,
    on_values,
    require,
    unary,
)
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.spec import Composite
from feedline._values.tensor import TENSORS, Tensor


def equal(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x == y`, item by item, for any dtype.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.

    Example:
        >>> tf.equal(["cat", "dog"], "dog").numpy().tolist()
        [False, True]
    """
    return binary("equal", x, y, BOOL + NUMBER + STRING, gives_bool=True)


def not_equal(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x != y`, item by item, for any dtype.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("not_equal", x, y, BOOL + NUMBER + STRING, gives_bool=True)


def equality_operator(x: Any, y: Any, *, equal_is: bool) -> Any:
    """`==` or `!=`. None, and a tensor whose shape is known not to fit, are simply unequal."""
    if y is None:
        return not equal_is
    if isinstance(x, TENSORS) and not isinstance(y, Composite):
        y = convert(y, x.dtype)
        try:
            broadcast_shape(x.shape, y.shape)
        except ShapeError:
            return convert(not equal_is)
    return equal(x, y) if equal_is else not_equal(x, y)


def less(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x < y`, item by item. Strings are ordered by their bytes.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("less", x, y, REAL + STRING, gives_bool=True)


def less_equal(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x <= y`, item by item.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("less_equal", x, y, REAL + STRING, gives_bool=True)


def greater(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x > y`, item by item.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return on_values(partial(_swapped, less), x, y)


def greater_equal(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """`x >= y`, item by item.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return on_values(partial(_swapped, less_equal), x, y)


def _swapped(comparison: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
    # Where neither is a tensor, it is still `x` that sets the dtype.
    x, y = convert_alike(x, y)
    return comparison(y, x)


def logical_and(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """For bool tensors: true where both are true.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("bitwise_and", x, y, BOOL)


def logical_or(x: T | TensorLike, y: T | TensorLike, name: str | None = None) -> T:
    """For bool tensors: true where either is true.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("bitwise_or", x, y, BOOL)


def logical_xor(x: T | TensorLike, y: T | TensorLike, name: str | None = "LogicalXor") -> T:
    """For bool tensors: true where exactly one is true.

    Args:
        x: A dense or ragged tensor.
        y: Values of the same dtype, which broadcast with `x`.

    Raises:
        TypeError: If the dtypes differ, or are not ones that the function takes.
        ValueError: If the shapes do not broadcast.
    """
    return binary("bitwise_xor", x, y, BOOL)


def logical_not(x: T | TensorLike, name: str | None = None) -> T:
    """For a bool tensor: true where it is false.

    Args:
        x: A dense or ragged tensor.

    Raises:
        TypeError: If `x` does not hold bools.
    """
    return unary("logical_not", x, BOOL)


def where(
    condition: T | TensorLike,
    x: T | TensorLike | None = None,
    y: T | TensorLike | None = None,
    name: str | None = None,
) -> T | Tensor:
    """Items of `x` where `condition` is true, and of `y` elsewhere. All three broadcast.

    Without `x` and `y`, gives the int64 coordinates of the true or non-zero items, a row each.

    Args:
        condition: Bools. Without `x` and `y`, it may also hold numbers.
        x: The values where `condition` is true.
        y: The values elsewhere, of the same dtype.

    Raises:
        TypeError: If the dtypes of `x` and `y` differ.
        ValueError: If only one of `x` and `y` is given, or the shapes do not broadcast.

    Example:
        >>> tf.where([True, False], [1, 2], 0).numpy().tolist()
        [1, 0]
    """
    if (x is None) != (y is None):
        raise ShapeError("where needs both x and y, or neither.")
    if x is None or y is None:
        return _coordinates(condition)
    return on_values(_choose, condition, x, y)


def _choose(condition: Any, x: Any, y: Any) -> Tensor:
    inputs = [convert(condition, dtypes.bool_), *convert_alike(x, y)]
    shape = broadcast_shape(*(tensor.shape for tensor in inputs))
    return apply("choose", inputs, inputs[1].dtype, shape, can_fail=may_not_broadcast(inputs))


def _coordinates(condition: Any) -> Tensor:
    mask = convert(condition)
    require("where", mask.dtype, BOOL + NUMBER)
    if not mask.dtype.is_bool:
        mask = not_equal(mask, 0)
    return apply("true_coordinates", [mask], dtypes.int64, [None, mask.shape.rank], can_fail=False)
