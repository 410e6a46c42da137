"""Pixels in another dtype, or another colour space."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import FLOAT, REAL, require
from feedline._ops.casts import cast, saturate_cast
from feedline._ops.joining import concat
from feedline._ops.shapes import reshape, shape
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

# Each row holds the weights of one channel of the result.
_GREY = [[0.2989, 0.5870, 0.1140]]
_TO_YUV = [
    [0.299, 0.587, 0.114],
    [-0.14714119, -0.28886916, 0.43601035],
    [0.61497538, -0.51496512, -0.10001026],
]
_FROM_YUV = [[1, 0, 1.13988303], [1, -0.394642334, -0.58062185], [1, 2.03206185, 0]]
_TO_YIQ = [
    [0.299, 0.587, 0.114],
    [0.59590059, -0.27455667, -0.32134392],
    [0.2115, -0.52273617, 0.31119955],
]
_FROM_YIQ = [
    [1, 0.95598634, 0.6208248],
    [1, -0.27201283, -0.64720424],
    [1, -1.10674021, 1.70423049],
]


def convert_image_dtype(
    image: Any, dtype: Any, saturate: bool = False, name: str | None = None
) -> Tensor:
    """The image as `dtype`, rescaled: white is 1 as a float, and the largest value as an integer.

    Args:
        image: Real numbers.
        dtype: An integer or float dtype.
        saturate: Stops values at the limits of an integer `dtype`. Otherwise they wrap round.

    Raises:
        TypeError: If either dtype is not one of real numbers.

    Example:
        >>> tf.image.convert_image_dtype(np.uint8([0, 255]), tf.float32).numpy().tolist()
        [0.0, 1.0]
    """
    tensor, target = convert(image), dtypes.as_dtype(dtype)
    source = tensor.dtype
    require("convert_image_dtype", source, REAL)
    require("convert_image_dtype", target, REAL)
    narrow = saturate_cast if saturate else cast
    if source is target or (source.is_floating and target.is_floating):
        result = cast(tensor, target)
    elif target.is_floating:
        result = cast(tensor, target) * (1 / int(source.max))
    elif source.is_floating:
        result = narrow(tensor * (int(target.max) + 0.5), target)
    elif source.max > target.max:
        result = narrow(tensor // ((int(source.max) + 1) // (int(target.max) + 1)), target)
    else:
        result = narrow(tensor, target) * ((int(target.max) + 1) // (int(source.max) + 1))
    return convert(result)


def through_float32(image: Tensor, change: Callable[[Tensor], Tensor], saturate: bool) -> Tensor:
    """Applies `change` to the image as float32, and gives the result the image's dtype."""
    changed = change(convert_image_dtype(image, dtypes.float32))
    return convert_image_dtype(changed, image.dtype, saturate)


def with_channels(images: Any, count: int) -> Tensor:
    """A tensor whose last axis may have `count` channels."""
    tensor = convert(images)
    if tensor.shape.rank == 0 or tensor.shape[-1] not in (None, count):
        raise ShapeError(f"The last axis must have size {count}, but the shape is {tensor.shape}.")
    return tensor


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """0.2989 R + 0.587 G + 0.114 B, as a last axis of size 1, in the dtype of `images`.

    Args:
        images: Real numbers with three channels in the last axis.

    Raises:
        ValueError: If there are not three channels.
    """
    pixels = with_channels(images, 3)
    if pixels.dtype is dtypes.uint8:  # the kernel converts these itself
        sizes = pixels.shape[:-1].concatenate([1])
        return apply("mix_channels", [pixels], pixels.dtype, sizes, weights=np.array(_GREY))
    return through_float32(pixels, lambda rgb: _mix(rgb, _GREY), saturate=False)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """Repeats the one channel of grey images three times.

    Args:
        images: A tensor with one channel in the last axis.

    Raises:
        ValueError: If there is not one channel.
    """
    grey = with_channels(images, 1)
    if grey.shape.rank == 1:
        raise ShapeError(f"A grey image needs at least two axes, but the shape is {grey.shape}.")
    if grey.shape[-1] is None:  # this fails for an element with more channels
        grey = reshape(grey, concat([shape(grey)[:-1], [1]], 0))
    return concat([grey] * 3, -1)


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Hue, saturation and value, from float red, green and blue. All lie between 0 and 1.

    Args:
        images: Floats with three channels in the last axis.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If there are not three channels.
    """
    return _map_pixels("rgb_to_hsv", images, 3)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`.

    Args:
        images: Floats with three channels in the last axis.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If there are not three channels.
    """
    return _map_pixels("hsv_to_rgb", images, 3)


def rgb_to_yuv(images: Any) -> Tensor:
    """Y, U and V, from float red, green and blue between 0 and 1.

    Args:
        images: Floats with three channels in the last axis.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If there are not three channels.
    """
    return _mix(images, _TO_YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yuv`.

    Args:
        images: Floats with three channels in the last axis.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If there are not three channels.
    """
    return _mix(images, _FROM_YUV)


def rgb_to_yiq(images: Any) -> Tensor:
    """Y, I and Q, from float red, green and blue between 0 and 1.

    Args:
        images: Floats with three channels in the last axis.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If there are not three channels.
    """
    return _mix(images, _TO_YIQ)


def yiq_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yiq`.

    Args:
        images: Floats with three channels in the last axis.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If there are not three channels.
    """
    return _mix(images, _FROM_YIQ)


def computing_dtype(dtype: DType) -> DType:
    """The dtype in which kernels compute with floats of `dtype`."""
    return dtype if dtype is dtypes.float64 else dtypes.float32


def _mix(images: Any, weights: Any) -> Tensor:
    return _map_pixels("mix_channels", images, len(weights), weights=np.array(weights, np.float64))


def _map_pixels(operation: str, images: Any, channels: int, **attrs: Any) -> Tensor:
    tensor = with_channels(images, 3)
    require("A change of colour space", tensor.dtype, FLOAT)
    wide = cast(tensor, computing_dtype(tensor.dtype))
    sizes = tensor.shape[:-1].concatenate([channels])
    return cast(apply(operation, [wide], wide.dtype, sizes, **attrs), tensor.dtype)
