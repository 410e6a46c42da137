"""Resizing."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops.casts import cast
from feedline._ops.static import require_choice
from feedline._values.convert import convert, static_sizes, static_value
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

# What two images of different sizes have in common: their outer edges, the centres of their first
# pixels (TensorFlow 1's default), or those of their first and last (its `align_corners`).
Corners = Literal["half_pixel", "top_left", "aligned"]


class ResizeMethod:
    """The names of the methods that `resize` has."""

    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"
    BICUBIC = "bicubic"
    AREA = "area"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    GAUSSIAN = "gaussian"
    MITCHELLCUBIC = "mitchellcubic"


_METHODS = [method for name, method in vars(ResizeMethod).items() if name.isupper()]


def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resizes an image of [height, width, channels], or a batch of them, to [height, width].

    The result is float32 on the input's scale, and is not clipped. Only "nearest" keeps the dtype.

    Args:
        images: The pixels.
        size: Two int32 values.
        method: One of `ResizeMethod`.
        preserve_aspect_ratio: Gives the largest image of the same proportions that fits in `size`.
        antialias: Widens the filter when shrinking, as Pillow does, so that every pixel counts. It
            changes nothing for "nearest" and "area".

    Raises:
        TypeError: If the images do not hold real numbers.
        ValueError: If they have another rank, a size is not positive, or `method` is unknown.

    Example:
        >>> tf.image.resize(tf.zeros([8, 6, 3]), [4, 4]).shape.as_list()
        [4, 4, 3]
    """
    return resize_with_corners(images, size, method, "half_pixel", preserve_aspect_ratio, antialias)


def resize_with_corners(
    images: Any,
    size: Any,
    method: str,
    corners: Corners,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
) -> Tensor:
    """`resize`, under any of the rules for corners. TensorFlow 1 has the first four methods."""
    images, sizes = convert(images), convert(size, dtypes.int32)
    require_choice("method", method, _METHODS)
    if not (images.dtype.is_integer or images.dtype.is_floating):
        raise DTypeError(f"resize needs real numbers, not {images.dtype.name}.")
    if images.shape.rank not in (None, 3, 4):
        raise ShapeError(
            f"resize needs an image or a batch, with channels, not the shape {images.shape}."
        )
    if not sizes.shape.is_compatible_with([2]):
        raise ShapeError(f"size must be [height, width], but its shape is {sizes.shape}.")
    if (known := static_value(sizes)) is not None and known.min() < 1:
        raise ShapeError(f"size must be positive, not {known.tolist()}.")
    keeps_dtype = method == ResizeMethod.NEAREST_NEIGHBOR
    if not keeps_dtype and images.dtype is not dtypes.uint8:
        images = cast(images, dtypes.float32)
    return apply(
        "resize_image",
        [images, sizes],
        images.dtype if keeps_dtype else dtypes.float32,
        _resized_shape(images.shape, static_sizes(size), preserve_aspect_ratio),
        method=method,
        corners=corners,
        antialias=bool(antialias),
        preserve_aspect_ratio=bool(preserve_aspect_ratio),
    )


def _resized_shape(shape: TensorShape, size: TensorShape, keep_ratio: bool) -> TensorShape:
    if shape.rank is None:
        return shape
    *batch, height, width, channels = shape.as_list()
    wanted = size.as_list() if size.rank == 2 else [None, None]
    if keep_ratio and height and width and all(wanted):
        old = np.array([height, width], np.float32)
        wanted = np.rint((np.array(wanted, np.float32) / old).min() * old).astype(int).tolist()
    elif keep_ratio:
        wanted = [None, None]
    return TensorShape([*batch, *wanted, channels])
