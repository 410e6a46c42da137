"""Resizing that keeps an image's proportions, and pads the rest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._ops import static
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.image.arguments import image_or_batch, sides
from feedline._ops.image.crops import pad_to_bounding_box
from feedline._ops.image.resizing import ResizeMethod, resize
from feedline._values.tensor import Tensor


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
