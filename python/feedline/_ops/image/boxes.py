"""Cutting out and drawing boxes.

A box is [top, left, bottom, right], where 0 is an image's first pixel and 1 its last.
"""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._ops import static
from feedline._ops.broadcasting import FLOAT, REAL, require
from feedline._ops.casts import cast
from feedline._ops.image.arguments import BATCH, with_rank
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

# Yellow, blue, red, lime, purple, olive, maroon, navy, cyan and magenta.
_PALETTE = [
    [1, 1, 0, 1],
    [0, 0, 1, 1],
    [1, 0, 0, 1],
    [0, 1, 0, 1],
    [0.5, 0, 0.5, 1],
    [0.5, 0.5, 0, 1],
    [0.5, 0, 0, 1],
    [0, 0, 0.5, 1],
    [0, 1, 1, 1],
    [1, 0, 1, 1],
]


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_indices: Any,
    crop_size: Any,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """Cuts boxes from a batch of images, and resizes them to one size.

    The result is float32, of shape [boxes, *crop_size, channels].

    Args:
        image: A batch of shape [batch, height, width, channels].
        boxes: Rows of [top, left, bottom, right], where 0 is the first pixel and 1 the last. A box
            whose ends are swapped is flipped.
        box_indices: For each box, the image that it is cut from.
        crop_size: The height and width of the results.
        method: "bilinear" or "nearest".
        extrapolation_value: The value of points beyond the image.

    Raises:
        ValueError: If a shape is wrong, or `method` is another.
    """
    images = with_rank(image, "image", BATCH)
    require("crop_and_resize", images.dtype, REAL)
    static.require_choice("method", method, ("bilinear", "nearest"))
    boxes, indices = convert(boxes, dtypes.float32), static.integers(box_indices, "box_indices", 1)
    size = with_rank(static.integers(crop_size, "crop_size"), "crop_size", "2")
    counts = [each.shape[0] for each in (boxes, indices) if each.shape.rank]
    count = next((known for known in counts if known is not None), None)
    pixels = images if images.dtype is dtypes.uint8 else cast(images, dtypes.float32)
    return apply(
        "crop_and_resize",
        [pixels, boxes, indices, size],
        dtypes.float32,
        [count, *static.known_shape(size).with_rank(2), images.shape[-1]],
        nearest=method == "nearest",
        outside=float(extrapolation_value),
    )


def draw_bounding_boxes(images: Any, boxes: Any, colors: Any, name: str | None = None) -> Tensor:
    """Draws the outlines of boxes, one pixel wide.

    Args:
        images: Floats of shape [batch, height, width, channels].
        boxes: Floats of shape [batch, boxes, 4]. A box is [top, left, bottom, right], where 0 is
            the first pixel and 1 the last.
        colors: Rows of colours, which are used in turn. None gives ten bright ones, or white on a
            grey image.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If a shape is wrong.
    """
    images = with_rank(images, "images", BATCH)
    require("draw_bounding_boxes", images.dtype, FLOAT)
    inputs = [
        cast(images, dtypes.float32),
        with_rank(boxes, "boxes", "batch, boxes, 4", dtypes.float32),
        convert([] if colors is None else colors, dtypes.float32),
        convert(_PALETTE, dtypes.float32),
    ]
    drawn = apply("draw_boxes", inputs, dtypes.float32, images.shape.with_rank(4))
    return cast(drawn, images.dtype)
