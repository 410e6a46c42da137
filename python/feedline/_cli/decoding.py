"""Decoding many images on all cores, to learn which of them are sound."""

from collections.abc import Iterator
from typing import Any

import feedline
from feedline._base import errors


def size_of(contents: Any) -> Any:
    """The height and width of an image, for which all of it is decoded."""
    pixels = feedline.io.decode_image(contents)
    # A value is read as well, or the header alone might answer.
    first = feedline.reshape(pixels, [-1])[:1]
    return feedline.shape(pixels)[-3:-1], first


def outcomes(dataset: Any) -> Iterator[Any]:
    """Each element, or the error that is raised in its place."""
    elements = dataset.as_numpy_iterator()
    while True:
        try:
            yield next(elements)
        except StopIteration:
            return
        except errors.OpError as error:
            yield error
