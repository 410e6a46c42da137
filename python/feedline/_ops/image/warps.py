"""Projective transforms: rotation, shear, translation and perspective."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._ops import static
from feedline._ops.broadcasting import REAL, require
from feedline._ops.casts import cast
from feedline._ops.image.arguments import BATCH, scalar, with_rank
from feedline._ops.image.conversion import computing_dtype
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

_FILL_MODES = ("CONSTANT", "NEAREST", "REFLECT", "WRAP")  # in the order of the kernel's numbers


def ImageProjectiveTransformV3(
    *,
    images: Any,
    transforms: Any,
    output_shape: Any,
    fill_value: Any,
    interpolation: str,
    fill_mode: str = "CONSTANT",
    name: str | None = None,
) -> Tensor:
    """Warps a batch of images, and keeps their dtype.

    The result's pixel in column x and row y comes from column (ax + by + c) / k and row (dx + ey +
    f) / k, where k = gx + hy + 1.

    Args:
        images: A batch of shape [batch, height, width, channels].
        transforms: A row [a, b, c, d, e, f, g, h] for each image, or one for all.
        output_shape: The height and width of the results.
        fill_value: The value beyond the edges, for "CONSTANT".
        interpolation: "NEAREST" or "BILINEAR".
        fill_mode: What lies beyond the edges: "CONSTANT", "NEAREST", "REFLECT" or "WRAP".

    Raises:
        ValueError: If a shape is wrong, or a mode is unknown.
    """
    batch = with_rank(images, "images", BATCH)
    require("ImageProjectiveTransform", batch.dtype, REAL)
    static.require_choice("interpolation", interpolation, ("NEAREST", "BILINEAR"))
    static.require_choice("fill_mode", fill_mode, _FILL_MODES)
    size = with_rank(static.integers(output_shape, "output_shape"), "output_shape", "2")
    wide = computing_dtype(batch.dtype) if batch.dtype.is_floating else dtypes.int64
    pixels = batch if batch.dtype is dtypes.uint8 else cast(batch, wide)
    matrices = with_rank(transforms, "transforms", "batch, 8", dtypes.float32)
    warped = apply(
        "projective_transform",
        [pixels, matrices, size, scalar(fill_value, "fill_value")],
        pixels.dtype,
        [batch.shape[0], *static.known_shape(size).with_rank(2), batch.shape[-1]],
        fill=_FILL_MODES.index(fill_mode),
        bilinear=interpolation == "BILINEAR",
    )
    return cast(warped, batch.dtype)


def ImageProjectiveTransformV2(
    *,
    images: Any,
    transforms: Any,
    output_shape: Any,
    interpolation: str,
    fill_mode: str = "CONSTANT",
    name: str | None = None,
) -> Tensor:
    """`ImageProjectiveTransformV3`, with a `fill_value` of zero.

    Args:
        images: A batch of shape [batch, height, width, channels].
        transforms: A row [a, b, c, d, e, f, g, h] for each image, or one for all.
        output_shape: The height and width of the results.
        interpolation: "NEAREST" or "BILINEAR".
        fill_mode: What lies beyond the edges: "CONSTANT", "NEAREST", "REFLECT" or "WRAP".

    Raises:
        ValueError: If a shape is wrong, or a mode is unknown.
    """
    return ImageProjectiveTransformV3(
        images=images,
        transforms=transforms,
        output_shape=output_shape,
        fill_value=0.0,
        interpolation=interpolation,
        fill_mode=fill_mode,
    )
