"""Brightness, contrast, hue, saturation, gamma and JPEG quality, by a given or a random amount.

Integer images are changed as floats between 0 and 1, and converted back with saturation.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import REAL, require
from feedline._ops.casts import cast
from feedline._ops.image.arguments import scalar, with_rank
from feedline._ops.image.conversion import convert_image_dtype, through_float32, with_channels
from feedline._ops.image.decoding import decode_jpeg
from feedline._ops.image.encoding import encode_jpeg
from feedline._ops.random import uniform
from feedline._ops.stateless_random import stateless_uniform
from feedline._values.convert import convert, static_value
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Symbolic, Tensor


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """Adds `delta` to every value. For an integer image, 1 is the whole range.

    Args:
        image: An image or a batch. Integers are changed as floats between 0 and 1, and converted
            back.
        delta: One number.

    Example:
        >>> tf.image.adjust_brightness([[[0.25]]], 0.5).numpy().tolist()
        [[[0.75]]]
    """
    amount = convert(delta, hint=dtypes.float32)
    return _as_floats(convert(image), lambda floats: floats + cast(amount, floats.dtype))


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """`gain * image ** gamma`. For an integer image, 1 is the whole range.

    Args:
        image: An image or a batch. Integers are changed as floats between 0 and 1, and converted
            back.
        gamma: The exponent.
        gain: The factor.

    Raises:
        ValueError: If `gamma` is negative.
    """
    power = convert(gamma, hint=dtypes.float32)
    if isinstance(power, Eager) and (power.numpy() < 0).any():
        raise ShapeError(f"gamma cannot be negative, but it is {power.numpy()}.")
    return _as_floats(convert(image), lambda floats: gain * floats**gamma)


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Scales each value's distance from the mean of its channel, in each image.

    Args:
        images: An image or a batch. Integers are changed as floats between 0 and 1, and converted
            back.
        contrast_factor: One number. 1 changes nothing, and 0 gives the mean everywhere.

    Raises:
        ValueError: If there are fewer than three axes.
    """
    return _adjust("adjust_contrast", convert(images), scalar(contrast_factor, "contrast_factor"))


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Turns the hue of RGB pixels.

    Args:
        image: An image or a batch. Integers are changed as floats between 0 and 1, and converted
            back.
        delta: The share of a whole turn, between -1 and 1.

    Raises:
        ValueError: If there are not three channels, or `delta` is out of range.
    """
    turns = scalar(delta, "delta")
    if isinstance(turns, Eager) and not -1 <= float(turns) <= 1:
        raise ShapeError(f"delta must lie between -1 and 1, but it is {float(turns):g}.")
    return _adjust("adjust_hue", with_channels(image, 3), turns)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Scales the saturation of RGB pixels, at most until it is full.

    Args:
        image: An image or a batch. Integers are changed as floats between 0 and 1, and converted
            back.
        saturation_factor: One number. 1 changes nothing, and 0 gives grey.

    Raises:
        ValueError: If there are not three channels.
    """
    factor = scalar(saturation_factor, "saturation_factor")
    return _adjust("adjust_saturation", with_channels(image, 3), factor)


def per_image_standardization(image: Any) -> Tensor:
    """Each image as float32 with mean 0 and variance 1, taken over all of its N values.

    The divisor is at least 1 / sqrt(N), so an image of one colour is safe.

    Args:
        image: An image or a batch of real numbers.

    Raises:
        ValueError: If there are fewer than three axes.
    """
    tensor = _images(convert(image))
    require("per_image_standardization", tensor.dtype, REAL)
    floats = cast(tensor, dtypes.float32)
    return apply("standardise_image", [floats], dtypes.float32, tensor.shape)


def _images(tensor: Tensor) -> Tensor:
    if tensor.shape.rank is not None and tensor.shape.rank < 3:
        raise ShapeError(f"An image needs a height, a width and channels, unlike {tensor.shape}.")
    return tensor


def _as_floats(image: Tensor, change: Callable[[Tensor], Tensor]) -> Tensor:
    if image.dtype is dtypes.float16:
        return change(image)
    return through_float32(image, change, saturate=True)


def _adjust(operation: str, images: Tensor, amount: Tensor) -> Tensor:
    def change(floats: Tensor) -> Tensor:
        return apply(operation, [floats, amount], floats.dtype, floats.shape)

    return through_float32(_images(images), change, saturate=True)


def random_brightness(image: Any, max_delta: Any, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by up to `max_delta` either way.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        max_delta: The greatest change.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        ValueError: If `max_delta` is out of range.
    """
    return adjust_brightness(image, uniform([], *_either_way(max_delta), seed=seed))


def random_contrast(image: Any, lower: Any, upper: Any, seed: int | None = None) -> Tensor:
    """`adjust_contrast` by a factor between `lower` and `upper`.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        lower: The lowest factor.
        upper: The limit of the factor.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        ValueError: Unless `0 <= lower < upper`.
    """
    return adjust_contrast(image, uniform([], *_factors(lower, upper), seed=seed))


def random_hue(image: Any, max_delta: Any, seed: int | None = None) -> Tensor:
    """`adjust_hue` by up to `max_delta`, which is at most 0.5, either way.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        max_delta: The greatest change.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        ValueError: If `max_delta` is out of range.
    """
    return adjust_hue(image, uniform([], *_either_way(max_delta, 0.5), seed=seed))


def random_saturation(image: Any, lower: Any, upper: Any, seed: int | None = None) -> Tensor:
    """`adjust_saturation` by a factor between `lower` and `upper`.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        lower: The lowest factor.
        upper: The limit of the factor.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        ValueError: Unless `0 <= lower < upper`.
    """
    return adjust_saturation(image, uniform([], *_factors(lower, upper), seed=seed))


def stateless_random_brightness(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_brightness`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        max_delta: The greatest change.
        seed: Two integers.

    Raises:
        ValueError: If `max_delta` is out of range.
    """
    return adjust_brightness(image, stateless_uniform([], seed, *_either_way(max_delta)))


def stateless_random_contrast(image: Any, lower: Any, upper: Any, seed: Any) -> Tensor:
    """`random_contrast`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        lower: The lowest factor.
        upper: The limit of the factor.
        seed: Two integers.

    Raises:
        ValueError: Unless `0 <= lower < upper`.
    """
    return adjust_contrast(image, stateless_uniform([], seed, *_factors(lower, upper)))


def stateless_random_hue(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_hue`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        max_delta: The greatest change.
        seed: Two integers.

    Raises:
        ValueError: If `max_delta` is out of range.
    """
    return adjust_hue(image, stateless_uniform([], seed, *_either_way(max_delta, 0.5)))


def stateless_random_saturation(image: Any, lower: Any, upper: Any, seed: Any = None) -> Tensor:
    """`random_saturation`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image: An image, or a batch, all of which is changed by the same amount.
        lower: The lowest factor.
        upper: The limit of the factor.
        seed: Two integers.

    Raises:
        ValueError: Unless `0 <= lower < upper`.
    """
    return adjust_saturation(image, stateless_uniform([], seed, *_factors(lower, upper)))


def _either_way(max_delta: Any, most: float = float("inf")) -> tuple[Any, Any]:
    known = static_value(max_delta)
    if known is not None and not 0 <= known <= most:
        raise ShapeError(f"max_delta must lie between 0 and {most}, but it is {known:g}.")
    return -max_delta, max_delta


def _factors(lower: Any, upper: Any) -> tuple[Any, Any]:
    low, high = static_value(lower), static_value(upper)
    if low is not None and high is not None and not 0 <= low < high:
        raise ShapeError(f"The factors must have 0 <= lower < upper, unlike {low:g} and {high:g}.")
    return lower, upper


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
