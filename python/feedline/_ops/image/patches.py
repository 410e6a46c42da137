"""Windows that slide over a batch of images: patches, convolutions and pooling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from feedline._ops import static
from feedline._ops.broadcasting import FLOAT, REAL, require
from feedline._ops.casts import cast
from feedline._ops.contraction import tensordot
from feedline._ops.creation import ones
from feedline._ops.elementwise import maximum
from feedline._ops.image.arguments import with_rank
from feedline._ops.image.conversion import computing_dtype
from feedline._ops.image.convolution import (
    explicit_margins,
    filter_channels,
    of_sides,
    whole_numbers,
)
from feedline._ops.joining import unstack
from feedline._ops.rearranging import pad, transpose
from feedline._ops.reductions import reduce_max, reduce_sum
from feedline._ops.segments import empty_total
from feedline._ops.shapes import reshape, shape
from feedline._ops.signal.frames import frame
from feedline._values.tensor import Tensor

_CHANNELS_LAST = [0, 1, 2, 3]
# Up to here, adding up each channel's share is faster than a product of patches and filters.
_FEW_OUTPUTS = 4


def extract_patches(
    images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """Each window's pixels in one vector, in the shape [batch, rows, columns, items].

    Args:
        images: A tensor of shape [batch, height, width, channels].
        sizes: [1, height, width, 1] for a window.
        strides: [1, down, across, 1] for the step from one window to the next.
        rates: [1, down, across, 1] for the step between the pixels of a window.
        padding: "VALID" gives only whole windows, and "SAME" pads the images with zeros.

    Example:
        >>> image = tf.reshape(tf.range(8), [1, 2, 4, 1])
        >>> size = [1, 2, 2, 1]
        >>> tf.image.extract_patches(image, size, size, [1] * 4, "VALID").numpy().tolist()
        [[[[0, 1, 4, 5], [2, 3, 6, 7]]]]
    """
    batch, order = _channels_last(images, None)
    taps, steps = _pair(sizes, order, "sizes"), _pair(strides, order, "strides")
    patches = _patches(
        batch, taps, steps, _pair(rates, order, "rates"), explicit_margins(padding, order)
    )
    count, rows, columns, height, width, channels = unstack(shape(patches))
    return reshape(patches, [count, rows, columns, height * width * channels])


def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Slides filters over a batch of images, and sums the products over all channels.

    Args:
        input: Floats of shape [batch, height, width, channels].
        filters: Weights of shape [height, width, channels, channels of the result].
        strides: The step from one window to the next, as one, two or four integers.
        padding: "SAME", "VALID", or how many zeros to add before and after each of the four axes.
        data_format: "NHWC", or "NCHW" if the channels come before the rows.
        dilations: The step between the pixels of a window, like `strides`.

    Raises:
        ValueError: If the shapes do not fit together.
    """
    images, order = _channels_last(input, data_format)
    require("conv2d", images.dtype, FLOAT)
    weights = with_rank(filters, "filters", "height, width, channels, outputs", images.dtype)
    steps = _pair(strides, order, "strides")
    gaps = _pair(1 if dilations is None else dilations, order, "dilations")
    margins = explicit_margins(padding, order)
    channels, outputs = weights.shape[2], weights.shape[3]
    if channels and outputs and outputs <= _FEW_OUTPUTS and images.shape[3] == channels:
        wide = computing_dtype(images.dtype)
        shares = filter_channels(cast(images, wide), cast(weights, wide), steps, gaps, margins)
        apart = reshape(shares, [*unstack(shape(shares))[:3], channels, outputs])
        return _restored(cast(reduce_sum(apart, 3), images.dtype), order)
    patches = _patches(images, unstack(shape(weights))[:2], steps, gaps, margins)
    return _restored(tensordot(patches, weights, 3), order)


def max_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The highest value in each window, for each channel.

    Args:
        input: Real numbers of shape [batch, height, width, channels].
        ksize: The size of a window, as one, two or four integers.
        strides: The step from one window to the next, likewise.
        padding: "SAME", "VALID", or a pair for each of the four axes. Padding never counts.
        data_format: "NHWC", or "NCHW" if the channels come before the rows.
    """
    images, order = _channels_last(input, data_format)
    require("max_pool2d", images.dtype, REAL)
    lowest = empty_total("max", images.dtype, finite=True)
    return _restored(_pooled(reduce_max, images, ksize, strides, padding, order, lowest), order)


def avg_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The mean of each window, for each channel.

    Args:
        input: Floats of shape [batch, height, width, channels].
        ksize: The size of a window, as one, two or four integers.
        strides: The step from one window to the next, likewise.
        padding: "SAME" or "VALID". Padding never counts.
        data_format: "NHWC", or "NCHW" if the channels come before the rows.
    """
    images, order = _channels_last(input, data_format)
    require("avg_pool2d", images.dtype, FLOAT)
    pixels = ones([1, shape(images)[1], shape(images)[2], 1], images.dtype)
    sums, counts = (
        _pooled(reduce_sum, x, ksize, strides, padding, order) for x in (images, pixels)
    )
    return _restored(sums / counts, order)


def max_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`max_pool2d`. Only two spatial axes are supported.

    Args:
        input: A batch of images.
        ksize: The size of a window.
        strides: The step from one window to the next.
        padding: "SAME" or "VALID".
        data_format: "NHWC", which is the default, or "NCHW".
    """
    return max_pool2d(input, ksize, strides, padding, data_format)


def avg_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`avg_pool2d`. Only two spatial axes are supported.

    Args:
        input: A batch of images.
        ksize: The size of a window.
        strides: The step from one window to the next.
        padding: "SAME" or "VALID".
        data_format: "NHWC", which is the default, or "NCHW".
    """
    return avg_pool2d(input, ksize, strides, padding, data_format)


def space_to_depth(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Turns each square of pixels into one pixel with more channels.

    Args:
        input: A tensor of shape [batch, height, width, channels].
        block_size: The side of a square, which must divide the height and the width.
        data_format: "NHWC", or "NCHW" if the channels come before the rows.
    """
    images, order = _channels_last(input, data_format)
    (side,) = whole_numbers([block_size], 1, 2, "block_size")
    count, height, width, channels = unstack(shape(images))
    lines = reshape(images, [count, height // side, side, width // side, side * channels])
    sizes = [count, height // side, width // side, side * side * channels]
    return _restored(reshape(transpose(lines, [0, 1, 3, 2, 4]), sizes), order)


def depth_to_space(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Undoes `space_to_depth`.

    Args:
        input: A tensor of shape [batch, height, width, channels].
        block_size: The side of the square that a pixel's channels are spread over.
        data_format: "NHWC", or "NCHW" if the channels come before the rows.
    """
    images, order = _channels_last(input, data_format)
    (side,) = whole_numbers([block_size], 1, 2, "block_size")
    count, height, width, channels = unstack(shape(images))
    lines = reshape(images, [count, height, width, side, channels // side])
    sizes = [count, height * side, width * side, channels // (side * side)]
    return _restored(reshape(transpose(lines, [0, 1, 3, 2, 4]), sizes), order)


def _channels_last(input: Any, data_format: str | None) -> tuple[Tensor, list[int]]:
    """The images as NHWC, and where those four axes were."""
    static.require_choice("data_format", data_format, (None, "NHWC", "NCHW"))
    images = with_rank(input, "The images", "batch, ..., ..., ...")
    if data_format != "NCHW":
        return images, _CHANNELS_LAST
    return transpose(images, [0, 2, 3, 1]), [0, 2, 3, 1]


def _restored(images: Tensor, order: list[int]) -> Tensor:
    return images if order == _CHANNELS_LAST else transpose(images, [0, 3, 1, 2])


def _pair(setting: Any, order: list[int], what: str) -> list[int]:
    """A setting for the rows and the columns, from one, two or four integers."""
    numbers = np.ravel(setting).tolist()
    if len(numbers) > 2:
        numbers = of_sides(numbers, order, 1, what)
    return whole_numbers(numbers * 2 if len(numbers) == 1 else numbers, 2, 1, what)


def _windows(
    images: Tensor, axis: int, reach: Any, step: int, margins: list[int] | None, filler: Any = 0
) -> Tensor:
    """Replaces the axis of the rows or the columns by those of the windows and of their pixels."""
    amounts: list[Any] = [[0, 0]] * static.known_rank(images)
    if margins is None:
        size = shape(images)[axis]
        lacking = maximum((size - 1) // step * step + reach - size, 0)
        amounts[axis] = [lacking // 2, lacking - lacking // 2]
    else:
        amounts[axis] = margins[2 * axis - 2 : 2 * axis]
    if margins is None or any(amounts[axis]):
        images = pad(images, amounts, constant_values=filler)
    return frame(images, reach, step, axis=axis)


def _patches(
    images: Tensor,
    taps: Sequence[Any],
    steps: list[int],
    gaps: list[int],
    margins: list[int] | None,
) -> Tensor:
    """The windows, in the shape [batch, rows, columns, height, width, channels]."""
    for axis in (2, 1):
        gap = gaps[axis - 1]
        images = _windows(images, axis, (taps[axis - 1] - 1) * gap + 1, steps[axis - 1], margins)
        if gap > 1:
            images = images[(*[slice(None)] * (axis + 1), slice(None, None, gap))]
    return transpose(images, [0, 1, 3, 2, 4, 5])


def _pooled(
    reduce: Callable[..., Tensor],
    images: Tensor,
    ksize: Any,
    strides: Any,
    padding: Any,
    order: list[int],
    filler: Any = 0,
) -> Tensor:
    sizes, steps = _pair(ksize, order, "ksize"), _pair(strides, order, "strides")
    margins = explicit_margins(padding, order)
    for axis, size, step in zip((1, 2), sizes, steps, strict=True):
        images = reduce(_windows(images, axis, size, step, margins, filler), axis + 1)
    return images
