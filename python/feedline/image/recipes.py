"""The classic preprocessing of ImageNet models.

Each recipe takes a decoded RGB image of shape [height, width, 3], and gives a float32 one. They use
only names that TensorFlow has, so they are also a starting point for your own.
"""

import typing as _typing

import feedline as _tf

__all__ = ["inception_evaluation", "inception_training", "vgg"]

_VGG_MEANS = (123.68, 116.78, 103.94)
_COLOUR_CHANGES: dict[str, _typing.Callable[[_tf.Tensor], _tf.Tensor]] = {
    "brightness": lambda image: _tf.image.random_brightness(image, 32 / 255),
    "contrast": lambda image: _tf.image.random_contrast(image, 0.5, 1.5),
    "hue": lambda image: _tf.image.random_hue(image, 0.2),
    "saturation": lambda image: _tf.image.random_saturation(image, 0.5, 1.5),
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
    image: _typing.Any, size: int = 299, *, boxes: _typing.Any = None, fast_mode: bool = False
) -> _tf.Tensor:
    """A random crop of 10% or more, resized, flipped half of the time and distorted in colour.

    Args:
        image: Integers, or floats between 0 and 1.
        size: The result's height and width. Its values lie between -1 and 1.
        boxes: Objects, as `sample_distorted_bounding_box` takes them. The crop then holds a tenth
            of one of them, and may be as small as 5% of the image.
        fast_mode: Changes only brightness and saturation, and not hue and contrast too.
    """
    begin, extent, _ = _tf.image.sample_distorted_bounding_box(
        _tf.shape(image),
        _tf.zeros([1, 0, 4]) if boxes is None else boxes,
        use_image_if_no_bounding_boxes=True,
    )
    crop = _tf.slice(image, begin, extent)
    crop.set_shape([None, None, 3])
    resized = _tf.image.random_flip_left_right(_tf.image.resize(crop, [size, size]))
    distorted = _distort_colour(resized / _white(crop), _FAST_ORDERS if fast_mode else _FULL_ORDERS)
    result: _tf.Tensor = _tf.clip_by_value(distorted, 0.0, 1.0) * 2 - 1
    return result


def inception_evaluation(
    image: _typing.Any, size: int = 299, *, central_fraction: float = 0.875
) -> _tf.Tensor:
    """The middle of the image, resized to `size` by `size`, with values between -1 and 1.

    `image` holds integers, or floats between 0 and 1.
    """
    crop = _tf.image.central_crop(image, central_fraction)
    result: _tf.Tensor = _tf.image.resize(crop, [size, size]) / (_white(crop) / 2) - 1
    return result


def vgg(
    image: _typing.Any,
    size: int = 224,
    *,
    training: bool = False,
    short_side: int = 256,
    largest_short_side: int = 512,
) -> _tf.Tensor:
    """A crop of the resized image, on a scale of 0 to 255 less ImageNet's mean colour.

    Args:
        image: Integers, or floats between 0 and 1.
        size: The result's height and width.
        training: Crops anywhere instead of in the middle, and flips half of the time.
        short_side: The length that the image's shorter side is resized to.
        largest_short_side: For training, that length is drawn from `short_side` up to this.
    """
    if short_side < size:
        raise ValueError(f"A crop of {size} pixels does not fit a short_side of {short_side}.")
    image = _tf.convert_to_tensor(image)
    length: _typing.Any = short_side
    if training:
        length = _tf.random.uniform([], short_side, largest_short_side + 1, _tf.int32)
    sides = _tf.cast(_tf.shape(image)[:2], _tf.float32)
    scale = _tf.cast(length, _tf.float32) / _tf.minimum(sides[0], sides[1])
    resized = _tf.image.resize(image, _tf.cast(_tf.round(sides * scale), _tf.int32))
    if training:
        crop = _tf.image.random_flip_left_right(_tf.image.random_crop(resized, [size, size, 3]))
    else:
        crop = _tf.image.resize_with_crop_or_pad(resized, size, size)
    result: _tf.Tensor = crop * (255 / _white(image)) - _VGG_MEANS
    return result


def _white(image: _tf.Tensor) -> float:
    return float(image.dtype.max) if image.dtype.is_integer else 1.0


def _distort_colour(image: _tf.Tensor, orders: tuple[str, ...]) -> _typing.Any:
    def branch(order: str) -> _typing.Callable[[], _tf.Tensor]:
        def distort() -> _tf.Tensor:
            changed = image
            for name in order.split():
                changed = _COLOUR_CHANGES[name](changed)
            return changed

        return distort

    choice = _tf.random.uniform([], 0, len(orders), _tf.int32)
    return _tf.switch_case(choice, [branch(order) for order in orders])
