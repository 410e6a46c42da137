"""The same values, or the same bytes, in another dtype."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import (
    BOOL,
    NUMBER,
    REAL,
    binary,
    on_stored_values,
    on_values,
    require,
)
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Symbolic, Tensor


def cast(x: T | TensorLike, dtype: Any, name: str | None = None) -> T:
    """The values of a dense, sparse or ragged tensor as `dtype`.

    A float loses its fraction on the way to an integer, a complex number its imaginary part on
    the way to a real one, and an integer that does not fit wraps round. See also `saturate_cast`.

    Args:
        x: Bools or numbers.
        dtype: The dtype of the result.

    Raises:
        TypeError: If either dtype is string. See `strings.to_number` and `strings.as_string`.

    Example:
        >>> tf.cast([1.8, -2.5], tf.int32).numpy().tolist()
        [1, -2]
    """
    target = dtypes.as_dtype(dtype)

    def dense(x: Any) -> Tensor:
        tensor = convert(x)
        if tensor.dtype is target:
            return tensor
        if not {tensor.dtype._kind, target._kind} <= {*BOOL, *NUMBER}:
            raise DTypeError(
                f"Cannot cast {tensor.dtype.name} to {target.name}. For text, use "
                "strings.to_number or strings.as_string; for raw bytes, io.decode_raw."
            )
        result = apply("cast", [tensor], target, tensor.shape, can_fail=False, dtype=target)
        return static.with_items(result, _surviving_items(tensor, target))

    return on_stored_values(dense, x)


def _surviving_items(tensor: Tensor, target: DType) -> static.Sizes | None:
    """What stays known of a shape vector that is cast."""
    items = (
        static.known_items(tensor) if target.is_integer and isinstance(tensor, Symbolic) else None
    )
    return items and [n if n is not None and target.min <= n <= target.max else None for n in items]


def saturate_cast(value: T | TensorLike, dtype: Any, name: str | None = None) -> T:
    """`cast`, where a value beyond the range of `dtype` becomes the nearest one within it.

    Args:
        value: A dense or ragged tensor of real numbers.
        dtype: An integer or float dtype.

    Raises:
        TypeError: If either dtype is not one of real numbers.

    Example:
        >>> tf.saturate_cast([-5, 300], tf.uint8).numpy().tolist()
        [0, 255]
    """
    target = dtypes.as_dtype(dtype)

    def dense(value: Any) -> Tensor:
        tensor = convert(value)
        source = tensor.dtype
        require("saturate_cast", source, REAL)
        require("saturate_cast", target, REAL)
        # An infinity lies beyond the range of its own dtype too.
        if source.is_floating or source.min < int(target.min):
            least = max(int(source.min), int(target.min))
            tensor = binary("maximum", tensor, _towards_zero(least, source), REAL)
        if source.is_floating or source.max > int(target.max):
            most = min(int(source.max), int(target.max))
            tensor = binary("minimum", tensor, _towards_zero(most, source), REAL)
        return cast(tensor, target)

    return on_values(dense, value)


def _towards_zero(whole: int, dtype: DType) -> Any:
    """The value of `dtype` that is nearest to `whole` and not beyond it."""
    nearest = np.array(whole if dtype.is_integer else float(whole), dtype._numpy)
    if abs(int(nearest)) > abs(whole):
        return np.nextafter(nearest, np.zeros_like(nearest))
    return nearest


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """The same bytes, read as `type`.

    A narrower type adds a last axis for the parts of each item. A wider one uses up such an axis.

    Args:
        input: Bools or numbers.
        type: A dtype of numbers.

    Raises:
        TypeError: If either dtype is string.
        ValueError: If `type` is wider, and the last axis does not hold exactly one item's parts.
    """
    tensor, target = convert(input), dtypes.as_dtype(type)
    require("bitcast", tensor.dtype, BOOL + NUMBER)
    require("bitcast", target, NUMBER)
    shape, size = tensor.shape, tensor.dtype.size
    if size > target.size:
        shape = shape.concatenate([size // target.size])
    elif size < target.size and shape.rank is not None:
        parts = target.size // size
        if shape.rank == 0 or shape[-1] not in (None, parts):
            raise ShapeError(
                f"To bitcast {tensor.dtype.name} to {target.name}, the last axis must have size "
                f"{parts}, but the shape is {shape}."
            )
        shape = shape[:-1]
    return apply("bitcast", [tensor], target, shape, dtype=target)
