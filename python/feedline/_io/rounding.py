"""Refusing to store as float32 the numbers that need more digits, such as ids and times."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from feedline._base.failures import DTypeError
from feedline._values.tensor import Array

# Every larger float is whole, and none of them can have been an integer of 64 bits.
_LARGEST_INTEGER = 2.0**64
_LARGEST_EXACT = 2**24  # up to here float32 has every whole number
# Values within this share of their size are told apart by their last digits. For Unix times that is
# about twenty months.
_NARROW_RANGE = 1 / 32
_SAMPLED = 256


def require_exact(key: Any, integers: Array) -> None:
    """Raises unless float32 holds these integers, which are in a feature of floats."""
    for number in map(int, integers[np.abs(integers, dtype=np.float64) > _LARGEST_EXACT]):
        if (stored := int(np.float32(number))) != number:
            raise DTypeError(
                f"Feature {key!r} holds both floats and the integer {number}, which float32 would "
                f"round to {stored}. Use only integers, with None for a missing one. If they may "
                "be rounded, convert them to float32 first."
            )


class _Seen(NamedTuple):
    """The values of one float64 feature. The large ones are those beyond `_LARGEST_EXACT`."""

    has_fraction: bool = False
    small: int = 0
    large: int = 0
    least: float = math.inf  # of the large ones
    most: float = -math.inf
    rounded: float | None = None  # one that float32 would change by 1 or more

    def merged(self, later: _Seen) -> _Seen:
        return _Seen(
            self.has_fraction or later.has_fraction,
            self.small + later.small,
            self.large + later.large,
            min(self.least, later.least),
            max(self.most, later.most),
            self.rounded or later.rounded,
        )

    def is_narrow(self) -> bool:
        """Whether most values are large and close together, as times are."""
        span = self.most - self.least
        return self.large > self.small and 0 < span < abs(self.most) * _NARROW_RANGE


def _seen_in(items: Array, has_fraction: bool) -> _Seen:
    has_fraction = has_fraction or bool((np.trunc(items) != items)[~np.isnan(items)].any())
    # Among fractions, large values matter only as a majority, which a sample shows.
    sample = items[:: items.size // _SAMPLED + 1] if has_fraction else items
    if (np.abs(sample) <= _LARGEST_EXACT).all():
        return _Seen(has_fraction, items.size)
    sizes = np.abs(items)
    large = items[(sizes > _LARGEST_EXACT) & (sizes <= _LARGEST_INTEGER)]
    rounded = large[np.abs(large.astype(np.float32) - large) >= 1]
    return _Seen(
        has_fraction,
        int((sizes <= _LARGEST_EXACT).sum()),
        large.size,
        large.min(initial=math.inf),
        large.max(initial=-math.inf),
        float(rounded[0]) if rounded.size else None,
    )


class RoundingCheck:
    """Finds the float64 features in which float32 would lose whole units that matter.

    They matter if all values are whole, or if the values are large and close together. Other
    measurements keep the seven digits that anyone expects of float32. The verdict is about
    all records together, not about each block.
    """

    def __init__(self) -> None:
        self._seen: dict[tuple[Any, bool], _Seen] = {}

    def add(self, key: Any, items: Array, *, is_list: bool = False) -> None:
        if items.dtype.type is np.float64:
            before = self._seen.get((key, is_list), _Seen())
            self._seen[key, is_list] = before.merged(_seen_in(items, before.has_fraction))

    def merge(self, other: RoundingCheck) -> None:
        for feature, seen in other._seen.items():
            self._seen[feature] = self._seen.get(feature, _Seen()).merged(seen)

    def finish(self) -> None:
        for (key, _), seen in self._seen.items():
            if seen.rounded is None or (seen.has_fraction and not seen.is_narrow()):
                continue
            kind = "whole numbers"
            advice = 'Convert them to integers: in pandas, astype("Int64") keeps the missing ones.'
            if seen.has_fraction:
                kind = "large numbers that lie close together"
                advice = "Store them as integers of a smaller unit, such as microseconds."
            before = seen.rounded if seen.rounded % 1 else int(seen.rounded)
            after = int(np.float32(seen.rounded))
            raise DTypeError(
                f"Feature {key!r} holds {kind} as float64, but a record stores floats as float32, "
                f"which would round {before} to {after}. "
                f"{advice} If they may be rounded, convert them to float32."
            )
