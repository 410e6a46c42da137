"""The two changes of RandAugment that depend on an image's histogram. TensorFlow lacks both."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._ops.image.arguments import image_or_batch
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def autocontrast(image: Any) -> Tensor:
    """Stretches each channel, so that its darkest value becomes 0 and its lightest 255.

    The result is that of `PIL.ImageOps.autocontrast`. A channel with only one value stays as it is.

    Args:
        image: A uint8 image of shape [height, width, channels], or a batch of them. Each image of a
            batch is changed by itself.

    Raises:
        TypeError: If the image is not uint8.
        ValueError: If it has another rank, or is empty.

    Example:
        >>> tf.image.autocontrast(np.uint8([[[100], [110], [151]]])).numpy().ravel().tolist()
        [0, 50, 255]
    """
    return _remapped("autocontrast", image)


def equalize(image: Any) -> Tensor:
    """Spreads each channel's values, so that all parts of the range are about equally frequent.

    The result is that of `PIL.ImageOps.equalize`. A channel stays as it is if fewer than 255 pixels
    are darker than its lightest.

    Args:
        image: A uint8 image, or a batch of them, each of which has its own histogram.

    Raises:
        TypeError: If the dtype is another.
        ValueError: If the image is empty, or does not have three or four axes.

    Example:
        >>> dark = np.repeat(np.uint8([10, 11, 12]), 255).reshape(3, 255, 1)
        >>> tf.image.equalize(dark).numpy()[:, 0, 0].tolist()
        [0, 128, 255]
    """
    return _remapped("equalize", image)


def _remapped(operation: str, image: Any) -> Tensor:
    pixels = image_or_batch(image)
    if pixels.dtype is not dtypes.uint8:
        raise DTypeError(
            f"{operation} needs a uint8 image, not {pixels.dtype.name}. Convert values from 0 to "
            "255 with saturate_cast, and those from 0 to 1 with image.convert_image_dtype."
        )
    return apply(operation, [pixels], dtypes.uint8, pixels.shape)
