"""Finding a record's image, label and boxes by the names and layouts that people use."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

import feedline
from feedline import _core
from feedline._cli.text import key_text
from feedline._values.tensor import Array

Features = dict[str, Array]

_IMAGE_NAME = re.compile(r"image|img|pixel|picture", re.IGNORECASE)
_LABEL_NAME = re.compile(r"label|class|categor|target|caption", re.IGNORECASE)
_OBJECT_NAME = re.compile(r"object|box", re.IGNORECASE)
_SMALLEST_GUESS = 8  # the side of the smallest square that is taken for raw pixels


class Box(NamedTuple):
    """Its sides are shares of the image's height and width."""

    top: float
    left: float
    bottom: float
    right: float
    label: str


def features_of(record: bytes) -> Features:
    """The features that have values. A feature list gives those of its first step."""
    return {
        key_text(key): steps[0]
        for _, key, steps in _core.contents(record) or []
        if steps and steps[0] is not None and len(steps[0])
    }


def _is_encoded(values: Array) -> bool:
    return values.dtype == object and _core.image_header(values[0]) is not None


def _size_named(features: Features, names: str) -> int | None:
    for key, values in features.items():
        if re.search(f"(^|[/_])({names})$", key) and values.dtype == np.int64 and values[0] > 0:
            return int(values[0])
    return None


def _raw_pixels(features: Features, key: str) -> Array | None:
    """Bytes or numbers, shaped as the record's own sizes say, or else as a square."""
    values = features[key]
    flat = np.frombuffer(values[0], np.uint8) if values.dtype == object else values
    height, width = _size_named(features, "height|rows"), _size_named(features, "width|cols")
    for channels in (1, 3, 4):
        side = math.isqrt(flat.size // channels)
        if height and width and flat.size == height * width * channels:
            return flat.reshape(height, width, channels)
        if not (height and width) and side >= _SMALLEST_GUESS and flat.size == side**2 * channels:
            return flat.reshape(side, side, channels)
    return None


def image_key(features: Features) -> str | None:
    named = [key for key in features if _IMAGE_NAME.search(key)]
    for key in named:
        if _is_encoded(features[key]) and not re.search("mask|segment|depth", key):
            return key
    encoded = (key for key, values in features.items() if _is_encoded(values))
    raw = (
        key
        for key in named
        if _raw_pixels(features, key) is not None
        and (features[key].dtype != object or not _is_name(features[key][0]))
    )
    return next(encoded, None) or next(raw, None)


def _is_name(value: bytes) -> bool:
    return value.isascii() and value.decode().isprintable()


def pixels_of(features: Features, key: str) -> Array:
    """The first image under `key`, as RGB. Raises `InvalidArgumentError` if it does not decode."""
    values = features[key]
    raw = None if _is_encoded(values) else _raw_pixels(features, key)
    if raw is None and values.dtype == object:
        return np.asarray(feedline.io.decode_image(values[0], 3, expand_animations=False))
    if raw is None:
        raise feedline.errors.InvalidArgumentError(f"{len(values)} numbers make no known shape.")
    if raw.dtype != np.uint8:
        raw = np.nan_to_num(raw.astype(np.float64), posinf=0, neginf=0)
        least, most = min(raw.min(), 0), raw.max()
        if least < 0 or not 1 < most <= 255:
            raw = (raw - least) * (255 / ((most - least) or 1))
    return np.broadcast_to(raw[..., :3], (*raw.shape[:2], 3)).astype(np.uint8)


def _word(value: Any) -> str:
    return key_text(value) if isinstance(value, bytes) else str(value)


def _best_label(features: Features, keys: Iterable[str]) -> str | None:
    """Of the keys that are named like labels, one with text comes first."""
    found = [key for key in keys if _LABEL_NAME.search(key) and not _is_encoded(features[key])]
    return min(
        found,
        key=lambda key: (features[key].dtype != object, "synset" in key, len(key)),
        default=None,
    )


def label_of(features: Features, key: str | None) -> str:
    """The values under `key`, or else under the likeliest name."""
    if key is None:
        key = _best_label(features, (key for key in features if not _OBJECT_NAME.search(key)))
    return ", ".join(map(_word, features[key][:20])) if key in features and key is not None else ""


def _corners(features: Features) -> Array | None:
    """Rows of top, left, bottom and right: from a list for each side, or one list as in TFDS."""
    numbers = {key: values for key, values in features.items() if values.dtype != object}
    for key, values in numbers.items():
        if re.search("x_?min", key):
            names = ("y{}min", "x{}min", "y{}max", "x{}max")
            keys = [re.sub("x(_?)min", name.format(r"\1"), key) for name in names]
            if all(len(numbers.get(each, ())) == len(values) for each in keys):
                return np.stack([numbers[each] for each in keys], 1)
    for key, values in numbers.items():
        # Lists in pixels come in several orders, which the values do not tell apart.
        if key.endswith("bbox") and len(values) % 4 == 0 and not (values > 2).any():
            return values.reshape(-1, 4)
    return None


def boxes_of(features: Features, height: int, width: int) -> list[Box]:
    corners = _corners(features)
    if corners is None:
        return []
    in_pixels = corners.dtype == np.int64 or (corners > 2).any()
    shares = corners / ([height, width, height, width] if in_pixels else 1)
    fitting = [key for key, values in features.items() if len(values) == len(corners)]
    key = _best_label(features, filter(_OBJECT_NAME.search, fitting))
    labels = map(_word, features[key]) if key else [""] * len(corners)
    return [
        Box(top, left, bottom, right, label)
        for (top, left, bottom, right), label in zip(shares.tolist(), labels, strict=True)
        if math.isfinite(top + left + bottom + right)
    ]
