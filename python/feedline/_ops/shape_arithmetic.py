"""The shapes of several tensors at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._ops import shapes, static
from feedline._ops.assertions import require_known
from feedline._ops.broadcasting import broadcast_shape
from feedline._ops.elementwise import maximum
from feedline._ops.logic import where
from feedline._ops.rearranging import pad
from feedline._ops.reductions import reduce_all
from feedline._values.convert import convert_alike
from feedline._values.tensor import Tensor


def shape_n(
    input: Sequence[Any], out_type: Any = dtypes.int32, name: str | None = None
) -> list[Tensor]:
    """The `shape` of each tensor in a list.

    Args:
        input: The tensors.
        out_type: int32 or int64.
    """
    return [shapes.shape(tensor, out_type) for tensor in input]


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """What is known of the shape that tensors of two shapes broadcast to.

    Args:
        shape_x: A `TensorShape`.
        shape_y: Another.

    Raises:
        ValueError: If they do not broadcast.
    """
    return broadcast_shape(TensorShape(shape_x), TensorShape(shape_y))


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape that tensors of two shapes broadcast to.

    Args:
        shape_x: A vector of sizes.
        shape_y: Another.

    Raises:
        errors.InvalidArgumentError: If they do not broadcast.
    """
    pair = convert_alike(static.vector(shape_x, "shape_x"), static.vector(shape_y, "shape_y"))
    rank = maximum(shapes.size(pair[0]), shapes.size(pair[1]))
    x, y = (pad(each, [[rank - shapes.size(each), 0]], constant_values=1) for each in pair)
    require_known(
        reduce_all((x == y) | (x == 1) | (y == 1)), ["These shapes do not broadcast:", *pair]
    )
    return where(x == 1, y, x)
