"""Flips and quarter turns, of one image or of each in a batch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._ops import static
from feedline._ops.image.arguments import image_or_batch, with_sides
from feedline._ops.logic import equal, where
from feedline._ops.random import uniform
from feedline._ops.shapes import rank, shape
from feedline._ops.stateless_random import stateless_uniform
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def flip_left_right(image: Any) -> Tensor:
    """The image with its columns in reverse order.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.

    Raises:
        ValueError: If the image is empty, or has another rank.

    Example:
        >>> tf.image.flip_left_right([[[1], [2]]]).numpy().tolist()
        [[[2], [1]]]
    """
    return _flip("flip_left_right", image_or_batch(image), convert(True))


def flip_up_down(image: Any) -> Tensor:
    """The image with its rows in reverse order.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.

    Raises:
        ValueError: If the image is empty, or has another rank.
    """
    return _flip("flip_up_down", image_or_batch(image), convert(True))


def random_flip_left_right(image: Any, seed: int | None = None) -> Tensor:
    """`flip_left_right` half of the time, decided for each image of a batch.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        ValueError: If the image is empty, or has another rank.
    """
    return _flip_half("flip_left_right", image, lambda sizes: uniform(sizes, seed=seed))


def random_flip_up_down(image: Any, seed: int | None = None) -> Tensor:
    """`flip_up_down` half of the time, decided for each image of a batch.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        seed: An integer that makes the draw repeatable, as in `random.uniform`.

    Raises:
        ValueError: If the image is empty, or has another rank.
    """
    return _flip_half("flip_up_down", image, lambda sizes: uniform(sizes, seed=seed))


def stateless_random_flip_left_right(image: Any, seed: Any) -> Tensor:
    """`random_flip_left_right`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        seed: Two integers.

    Raises:
        ValueError: If the image is empty, or has another rank.
    """
    return _flip_half("flip_left_right", image, lambda sizes: stateless_uniform(sizes, seed))


def stateless_random_flip_up_down(image: Any, seed: Any) -> Tensor:
    """`random_flip_up_down`, decided by `seed`, a pair of integers, and nothing else.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        seed: Two integers.

    Raises:
        ValueError: If the image is empty, or has another rank.
    """
    return _flip_half("flip_up_down", image, lambda sizes: stateless_uniform(sizes, seed))


def transpose(image: Any, name: str | None = None) -> Tensor:
    """The image with its rows as columns.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.

    Raises:
        ValueError: If the image is empty, or has another rank.
    """
    image = image_or_batch(image)
    turned = with_sides(image, image.shape[-2], image.shape[-3])
    return apply("transpose_image", [image], image.dtype, turned)


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    """The image, turned anticlockwise.

    Args:
        image: An image of shape [height, width, channels], or a batch of them.
        k: The number of quarter turns. It may be negative, or a tensor.

    Raises:
        ValueError: If the image is empty, or has another rank.
    """
    image, turns = image_or_batch(image), static.integers(k, "k", 0)
    count, height, width = static.known_integer(turns), image.shape[-3], image.shape[-2]
    if count is None and height != width:
        height = width = None
    elif count is not None and count % 2:
        height, width = width, height
    return apply("rot90", [image, turns], image.dtype, with_sides(image, height, width))


def _flip(operation: str, image: Tensor, wanted: Tensor) -> Tensor:
    return apply(operation, [image, wanted], image.dtype, image.shape)


def _flip_half(operation: str, image: Any, draw: Callable[[Any], Tensor]) -> Tensor:
    image = image_or_batch(image)
    # TensorFlow flips a lone image on a low draw, but one in a batch on a high draw.
    if image.shape.rank == 3:
        return _flip(operation, image, draw([]) < 0.5)
    draws = draw(shape(image)[:-3])
    return _flip(operation, image, where(equal(rank(image), 3), draws < 0.5, draws > 0.5))
