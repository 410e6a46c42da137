"""Crops that may reach beyond their images."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._ops import random, sequences, static
from feedline._ops.casts import cast
from feedline._ops.elementwise import clip_by_value
from feedline._ops.gathering import gather
from feedline._ops.image.arguments import BATCH, with_rank
from feedline._ops.joining import unstack
from feedline._ops.logic import where
from feedline._ops.reductions import reduce_max, reduce_mean, reduce_min
from feedline._ops.shapes import shape
from feedline._ops.statistics import reduce_std
from feedline._values.tensor import Tensor


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    noise: str = "uniform",
    name: str | None = None,
) -> Tensor:
    """A window from each image of a batch. What lies outside the image is filled with noise.

    Args:
        input: float32 values of shape [batch, height, width, channels].
        size: The height and the width of the windows.
        offsets: The y and x of each window's top left corner, in the shape [batch, 2].
        centered: Counts the offsets from the middle of the image.
        normalized: Counts them in whole images. With `centered` too, -1 and 1 are the image's
            edges, and an offset is that of the window's middle.
        noise: "zero", or "uniform" or "gaussian" for values like those of the image's channel.
    """
    static.require_choice("noise", noise, ("uniform", "gaussian", "zero"))
    images = with_rank(input, "input", BATCH, dtypes.float32)
    starts = unstack(with_rank(offsets, "offsets", "batch, 2", dtypes.float32), 2, 1)
    windows, inside = images, []
    for axis, start, length in zip(
        (1, 2), starts, unstack(static.vector(size, "size"), 2), strict=True
    ):
        side = shape(images)[axis]
        extent = cast(side, dtypes.float32)
        if centered and normalized:
            start = start * extent / 2 + extent / 2 - cast(length, dtypes.float32) / 2
        elif centered or normalized:
            start = start * extent if normalized else start + extent / 2
        places = cast(start, dtypes.int32)[:, None] + sequences.range(cast(length, dtypes.int32))
        windows = gather(windows, clip_by_value(places, 0, side - 1), axis=axis, batch_dims=1)
        inside.append((places >= 0) & (places < side))
    filler = 0 if noise == "zero" else _noise(images, shape(windows), noise)
    return where(inside[0][:, :, None, None] & inside[1][:, None, :, None], windows, filler)


def _noise(images: Tensor, sizes: Tensor, kind: str) -> Tensor:
    low, high = reduce_min(images, [1, 2], True), reduce_max(images, [1, 2], True)
    if kind == "uniform":
        return random.uniform(sizes, low, high)
    mean, spread = reduce_mean(images, [1, 2], True), reduce_std(images, [1, 2], True)
    return clip_by_value(random.normal(sizes, mean, spread), low, high)
