"""Sizes that have a `value`, as TensorFlow 1's `Dimension`s do."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from feedline._base.dimension import Dimension, as_size
from feedline._base.namespace import shown_as
from feedline._base.shape import TensorShape
from feedline._values.tensor import Symbolic


class _Size(int):
    @property
    def value(self) -> int:
        return int(self)


@shown_as("TensorShape")
class OldShape(TensorShape):
    """An unknown size stays None, since feedline's own functions read these shapes too."""

    __slots__ = ()

    def _entry(self, size: int | None) -> Any:
        return None if size is None else _Size(size)

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return type(self)(found) if isinstance(found, TensorShape) else self._entry(found)

    def __iter__(self) -> Iterator[Any]:
        return map(self._entry, super().__iter__())


@shown_as("TensorShape")
class _ShapeForPrograms(OldShape):
    __slots__ = ()

    def _entry(self, size: int | None) -> Any:
        return Dimension(None) if size is None else _Size(size)


@shown_as("Tensor")
class WithOldShapes(Symbolic):
    """A tensor of a graph, or of a function that is traced in one."""

    @property
    def shape(self) -> TensorShape:
        return OldShape(super().shape)

    def get_shape(self) -> TensorShape:
        return _ShapeForPrograms(super().shape)


def dimension_value(dimension: Any) -> int | None:
    """A size as a plain integer, or None if it is unknown."""
    return as_size(dimension)


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """The size of one axis, as a `Dimension`."""
    return Dimension(shape[index])
