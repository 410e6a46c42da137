"""Convolutions of sequences and of videos, made from that of images."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.image.arguments import with_rank
from feedline._ops.image.patches import conv2d, extract_patches
from feedline._ops.joining import unstack
from feedline._ops.rearranging import transpose
from feedline._ops.shapes import reshape, shape
from feedline._values.tensor import Tensor


def conv1d(
    input: Any,
    filters: Any,
    stride: Any,
    padding: Any,
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Slides filters along a batch of sequences, and sums the products over all channels.

    Args:
        input: Floats of shape [batch, width, channels].
        filters: Weights of shape [width, channels, channels of the result].
        stride: The step from one window to the next, as one or three integers.
        padding: "SAME" or "VALID".
        data_format: "NWC", or "NCW" if the channels come before the positions.
        dilations: The step between the items of a window, like `stride`.

    Raises:
        ValueError: If the shapes do not fit together.
    """
    static.require_choice("data_format", data_format or "NWC", ("NWC", "NCW"))
    static.require_choice("padding", padding, ("SAME", "VALID"))
    order = [0, 2, 1] if data_format == "NCW" else [0, 1, 2]
    sequences = transpose(with_rank(input, "input", "batch, width, channels"), order)
    weights = with_rank(filters, "filters", "width, channels, outputs", sequences.dtype)
    (step,), (gap,) = _steps(stride, order, "stride"), _steps(dilations, order, "dilations")
    result = conv2d(sequences[:, None], weights[None], [1, step], padding, dilations=[1, gap])
    return transpose(result[:, 0], order)


def conv3d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Slides filters over a batch of videos or volumes, and sums the products over all channels.

    Args:
        input: Floats of shape [batch, depth, height, width, channels].
        filters: Weights of shape [depth, height, width, channels, channels of the result].
        strides: The step from one window to the next, for each of the five axes.
        padding: "SAME" or "VALID".
        data_format: "NDHWC", or "NCDHW" if the channels come before the depth.
        dilations: The step between the items of a window, like `strides`.

    Raises:
        ValueError: If the shapes do not fit together.
    """
    static.require_choice("data_format", data_format or "NDHWC", ("NDHWC", "NCDHW"))
    static.require_choice("padding", padding, ("SAME", "VALID"))
    order = [0, 2, 3, 4, 1] if data_format == "NCDHW" else [0, 1, 2, 3, 4]
    volumes = transpose(with_rank(input, "input", "batch, depth, height, width, channels"), order)
    weights = with_rank(filters, "filters", "depth, height, width, in, out", volumes.dtype)
    step, *steps = _steps(strides, order, "strides")
    gap, *gaps = _steps(dilations, order, "dilations")
    batch, depth, height, width, channels = unstack(shape(volumes))
    _, rows, columns, _, outputs = unstack(shape(weights))
    if (taps := weights.shape[0]) is None:
        raise ShapeError("The depth of filters must be known when the function is traced.")

    # The frames of each window in depth become the channels of one image.
    frames = reshape(volumes, [batch, depth, height * width, channels])
    windows = extract_patches(frames, [1, taps, 1, 1], [1, step, 1, 1], [1, gap, 1, 1], padding)
    count = shape(windows)[1]
    images = reshape(windows, [batch * count, height, width, taps * channels])
    joined = reshape(transpose(weights, [1, 2, 0, 3, 4]), [rows, columns, taps * channels, outputs])
    result = conv2d(images, joined, steps, padding, dilations=gaps)
    result = reshape(result, [batch, count, *unstack(shape(result))[1:]])
    return transpose(result, np.argsort(order))


def _steps(value: Any, order: list[int], what: str) -> list[int]:
    """The steps along the axes between the batch and the channels."""
    steps = np.ravel(1 if value is None else value).tolist()
    if len(steps) == 1:
        return list(steps * (len(order) - 2))
    if len(steps) != len(order) or steps[0] != 1 or steps[order[-1]] != 1:
        raise ShapeError(f"{what} needs a step for each axis, with 1 for the batch and channels.")
    return [steps[axis] for axis in order[1:-1]]
