"""Warps of one image or of a batch, with the signatures that TensorFlow Addons gave them."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.casts import cast
from feedline._ops.creation import ones_like, zeros_like
from feedline._ops.float_functions import cos, sin
from feedline._ops.image.warps import ImageProjectiveTransformV3
from feedline._ops.joining import stack, unstack
from feedline._ops.shapes import reshape, shape
from feedline._values.convert import convert
from feedline._values.tensor import Tensor


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "nearest",
    fill_mode: str = "constant",
    output_shape: Any = None,
    name: str | None = None,
    fill_value: Any = 0.0,
) -> Tensor:
    """Warps images by eight numbers each, which `raw_ops.ImageProjectiveTransformV3` explains.

    Args:
        images: A batch, one image, or one image without an axis of channels.
        transforms: Eight numbers, or a row of eight for each image.
        interpolation: "nearest" or "bilinear".
        fill_mode: What lies beyond the edges: "constant", "nearest", "reflect" or "wrap".
        output_shape: The height and width of the results. By default they stay the same.
        fill_value: The value beyond the edges, for "constant".
    """
    given = convert(images)
    batch = _as_batch(given)
    size = shape(batch)[1:3] if output_shape is None else output_shape
    warped = ImageProjectiveTransformV3(
        images=batch,
        transforms=_rows(transforms, "transforms", 8),
        output_shape=size,
        fill_value=fill_value,
        interpolation=interpolation.upper(),
        fill_mode=fill_mode.upper(),
    )
    if given.shape.rank == 2:
        return warped[0, :, :, 0]
    return warped[0] if given.shape.rank == 3 else warped


def rotate(
    images: Any,
    angles: Any,
    interpolation: str = "nearest",
    fill_mode: str = "constant",
    name: str | None = None,
    fill_value: Any = 0.0,
) -> Tensor:
    """Turns images anticlockwise about their centres, by one angle or one each, in radians."""
    height, width = unstack(cast(shape(_as_batch(convert(images)))[1:3], dtypes.float32))
    bottom, right = height - 1, width - 1
    turns = reshape(convert(angles, dtypes.float32), [-1])
    c, s, zero = cos(turns), sin(turns), zeros_like(turns)
    x, y = (right - (c * right - s * bottom)) / 2, (bottom - (s * right + c * bottom)) / 2
    matrices = stack([c, -s, x, s, c, y, zero, zero], 1)
    return transform(images, matrices, interpolation, fill_mode, fill_value=fill_value)


def translate(
    images: Any,
    translations: Any,
    interpolation: str = "nearest",
    fill_mode: str = "constant",
    name: str | None = None,
    fill_value: Any = 0.0,
) -> Tensor:
    """Moves images to the right and down, by one pair of distances or by one pair each."""
    x, y = unstack(_rows(translations, "translations", 2), 2, 1)
    zero, one = zeros_like(x), ones_like(x)
    matrices = stack([one, zero, -x, zero, one, -y, zero, zero], 1)
    return transform(images, matrices, interpolation, fill_mode, fill_value=fill_value)


def _as_batch(images: Tensor) -> Tensor:
    if images.shape.rank not in (2, 3, 4):
        raise ShapeError(f"images must have 2, 3 or 4 axes, not the shape {images.shape}.")
    if images.shape.rank == 2:
        return images[None, :, :, None]
    return images[None] if images.shape.rank == 3 else images


def _rows(value: Any, what: str, length: int) -> Tensor:
    rows = convert(value, dtypes.float32)
    if rows.shape.rank not in (1, 2) or rows.shape[-1] not in (None, length):
        raise ShapeError(f"{what} must be one or more rows of {length} numbers, not {rows.shape}.")
    return rows[None] if rows.shape.rank == 1 else rows
