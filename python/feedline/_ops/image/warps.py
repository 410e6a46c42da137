"""Projective transforms: rotation, shear, translation and perspective."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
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
    """Warps a batch of images to the height and width in `output_shape`, keeping their dtype.

    `transforms` has a row [a, b, c, d, e, f, g, h] for each image, or one for all. The result's
    pixel in column x and row y comes from column (ax + by + c) / k and row (dx + ey + f) / k,
    where k = gx + hy + 1. `interpolation` is "NEAREST" or "BILINEAR". Beyond the edges lies what
    `fill_mode` says: "CONSTANT" (`fill_value`), "NEAREST", "REFLECT" or "WRAP".
    """
    batch = with_rank(images, "images", BATCH)
    require("ImageProjectiveTransform", batch.dtype, REAL)
    if interpolation not in ("NEAREST", "BILINEAR"):
        raise ShapeError(f"interpolation must be 'NEAREST' or 'BILINEAR', not {interpolation!r}.")
    if fill_mode not in _FILL_MODES:
        raise ShapeError(f"fill_mode must be one of {', '.join(_FILL_MODES)}, not {fill_mode!r}.")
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
    result: Tensor = cast(warped, batch.dtype)
    return result


def ImageProjectiveTransformV2(
    *,
    images: Any,
    transforms: Any,
    output_shape: Any,
    interpolation: str,
    fill_mode: str = "CONSTANT",
    name: str | None = None,
) -> Tensor:
    """`ImageProjectiveTransformV3`, with a `fill_value` of zero."""
    return ImageProjectiveTransformV3(
        images=images,
        transforms=transforms,
        output_shape=output_shape,
        fill_value=0.0,
        interpolation=interpolation,
        fill_mode=fill_mode,
    )
