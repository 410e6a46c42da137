"""Checks that the image functions share."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.broadcasting import REAL, require
from feedline._ops.casts import cast
from feedline._ops.shapes import shape
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

BATCH = "batch, height, width, channels"


def image_or_batch(value: Any) -> Tensor:
    """A tensor that may be one image with pixels, or a batch of such."""
    image = convert(value)
    if image.shape.rank not in (None, 3, 4):
        raise ShapeError(
            "An image has the shape [height, width, channels], and a batch one more axis, "
            f"but the shape is {image.shape}."
        )
    if image.shape and 0 in image.shape.as_list()[-3:]:
        raise ShapeError(f"An image cannot be empty, but the shape is {image.shape}.")
    return image


def with_rank(value: Any, what: str, axes: str, dtype: dtypes.DType | None = None) -> Tensor:
    """A tensor with one axis for each name in `axes`. A name that is a number is its size."""
    tensor = convert(value, dtype)
    names = axes.split(", ")
    if not tensor.shape.is_compatible_with([int(n) if n.isdigit() else None for n in names]):
        raise ShapeError(f"{what} must have the shape [{axes}], not {tensor.shape}.")
    return tensor


def scalar(value: Any, what: str) -> Tensor:
    """One real number, as a float32."""
    tensor = convert(value, hint=dtypes.float32)
    require(what, tensor.dtype, REAL)
    static.with_rank(tensor.shape, 0, f"{what} must be one number")
    return cast(tensor, dtypes.float32)


def sides(image: Tensor) -> tuple[Tensor, Tensor]:
    """The height and the width as int32. Each is a constant if it is known."""
    sizes = shape(image)
    return sizes[-3], sizes[-2]


def with_sides(image: Tensor, height: int | None, width: int | None) -> TensorShape:
    """The static shape of `image`, with another height and width."""
    if image.shape.rank is None:
        return image.shape
    return TensorShape([*image.shape[:-3], height, width, image.shape[-1]])
