"""Colour adjustments by an amount that is drawn uniformly, once for a whole batch."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import ShapeError
from feedline._ops.image.adjustments import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
)
from feedline._ops.random import uniform
from feedline._ops.stateless_random import stateless_uniform
from feedline._values.convert import static_value
from feedline._values.tensor import Tensor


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
