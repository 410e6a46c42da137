"""The records, what is done with them, and the check of an epoch."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

SHARDS = 16
SIDE = 224
RECORDS = {"small": 240_000, "jpeg": 3072}
# A loader reads so many before it is timed, which makes it connect and load all its code.
WARM_UP_RECORDS = 8 * SHARDS


class Workload(NamedTuple):
    title: str
    data: str
    batch_size: int
    shuffle_buffer: int


WORKLOADS = {
    "small": Workload("Small records", "small", 256, 10_000),
    "encoded": Workload("JPEGs, not decoded", "jpeg", 64, 1000),
    "decoded": Workload("JPEGs, decoded and resized", "jpeg", 64, 1000),
}


@dataclass(frozen=True)
class Job:
    """One process's part of an epoch. `links` are signed URLs of the files in `folder`."""

    workload: str
    folder: str
    links: list[str]
    endpoint: str | None
    rank: int = 0
    world_size: int = 1


def label_of(number):
    return number * 7 % 1000


def shards(images, count):
    """Each record has an id, a label, and one of `images`, which are bytes."""
    for numbers in np.array_split(np.arange(count), SHARDS):
        yield [
            {"id": number, "label": label_of(number), "image": images[number % len(images)]}
            for number in numbers.tolist()
        ]


def central_square(height, width, minimum=min):
    """Its top, its left edge and its side."""
    side = minimum(height, width)
    return (height - side) // 2, (width - side) // 2, side


class Epoch(NamedTuple):
    """What one process has delivered. `images` has the last of each batch, by its id."""

    start: float
    end: float
    ids: np.ndarray
    labels: np.ndarray
    images: dict


def check(epochs, count, expected_image):
    """Raises unless the processes together gave each record once, shuffled and right."""
    ids = np.concatenate([each.ids for each in epochs])
    if not np.array_equal(np.sort(ids), np.arange(count)):
        raise ValueError("A record is missing or repeated.")
    if np.mean(np.diff(ids) == 1) > 0.25:
        raise ValueError("The records are not shuffled.")
    if not np.array_equal(np.concatenate([each.labels for each in epochs]), label_of(ids)):
        raise ValueError("A label is wrong.")
    for number, image in (item for each in epochs for item in each.images.items()):
        if not _is_like(image, expected_image(number)):
            raise ValueError("An image is wrong.")


def _is_like(image, expected):
    if isinstance(expected, bytes):
        return image == expected
    if (image.shape, image.dtype) != (expected.shape, expected.dtype):
        return False
    # Decoders and resizers round in their own ways.
    allowed = 2 if expected.ndim == 3 else 0
    return np.abs(image.astype(int) - expected).mean() <= allowed
