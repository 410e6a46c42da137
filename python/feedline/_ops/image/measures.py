"""Edges and differences in images."""

from __future__ import annotations

import math
from typing import Any

from feedline._base import dtypes
from feedline._ops import elementwise, static
from feedline._ops.broadcasting import FLOAT, require
from feedline._ops.casts import cast
from feedline._ops.float_functions import log
from feedline._ops.image.arguments import BATCH, image_or_batch, with_rank
from feedline._ops.image.conversion import convert_image_dtype
from feedline._ops.joining import stack
from feedline._ops.rearranging import pad
from feedline._ops.reductions import reduce_mean, reduce_sum
from feedline._values.convert import convert, convert_alike
from feedline._values.tensor import Tensor

_IMAGE_AXES = [-3, -2, -1]


def sobel_edges(image: Any) -> Tensor:
    """Sobel's slopes downwards and to the right, in a new last axis. The borders are mirrored.

    Args:
        image: Floats of shape [batch, height, width, channels].
    """
    images = with_rank(image, "image", BATCH)
    require("sobel_edges", images.dtype, FLOAT)
    mirrored = pad(images, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    above, level, below = mirrored[:, :-2], mirrored[:, 1:-1], mirrored[:, 2:]
    rise, smooth = below - above, above + 2 * level + below
    down = rise[:, :, :-2] + 2 * rise[:, :, 1:-1] + rise[:, :, 2:]
    return stack([down, smooth[:, :, 2:] - smooth[:, :, :-2]], -1)


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """How much higher the pixel below each one is, and the one to its right. At the end it is 0.

    Args:
        image: Numbers of shape [batch, height, width, channels].
    """
    down, across = _differences(with_rank(image, "image", BATCH))
    return pad(down, [[0, 0], [0, 1], [0, 0], [0, 0]]), pad(
        across, [[0, 0], [0, 0], [0, 1], [0, 0]]
    )


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels.

    Args:
        images: One image or a batch of them.
    """
    down, across = (
        reduce_sum(elementwise.abs(x), _IMAGE_AXES) for x in _differences(image_or_batch(images))
    )
    return convert(down + across)


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels.

    Args:
        a: Images, in the last three axes.
        b: Images of the same size and dtype.
        max_val: The value of white, such as 255 or 1.0.
    """
    a, b = convert_alike(a, b)
    static.merged([a.shape[-3:], b.shape[-3:]], "psnr needs images of one size")
    white, a, b = (convert_image_dtype(x, dtypes.float32) for x in (cast(max_val, a.dtype), a, b))
    noise = reduce_mean(elementwise.squared_difference(a, b), _IMAGE_AXES)
    return convert((2 * log(white) - log(noise)) * (10 / math.log(10)))


def _differences(images: Tensor) -> tuple[Tensor, Tensor]:
    return images[..., 1:, :, :] - images[..., :-1, :, :], images[..., 1:, :] - images[..., :-1, :]
