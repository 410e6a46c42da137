"""Random crops of a chosen area and aspect ratio that keep enough of an object."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.casts import cast
from feedline._ops.image.arguments import scalar, with_rank
from feedline._ops.random import seed_arguments
from feedline._program.program import Operation
from feedline._values.dispatch import apply_all
from feedline._values.tensor import Tensor

_FLOAT32 = np.finfo(np.float32)


class DistortedBox(NamedTuple):
    """The `begin` and `size` that `slice` takes, and the same crop as boxes of shape [1, 1, 4]."""

    begin: Tensor
    size: Tensor
    bboxes: Tensor


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = 0,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> DistortedBox:
    """Chooses a random crop that holds enough of an object.

    It returns the `begin` and `size` that `slice` takes, and the crop as a box.

    Args:
        image_size: [height, width, channels].
        bounding_boxes: Objects, in the shape [batch, boxes, 4]. Each is [top, left, bottom, right],
            between 0 and 1.
        seed: An integer that makes the draw repeatable. 0 means none.
        min_object_covered: The share of one box that the crop must hold.
        aspect_ratio_range: The limits of the crop's width over its height. By default, 0.75 and
            1.33.
        area_range: The limits of the crop's share of the image. By default, 0.05 and 1.
        max_attempts: After so many failures, the crop is the whole image. By default it is 100.
        use_image_if_no_bounding_boxes: Takes the whole image as the box if there is none.
            `min_object_covered` then also limits the area from below.

    Raises:
        ValueError: If a shape, a range or `max_attempts` is not valid.
        errors.InvalidArgumentError: If there are no boxes, and the image may not stand in for them.
    """
    attrs = _settings(aspect_ratio_range, area_range, max_attempts, use_image_if_no_bounding_boxes)
    seed_attrs, steps = seed_arguments(seed or None)
    operation = Operation("distorted_box", attrs | seed_attrs)
    return _sample(operation, image_size, bounding_boxes, min_object_covered, *steps)


def stateless_sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: Any,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> DistortedBox:
    """`sample_distorted_bounding_box`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image_size: [height, width, channels].
        bounding_boxes: Objects, in the shape [batch, boxes, 4]. Each is [top, left, bottom, right],
            between 0 and 1.
        seed: Two integers.
        min_object_covered: The share of one box that the crop must hold.
        aspect_ratio_range: The limits of the crop's width over its height. By default, 0.75 and
            1.33.
        area_range: The limits of the crop's share of the image. By default, 0.05 and 1.
        max_attempts: After so many failures, the crop is the whole image. By default it is 100.
        use_image_if_no_bounding_boxes: Takes the whole image as the box if there is none.
            `min_object_covered` then also limits the area from below.

    Raises:
        ValueError: If a shape, a range or `max_attempts` is not valid.
        errors.InvalidArgumentError: If there are no boxes, and the image may not stand in for them.
    """
    attrs = _settings(aspect_ratio_range, area_range, max_attempts, use_image_if_no_bounding_boxes)
    operation = Operation("stateless_distorted_box", attrs)
    pair = with_rank(static.integers(seed, "seed"), "seed", "2")
    return _sample(operation, image_size, bounding_boxes, min_object_covered, pair)


def _settings(aspects: Any, areas: Any, attempts: Any, image_is_object: Any) -> dict[str, Any]:
    attempts = 100 if attempts is None else operator.index(attempts)
    if attempts < 1:
        raise ShapeError(f"max_attempts must be positive, not {attempts}.")
    aspects = (0.75, 1.33) if aspects is None else aspects
    return {
        "aspect_range": _positive_pair(aspects, "aspect_ratio_range", float(_FLOAT32.max)),
        "area_range": _positive_pair((0.05, 1) if areas is None else areas, "area_range", 1),
        "attempts": attempts,
        "image_is_object": bool(image_is_object),
    }


def _positive_pair(values: Any, what: str, most: float) -> list[float]:
    pair = [float(value) for value in values]
    if len(pair) != 2 or not all(float(_FLOAT32.tiny) <= value <= most for value in pair):
        raise ShapeError(f"{what} must be two numbers above 0 and at most {most:g}, not {pair}.")
    return pair


def _sample(
    operation: Operation, image_size: Any, boxes: Any, coverage: Any, *seed: Tensor
) -> DistortedBox:
    sizes = with_rank(static.integers(image_size, "image_size"), "image_size", "3")
    boxes = with_rank(boxes, "bounding_boxes", "batch, boxes, 4", dtypes.float32)
    inputs = [sizes, boxes, scalar(coverage, "min_object_covered"), *seed]
    vector = (dtypes.int64, [3])
    begin, size, box = apply_all(operation, inputs, [vector, vector, (dtypes.float32, [1, 1, 4])])
    return DistortedBox(cast(begin, sizes.dtype), cast(size, sizes.dtype), box)
