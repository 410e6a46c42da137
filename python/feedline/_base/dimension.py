"""One axis of a static shape, as `TensorShape.dims` gives it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any


def as_size(value: Any) -> int | None:
    """An axis's size as a plain int, or None if it is unknown."""
    if value is None:
        return None
    if isinstance(value, Dimension):
        return value.value
    try:
        size = int(operator.index(value))
    except TypeError:
        raise TypeError(f"A dimension must be an integer or None, not {value!r}.") from None
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0. Use None for an unknown size.")
    return size


def _lift(
    function: Callable[[int, int], Any], wrap: Callable[[Any], Any]
) -> Callable[[Dimension, object], Any]:
    """An operator on sizes whose result is unknown if either side is."""

    def method(self: Dimension, other: object) -> Any:
        try:
            size = as_size(other)
        except (TypeError, ValueError):
            return NotImplemented
        return wrap(None if self.value is None or size is None else function(self.value, size))

    return method


def _comparison(function: Callable[[int, int], bool]) -> Callable[[Dimension, object], Any]:
    return _lift(function, lambda answer: answer)


def _arithmetic(function: Callable[[int, int], int]) -> Callable[[Dimension, object], Any]:
    return _lift(function, lambda size: Dimension(size))


class Dimension:
    """The size of one axis, which may be unknown. Comparing an unknown size gives None.

    Args:
        value: The size, or None if it is unknown.

    Raises:
        TypeError: `value` is neither an integer nor None.
        ValueError: `value` is negative.
    """

    __slots__ = ("_value",)

    def __init__(self, value: object) -> None:
        self._value = as_size(value)

    @property
    def value(self) -> int | None:
        """The size, or None if it is unknown."""
        return self._value

    def is_compatible_with(self, other: object) -> bool:
        """Tells whether the two sizes are equal, or either is unknown.

        Args:
            other: A `Dimension`, an integer or None.
        """
        size = as_size(other)
        return self._value is None or size is None or self._value == size

    def assert_is_compatible_with(self, other: object) -> None:
        """Checks that the two sizes are equal, or that either is unknown.

        Args:
            other: A `Dimension`, an integer or None.

        Raises:
            ValueError: Both are known, and differ.
        """
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible")

    def merge_with(self, other: object) -> Dimension:
        """Returns whichever size is known.

        Args:
            other: A `Dimension`, an integer or None.

        Raises:
            ValueError: Both are known, and differ.
        """
        self.assert_is_compatible_with(other)
        return Dimension(other if self._value is None else self._value)

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(lambda own, other: other - own)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(lambda own, other: other // own)
    __mod__ = _arithmetic(operator.mod)
    __rmod__ = _arithmetic(lambda own, other: other % own)

    def __index__(self) -> int:
        if self._value is None:
            raise TypeError("An unknown dimension has no integer value.")
        return self._value

    def __bool__(self) -> bool:
        return bool(self._value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dimension, (self._value,)

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)

    def __repr__(self) -> str:
        return f"Dimension({self._value})"
