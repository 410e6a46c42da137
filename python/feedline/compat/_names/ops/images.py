"""Resizing by TensorFlow 1's rules for corners, and its two seeds for a crop."""

from __future__ import annotations

from functools import partial
from typing import Any

import feedline as fl
from feedline._base.failures import ShapeError
from feedline._ops.image.arguments import BATCH, with_rank
from feedline._ops.image.distorted_box import DistortedBox
from feedline._ops.image.resizing import Corners, fitted_and_padded, resize_with_corners
from feedline._program import context
from feedline._program.draws import derive
from feedline._values.convert import convert, static_sizes
from feedline._values.tensor import Tensor

_METHODS = ("bilinear", "nearest", "bicubic", "area")


class ResizeMethod:
    """The numbers of the methods that `resize_images` has."""

    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


def resize_images(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resizes an image or a batch, so that the centres of the top left pixels stay together.

    With `align_corners`, those of all four corners do. The result is float32, but the nearest
    neighbour keeps the dtype, and so does an image that is known to have the size already.
    """
    images, corners = convert(images), _corners(align_corners)
    resized = resize_with_corners(images, size, _name_of(method), corners, preserve_aspect_ratio)
    sides = _declared_shape(images)[-3:-1]
    has_size = sides.is_fully_defined() and sides == static_sizes(size)
    return images if has_size and not preserve_aspect_ratio else resized


def _declared_shape(images: Tensor) -> fl.TensorShape:
    """Where a function runs in Python, one element's size must not decide the dtype."""
    if context.in_function() and not context.is_tracing():
        return fl.TensorShape(getattr(images.shape, "declared", None))
    return images.shape


def resize_image_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:
    """The image, resized as by `resize_images` until it just fits, and centred on zeros."""
    resizer = partial(resize_with_corners, method=_name_of(method), corners=_corners(align_corners))
    return fitted_and_padded(image, target_height, target_width, resizer)


def _batch_resizer(method: str) -> Any:
    def resize(
        images: Any,
        size: Any,
        align_corners: bool = False,
        name: str | None = None,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        corners = _corners(align_corners, half_pixel_centers)
        return resize_with_corners(with_rank(images, "images", BATCH), size, method, corners)

    resize.__doc__ = (
        f'`resize_images` of a batch by the method "{method}". '
        "`half_pixel_centers` aligns the outer edges."
    )
    return resize


resize_bicubic = _batch_resizer("bicubic")
resize_bilinear = _batch_resizer("bilinear")
resize_nearest_neighbor = _batch_resizer("nearest")


def resize_area(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None
) -> Tensor:
    """`resize_images` of a batch, where a pixel is the mean of the area that it covers."""
    batch = with_rank(images, "images", BATCH)
    return resize_with_corners(batch, size, "area", _corners(align_corners))


def _name_of(method: Any) -> str:
    name = dict(enumerate(_METHODS)).get(method, method)
    if name not in _METHODS:
        raise ShapeError(f"method must be one of image.ResizeMethod, not {method!r}.")
    return str(name)


def _corners(align_corners: bool, half_pixel_centers: bool = False) -> Corners:
    if align_corners and half_pixel_centers:
        raise ShapeError("Give align_corners or half_pixel_centers, but not both.")
    return "aligned" if align_corners else "half_pixel" if half_pixel_centers else "top_left"


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> DistortedBox:
    """`feedline.image.sample_distorted_bounding_box`, which is repeatable with either seed."""
    return fl.image.sample_distorted_bounding_box(
        image_size,
        bounding_boxes,
        derive(seed or 0, seed2) if seed2 else seed,
        min_object_covered,
        aspect_ratio_range,
        area_range,
        max_attempts,
        use_image_if_no_bounding_boxes,
    )
