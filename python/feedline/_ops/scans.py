"""Running totals, and the places of extremes, along one axis."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import BOOL, INTEGER, NUMBER, REAL, require
from feedline._ops.casts import cast
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """The running sum along `axis`.

    Args:
        x: A dense tensor of numbers.
        axis: The axis to run along.
        exclusive: Leaves each item out of its own total.
        reverse: Runs from the end.

    Raises:
        ValueError: If `axis` is out of range.

    Example:
        >>> tf.cumsum([1, 2, 3]).numpy().tolist()
        [1, 3, 6]
    """
    return _running_total("sum", x, axis, exclusive, reverse)


def cumprod(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """The running product along `axis`.

    Args:
        x: A dense tensor of numbers.
        axis: The axis to run along.
        exclusive: Leaves each item out of its own total.
        reverse: Runs from the end.

    Raises:
        ValueError: If `axis` is out of range.
    """
    return _running_total("prod", x, axis, exclusive, reverse)


def argmax(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The index of the first highest item along an axis. NaN is skipped.

    Args:
        input: A dense tensor of real numbers or bools.
        axis: The axis to search. By default it is 0.
        output_type: The integer dtype of the result.

    Raises:
        ValueError: If the axis is empty or out of range.

    Example:
        >>> tf.argmax([[1, 9, 3]], axis=1).numpy().tolist()
        [1]
    """
    return _arg_extreme(input, axis, output_type, highest=True)


def argmin(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The index of the first lowest item along an axis. NaN is skipped.

    Args:
        input: A dense tensor of real numbers or bools.
        axis: The axis to search. By default it is 0.
        output_type: The integer dtype of the result.

    Raises:
        ValueError: If the axis is empty or out of range.
    """
    return _arg_extreme(input, axis, output_type, highest=False)


def _axis_of(tensor: Tensor, axis: Any) -> tuple[Tensor, int | None]:
    """The axis as a tensor, and as an index if that is known."""
    axis = static.integers(axis, "axis", 0)
    known, rank = static.known_integer(axis), tensor.shape.rank
    return axis, None if known is None or rank is None else static.axis_below(known, rank)


def _running_total(operation: str, x: Any, axis: Any, exclusive: bool, reverse: bool) -> Tensor:
    x = convert(x)
    require(f"cum{operation}", x.dtype, NUMBER)
    axis, index = _axis_of(x, axis)
    return apply(
        "running_total",
        [x, axis],
        x.dtype,
        x.shape,
        can_fail=index is None,
        operation=operation,
        exclusive=bool(exclusive),
        reverse=bool(reverse),
    )


def _arg_extreme(input: Any, axis: Any, output_type: Any, *, highest: bool) -> Tensor:
    tensor = convert(input)
    require("argmax" if highest else "argmin", tensor.dtype, BOOL + REAL)
    require("output_type", dtypes.as_dtype(output_type), INTEGER)
    axis, index = _axis_of(tensor, 0 if axis is None else axis)
    known = tensor.shape
    if index is None:
        shape = static.unknown_sizes(known.rank - 1 if known.rank else None)
    elif known[index] == 0:
        raise ShapeError(f"Axis {index} of the shape {known} is empty, so it has no extreme.")
    else:
        shape = known[:index].concatenate(known[index + 1 :])
    places = apply("arg_extreme", [tensor, axis], dtypes.int64, shape, highest=highest)
    return cast(places, output_type)
