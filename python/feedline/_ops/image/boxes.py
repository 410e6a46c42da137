"""Cutting out and drawing boxes.

A box is [top, left, bottom, right], where 0 is an image's first pixel and 1 its last.
"""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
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
    """Cuts each box from the image that `box_indices` names in a batch, and resizes it.

    The result is float32, of shape [boxes, *crop_size, channels]. A box is [top, left, bottom,
    right], where 0 is the first pixel and 1 the last. One whose ends are swapped is flipped, and
    points beyond the image are `extrapolation_value`. `method` is "bilinear" or "nearest".
    """
    images = with_rank(image, "image", BATCH)
    require("crop_and_resize", images.dtype, REAL)
    if method not in ("bilinear", "nearest"):
        raise ShapeError(f"method must be 'bilinear' or 'nearest', not {method!r}.")
    boxes, indices = convert(boxes, dtypes.float32), static.integers(box_indices, "box_indices", 1)
    size = with_rank(static.integers(crop_size, "crop_size"), "crop_size", "2")
    counts = [each.shape[0] for each in (boxes, indices) if each.shape.rank]
    count = next((known for known in counts if known is not None), None)
    return apply(
        "crop_and_resize",
        [
            images if images.dtype is dtypes.uint8 else cast(images, "float32"),
            boxes,
            indices,
            size,
        ],
        dtypes.float32,
        [count, *static.known_shape(size).with_rank(2), images.shape[-1]],
        nearest=method == "nearest",
        outside=float(extrapolation_value),
    )


def draw_bounding_boxes(images: Any, boxes: Any, colors: Any, name: str | None = None) -> Tensor:
    """A batch of float images, with the outline of each of their boxes, one pixel wide.

    `boxes` has the shape [batch, boxes, 4]. A box is [top, left, bottom, right], where 0 is the
    first pixel and 1 the last. The rows of `colors` are used in turn; None gives ten bright ones,
    or white on a grey image.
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
    result: Tensor = cast(drawn, images.dtype)
    return result
