"""The functions of `feedline.image.recipes`."""

from collections.abc import Callable
from typing import Any

from feedline._ops import random
from feedline._ops.image import adjustments, crops, distorted_box, orientation, resizing
from feedline._top_level import names as tf

_VGG_MEANS = (123.68, 116.78, 103.94)
_COLOUR_CHANGES: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "brightness": lambda image: adjustments.random_brightness(image, 32 / 255),
    "contrast": lambda image: adjustments.random_contrast(image, 0.5, 1.5),
    "hue": lambda image: adjustments.random_hue(image, 0.2),
    "saturation": lambda image: adjustments.random_saturation(image, 0.5, 1.5),
}
# The changes do not commute, so their order is drawn too.
_FAST_ORDERS = ("brightness saturation", "saturation brightness")
_FULL_ORDERS = (
    "brightness saturation hue contrast",
    "saturation brightness contrast hue",
    "contrast hue brightness saturation",
    "hue saturation contrast brightness",
)


def inception_training(
    image: Any, size: int = 299, *, boxes: Any = None, fast_mode: bool = False
) -> tf.Tensor:
    """A random crop of 10% or more, resized, flipped half of the time and distorted in colour.

    Args:
        image: Integers, or floats between 0 and 1.
        size: The result's height and width. Its values lie between -1 and 1.
        boxes: Objects, as `sample_distorted_bounding_box` takes them. The crop then holds a tenth
            of one of them, and may be as small as 5% of the image.
        fast_mode: Changes only brightness and saturation, and not hue and contrast too.
    """
    begin, extent, _ = distorted_box.sample_distorted_bounding_box(
        tf.shape(image),
        tf.zeros([1, 0, 4]) if boxes is None else boxes,
        use_image_if_no_bounding_boxes=True,
    )
    crop = tf.slice(image, begin, extent)
    crop.set_shape([None, None, 3])
    resized = orientation.random_flip_left_right(resizing.resize(crop, [size, size]))
    distorted = _distort_colour(resized / _white(crop), _FAST_ORDERS if fast_mode else _FULL_ORDERS)
    return tf.clip_by_value(distorted, 0.0, 1.0) * 2 - 1


def inception_evaluation(
    image: Any, size: int = 299, *, central_fraction: float = 0.875
) -> tf.Tensor:
    """The middle of the image, resized, with values between -1 and 1.

    Args:
        image: Integers, or floats between 0 and 1.
        size: The result's height and width.
        central_fraction: The share of the height and of the width to keep.
    """
    crop = crops.central_crop(image, central_fraction)
    return resizing.resize(crop, [size, size]) / (_white(crop) / 2) - 1


def vgg(
    image: Any,
    size: int = 224,
    *,
    training: bool = False,
    short_side: int = 256,
    largest_short_side: int = 512,
) -> tf.Tensor:
    """A crop of the resized image, on a scale of 0 to 255 less ImageNet's mean colour.

    Args:
        image: Integers, or floats between 0 and 1.
        size: The result's height and width.
        training: Crops anywhere instead of in the middle, and flips half of the time.
        short_side: The length that the image's shorter side is resized to.
        largest_short_side: For training, that length is drawn from `short_side` up to this.

    Raises:
        ValueError: If `short_side` is less than `size`.
    """
    if short_side < size:
        raise ValueError(f"A crop of {size} pixels does not fit a short_side of {short_side}.")
    image = tf.convert_to_tensor(image)
    length: Any = short_side
    if training:
        length = random.uniform([], short_side, largest_short_side + 1, tf.int32)
    sides = tf.cast(tf.shape(image)[:2], tf.float32)
    scale = tf.cast(length, tf.float32) / tf.minimum(sides[0], sides[1])
    resized = resizing.resize(image, tf.cast(tf.round(sides * scale), tf.int32))
    if training:
        crop = orientation.random_flip_left_right(crops.random_crop(resized, [size, size, 3]))
    else:
        crop = crops.resize_with_crop_or_pad(resized, size, size)
    return crop * (255 / _white(image)) - _VGG_MEANS


def _white(image: tf.Tensor) -> float:
    return float(image.dtype.max) if image.dtype.is_integer else 1.0


def _distort_colour(image: tf.Tensor, orders: tuple[str, ...]) -> tf.Tensor:
    def branch(order: str) -> Callable[[], tf.Tensor]:
        def distort() -> tf.Tensor:
            changed = image
            for name in order.split():
                changed = _COLOUR_CHANGES[name](changed)
            return changed

        return distort

    choice = random.uniform([], 0, len(orders), tf.int32)
    return tf.convert_to_tensor(tf.switch_case(choice, [branch(order) for order in orders]))
