"""Short digests that are the same in every process."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from feedline._base.urls import identity

DIGEST_LENGTH = 8
_SAMPLED_ITEMS = 4096
_SAMPLED_BYTES = 256


def digest(value: Any) -> str:
    """Of anything that JSON can hold, and of `bytes` within it."""
    text = json.dumps(value, sort_keys=True, default=bytes.hex)
    return hashlib.blake2b(text.encode(), digest_size=DIGEST_LENGTH // 2).hexdigest()


def spread(count: int, most: int) -> Sequence[int]:
    """All indices below `count`, or `most` of them evenly spaced from the first to the last."""
    if count <= most:
        return range(count)
    return [index * (count - 1) // (most - 1) for index in range(most)]


def sample_of(array: Any) -> list[Any]:
    """An array's type and shape, and enough of its items to tell it from another."""
    items = array.flat[np.asarray(spread(array.size, _SAMPLED_ITEMS), np.intp)]
    if array.dtype == object:
        plain = map(identity, items)
        strings = [[len(each), each[:_SAMPLED_BYTES], each[-_SAMPLED_BYTES:]] for each in plain]
        return ["string", array.shape, digest(strings)]
    return [array.dtype.name, array.shape, digest(items.tobytes())]
