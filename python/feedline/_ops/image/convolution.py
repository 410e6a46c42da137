"""Filtering each channel on its own, as blurring and sharpening do."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import FLOAT, require
from feedline._ops.casts import cast
from feedline._ops.image.arguments import with_rank
from feedline._ops.image.conversion import computing_dtype
from feedline._ops.rearranging import transpose
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

_LARGEST = 2**31 - 1


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Slides filters over each channel of a batch of float images.

    Args:
        input: [batch, height, width, channels], or channels first with `data_format="NCHW"`.
        filter: [height, width, channels, multiplier]. Each channel gives `multiplier` results.
        strides: One for each axis of `input`, with 1 for the batch and the channels.
        padding: "VALID" for none, "SAME" for one result per stride, or a pair for each axis.
        data_format: "NHWC", the default, or "NCHW".
        dilations: How far apart the filter's rows and its columns are applied.

    Raises:
        TypeError: If the images are not floats.
        ValueError: If a shape or a setting is not valid, or the filter does not fit into the
            images.
    """
    images = with_rank(input, "input", "batch, ..., ..., ...")
    require("depthwise_conv2d", images.dtype, FLOAT)
    weights = with_rank(filter, "filter", "height, width, channels, multiplier", images.dtype)
    if data_format not in (None, "NHWC", "NCHW"):
        raise ShapeError(f"data_format must be 'NHWC' or 'NCHW', not {data_format!r}.")
    order = [0, 2, 3, 1] if data_format == "NCHW" else [0, 1, 2, 3]
    steps = whole_numbers(of_sides(strides, order, 1, "strides"), 2, 1, "strides")
    gaps = whole_numbers([1, 1] if dilations is None else dilations, 2, 1, "dilations")
    margins = explicit_margins(padding, order)
    if data_format == "NCHW":
        images = transpose(images, order)
    wide = computing_dtype(images.dtype)
    filtered = filter_channels(cast(images, wide), cast(weights, wide), steps, gaps, margins)
    result: Tensor = cast(filtered, images.dtype)
    return transpose(result, [0, 3, 1, 2]) if data_format == "NCHW" else result


def filter_channels(
    images: Tensor, weights: Tensor, steps: list[int], gaps: list[int], margins: list[int] | None
) -> Tensor:
    """`depthwise_conv2d` with checked settings, for float32 or float64 with channels last."""
    sides = [
        _side(images.shape[1 + axis], weights.shape[axis], steps[axis], gaps[axis], margins, axis)
        for axis in (0, 1)
    ]
    channels, multiplier = weights.shape[2] or images.shape[3], weights.shape[3]
    depth = None if channels is None or multiplier is None else channels * multiplier
    return apply(
        "depthwise_conv2d",
        [images, weights],
        images.dtype,
        [images.shape[0], *sides, depth],
        strides=steps,
        dilations=gaps,
        padding=margins,
    )


def of_sides(settings: Any, order: list[int], neutral: Any, what: str) -> list[Any]:
    """Of a setting for each of the four axes, those of the height and the width."""
    if len(settings) != 4 or any(settings[order[axis]] != neutral for axis in (0, 3)):
        raise ShapeError(
            f"{what} needs four entries, with {neutral} for the batch and the channels, "
            f"unlike {settings}."
        )
    return [settings[order[1]], settings[order[2]]]


def whole_numbers(values: Any, count: int, least: int, what: str) -> list[int]:
    numbers = [operator.index(value) for value in values]
    if len(numbers) != count or not all(least <= number <= _LARGEST for number in numbers):
        raise ShapeError(f"{what} needs {count} integers of at least {least}, unlike {numbers}.")
    return numbers


def explicit_margins(padding: Any, order: list[int]) -> list[int] | None:
    """The padding above, below, left and right, or None if it depends on the image."""
    if not isinstance(padding, str):
        rows, columns = of_sides([list(pair) for pair in padding], order, [0, 0], "padding")
        return whole_numbers([*rows, *columns], 4, 0, "padding")
    if padding not in ("SAME", "VALID"):
        raise ShapeError(f"padding must be 'SAME', 'VALID' or four pairs, not {padding!r}.")
    return None if padding == "SAME" else [0] * 4


def _side(
    size: int | None, taps: int | None, step: int, gap: int, margins: list[int] | None, axis: int
) -> int | None:
    if size is not None and margins is None:
        return -(-size // step)
    if size is None or taps is None or margins is None:
        return None
    reach = (taps - 1) * gap + 1
    room = size + sum(margins[2 * axis : 2 * axis + 2]) - reach + step
    if room < 0:
        raise ShapeError(f"A filter that spans {reach} pixels does not fit into {size}.")
    return room // step
