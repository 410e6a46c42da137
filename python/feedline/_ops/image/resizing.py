"""Resizing, with or without padding that keeps an image's proportions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.broadcasting import REAL, require
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.image.arguments import image_or_batch, sides, with_rank
from feedline._ops.image.crops import pad_to_bounding_box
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
    images, sizes = convert(images), with_rank(size, "size", "2", dtypes.int32)
    require_choice("method", method, _METHODS)
    require("resize", images.dtype, REAL)
    if images.shape.rank not in (None, 3, 4):
        raise ShapeError(
            f"resize needs an image or a batch, with channels, not the shape {images.shape}."
        )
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


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = ResizeMethod.BILINEAR,
    antialias: bool = False,
) -> Tensor:
    """The image, resized without distortion until it just fits the target, and centred on zeros.

    The result has the dtype that `resize` gives.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        target_height: The height of the result.
        target_width: The width of the result.
        method: One of `ResizeMethod`.
        antialias: As for `resize`.

    Raises:
        ValueError: If the image has another rank, a size is not positive, or `method` is unknown.
    """
    resizer = partial(resize, method=method, antialias=antialias)
    return fitted_and_padded(image, target_height, target_width, resizer)


def fitted_and_padded(
    image: Any, target_height: Any, target_width: Any, resizer: Callable[[Tensor, Any], Tensor]
) -> Tensor:
    image = image_or_batch(image)
    targets = (
        static.integers(target_height, "target_height", 0),
        static.integers(target_width, "target_width", 0),
    )
    rows, columns, height, width = (cast(n, dtypes.float32) for n in (*targets, *sides(image)))
    ratio = maximum(width / columns, height / rows)
    height, width = height / ratio, width / ratio
    # Rounding must not take a very thin image down to no pixels at all.
    size = [maximum(cast(side, dtypes.int32), 1) for side in (height, width)]
    top, left = (cast(spare / 2, dtypes.int32) for spare in (rows - height, columns - width))
    return pad_to_bounding_box(resizer(image, size), top, left, *targets)
