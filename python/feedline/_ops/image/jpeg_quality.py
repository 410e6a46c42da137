"""The artefacts of JPEG compression, as an augmentation."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.image.arguments import with_rank
from feedline._ops.image.conversion import convert_image_dtype
from feedline._ops.image.decoding import decode_jpeg
from feedline._ops.image.encoding import encode_jpeg
from feedline._ops.random import uniform
from feedline._ops.stateless_random import stateless_uniform
from feedline._values.tensor import Symbolic, Tensor


def adjust_jpeg_quality(
    image: Any, jpeg_quality: Any, dct_method: str = "", name: str | None = None
) -> Tensor:
    """An image as it looks after being stored as a JPEG.

    Args:
        image: One image with 1 or 3 channels.
        jpeg_quality: From 0 to 100.
        dct_method: As for `decode_jpeg`.

    Raises:
        ValueError: If the image does not have three axes.
    """
    image = with_rank(image, "image", "height, width, channels")
    pixels = convert_image_dtype(image, dtypes.uint8, saturate=True)
    decoded = decode_jpeg(encode_jpeg(pixels, quality=jpeg_quality), dct_method=dct_method)
    if isinstance(decoded, Symbolic):
        decoded.set_shape(image.shape)
    return convert_image_dtype(decoded, image.dtype, saturate=True)


def random_jpeg_quality(
    image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None
) -> Tensor:
    """`adjust_jpeg_quality`, with a random quality.

    Args:
        image: One image with 1 or 3 channels.
        min_jpeg_quality: The lowest quality.
        max_jpeg_quality: The limit of the quality, which is never drawn itself.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        ValueError: Unless `0 <= min_jpeg_quality < max_jpeg_quality <= 100`.
    """
    bounds = _qualities(min_jpeg_quality, max_jpeg_quality)
    return adjust_jpeg_quality(image, uniform([], *bounds, dtypes.int32, seed))


def stateless_random_jpeg_quality(
    image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: Any
) -> Tensor:
    """`random_jpeg_quality`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image: One image with 1 or 3 channels.
        min_jpeg_quality: The lowest quality.
        max_jpeg_quality: The limit of the quality, which is never drawn itself.
        seed: Two integers.

    Raises:
        ValueError: Unless `0 <= min_jpeg_quality < max_jpeg_quality <= 100`.
    """
    bounds = _qualities(min_jpeg_quality, max_jpeg_quality)
    return adjust_jpeg_quality(image, stateless_uniform([], seed, *bounds, dtypes.int32))


def _qualities(least: int, most: int) -> tuple[int, int]:
    if not 0 <= least < most <= 100:
        raise ShapeError(
            f"Qualities need 0 <= minimum < maximum <= 100, unlike {least} and {most}."
        )
    return least, most
