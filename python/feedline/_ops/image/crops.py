"""Cropping and padding. Each crop is a `slice`, which the planner can fuse with decoding."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum, minimum
from feedline._ops.image.arguments import image_or_batch, sides, with_sides
from feedline._ops.indexing import slice
from feedline._ops.random import uniform
from feedline._ops.shapes import shape
from feedline._ops.stateless_random import stateless_uniform
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.tensor import Eager, Symbolic, Tensor

_BOX = ("offset_height", "offset_width", "target_height", "target_width")


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Cuts a rectangle from an image.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        offset_height: The row of the top left corner.
        offset_width: The column of the top left corner.
        target_height: The height of the result.
        target_width: The width of the result.

    Raises:
        ValueError: If the rectangle is known not to fit into the image.
        errors.InvalidArgumentError: If it turns out not to fit into an element's image.

    Example:
        >>> tf.image.crop_to_bounding_box(tf.zeros([8, 8, 3]), 1, 2, 4, 5).shape.as_list()
        [4, 5, 3]
    """
    image = image_or_batch(image)
    box, (top, left, height, width) = _box(offset_height, offset_width, target_height, target_width)
    _check_fit(top, height, image.shape[-3], "rows")
    _check_fit(left, width, image.shape[-2], "columns")
    vector = (dtypes.int32, [image.shape.rank])
    begin, size = apply_all(Operation("crop_window"), [shape(image), *box], [vector, vector])
    cropped = slice(image, begin, size)
    if isinstance(cropped, Symbolic):
        cropped.set_shape(with_sides(image, height, width))
    return cropped


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Places an image on a larger one of zeros.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        offset_height: The row of the top left corner.
        offset_width: The column of the top left corner.
        target_height: The height of the result.
        target_width: The width of the result.

    Raises:
        ValueError: If the image is known not to fit.
        errors.InvalidArgumentError: If an element's image turns out not to fit.
    """
    image = image_or_batch(image)
    box, (top, left, height, width) = _box(offset_height, offset_width, target_height, target_width)
    _check_fit(top, image.shape[-3], height, "rows")
    _check_fit(left, image.shape[-2], width, "columns")
    return apply("pad_image", [image, *box], image.dtype, with_sides(image, height, width))


def central_crop(image: Any, central_fraction: Any) -> Tensor:
    """The middle of an image.

    Equally many whole pixels go on both sides, so the result may be a little larger than that.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        central_fraction: The share of the height and of the width to keep.

    Raises:
        ValueError: If `central_fraction` is not above 0 and at most 1.

    Example:
        >>> tf.image.central_crop(tf.zeros([8, 8, 3]), 0.5).shape.as_list()
        [4, 4, 3]
    """
    whole = image_or_batch(image)
    given = convert(central_fraction, hint=dtypes.float64)
    if isinstance(given, Eager) and not 0 < float(given) <= 1:
        raise ShapeError(f"central_fraction must be above 0 and at most 1, not {float(given)}.")
    if isinstance(given, Eager) and float(given) == 1:
        return whole

    def margin(side: Tensor) -> Any:
        # TensorFlow works in the fraction's own dtype if it knows the size while tracing.
        # Otherwise it works in float64, after rounding a Python fraction to float32.
        if isinstance(side, Eager) and isinstance(given, Eager):
            size = given.dtype._numpy.type(float(side))
            return convert(int((size - size * given.numpy().ravel()[0]) / 2))
        fraction = cast(convert(central_fraction), dtypes.float64)
        length = cast(side, dtypes.float64)
        return cast((length - length * fraction) / 2, dtypes.int32)

    height, width = sides(whole)
    top, left = margin(height), margin(width)
    return crop_to_bounding_box(whole, top, left, height - 2 * top, width - 2 * left)


def resize_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """The image, cropped or padded with zeros on both sides until it has the target size.

    Nothing is scaled. An odd pixel is cut from, or added to, the bottom or the right.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        target_height: The height of the result.
        target_width: The width of the result.

    Raises:
        ValueError: If a target size is not positive.
    """
    image = image_or_batch(image)
    (_, _, rows, columns), _ = _box(0, 0, target_height, target_width)
    rows, columns = cast(rows, dtypes.int32), cast(columns, dtypes.int32)
    height, width = sides(image)
    kept_rows, kept_columns = minimum(height, rows), minimum(width, columns)
    top, left = (maximum(extra, 0) // 2 for extra in (height - rows, width - columns))
    cropped = crop_to_bounding_box(image, top, left, kept_rows, kept_columns)
    top, left = (rows - kept_rows) // 2, (columns - kept_columns) // 2
    return pad_to_bounding_box(cropped, top, left, rows, columns)


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """A part of any tensor that has the shape `size`. Every position is equally likely.

    Args:
        value: A dense tensor, such as an image.
        size: The shape of the part, with a size for every axis.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        errors.InvalidArgumentError: If the part is larger than the tensor.

    Example:
        >>> tf.image.random_crop(tf.zeros([8, 8, 3]), [4, 4, 3]).shape.as_list()
        [4, 4, 3]
    """
    return _crop_anywhere(value, size, lambda **bounds: uniform(seed=seed, **bounds))


def stateless_random_crop(value: Any, size: Any, seed: Any, name: str | None = None) -> Tensor:
    """`random_crop`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        value: A dense tensor, such as an image.
        size: The shape of the part, with a size for every axis.
        seed: Two integers.

    Raises:
        errors.InvalidArgumentError: If the part is larger than the tensor.
    """
    return _crop_anywhere(value, size, lambda **bounds: stateless_uniform(seed=seed, **bounds))


def _crop_anywhere(value: Any, size: Any, draw: Callable[..., Tensor]) -> Tensor:
    tensor, size = convert(value), static.integers(size, "size", 1)
    wanted, sizes = static.known_shape(size), shape(tensor)
    draws = draw(shape=shape(sizes), minval=0, maxval=np.iinfo(np.int32).max, dtype=dtypes.int32)
    begin = apply("random_crop_begin", [sizes, size, draws], dtypes.int32, [wanted.rank])
    return slice(tensor, begin, size)


def _box(*values: Any) -> tuple[list[Tensor], list[int | None]]:
    """The four numbers that place a box: as tensors, and as far as they are known."""
    box = [static.integers(value, what, 0) for value, what in zip(values, _BOX, strict=True)]
    known = [static.known_integer(tensor) for tensor in box]
    for what, number, least in zip(_BOX, known, (0, 0, 1, 1), strict=True):
        if number is not None and number < least:
            raise ShapeError(f"{what} must be at least {least}, not {number}.")
    return box, known


def _check_fit(offset: int | None, inner: int | None, outer: int | None, unit: str) -> None:
    if inner is not None and outer is not None and (offset or 0) + inner > outer:
        place = f" at offset {offset}" if offset else ""
        raise ShapeError(f"{inner} {unit}{place} do not fit into {outer}.")
