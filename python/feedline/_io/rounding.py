"""Refusing to store as float32 the whole numbers, such as ids, that it would change."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base.failures import DTypeError
from feedline._values.tensor import Array

# Every larger float is whole, and none of them can have been an integer of 64 bits.
_LARGEST_INTEGER = 2.0**64


def require_exact(key: Any, integers: Array) -> None:
    """Raises unless float32 holds these integers, which are in a feature of floats."""
    large = integers[(integers > 2**24) | (integers < -(2**24))] if integers.itemsize > 2 else ()
    for number in map(int, large):
        if (stored := int(np.float32(number))) != number:
            raise DTypeError(
                f"Feature {key!r} holds both floats and the integer {number}, which float32 would "
                f"round to {stored}. Use only integers, with None for a missing one. If they may "
                "be rounded, convert them to float32 first."
            )


class RoundingCheck:
    """Finds each float64 feature that holds only whole numbers, of which float32 would change one.

    It judges all records together, so that the verdict does not depend on how they come in blocks.
    """

    def __init__(self) -> None:
        self._fractional: set[tuple[Any, bool]] = set()
        self._rounded: dict[tuple[Any, bool], float] = {}

    def add(self, key: Any, items: Array, *, is_list: bool = False) -> None:
        feature = key, is_list
        if items.dtype.type is not np.float64 or feature in self._fractional:
            return
        if (np.trunc(items) != items)[~np.isnan(items)].any():
            self._fractional.add(feature)
            return
        whole = items[np.abs(items) <= _LARGEST_INTEGER]
        for number in whole[whole.astype(np.float32) != whole][:1]:
            self._rounded.setdefault(feature, number)

    def merge(self, other: RoundingCheck) -> None:
        self._fractional |= other._fractional
        self._rounded = other._rounded | self._rounded

    def finish(self) -> None:
        for (key, is_list), number in self._rounded.items():
            if (key, is_list) not in self._fractional:
                raise DTypeError(
                    f"Feature {key!r} holds whole numbers as float64, but a record stores floats "
                    f"as float32, which would round {int(number)} to {int(np.float32(number))}. "
                    'Convert them to integers: in pandas, astype("Int64") keeps the missing ones. '
                    "If they may be rounded, convert them to float32."
                )
