"""Static shapes, of which any part may be unknown."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, SupportsIndex, cast, overload

from feedline._base.dimension import Dimension, as_size

__all__ = ["Dimension", "TensorShape", "as_shape"]


class TensorShape:
    """What is known of a tensor's shape before the tensor exists. It cannot be changed.

    Args:
        dims: The size of each axis, with None for an unknown size. `[]` is a scalar's shape, a
            single integer means one axis, and None means that even the rank is unknown.

    Raises:
        TypeError: A size is neither an integer nor None.
        ValueError: A size is negative.

    Example:
        >>> shape = fl.TensorShape([None, 3])
        >>> shape.rank, shape.is_compatible_with([8, 3])
        (2, True)
        >>> shape.merge_with([8, None])
        TensorShape([8, 3])
    """

    __slots__ = ("_dims",)
    _dims: tuple[int | None, ...] | None

    def __init__(self, dims: Any) -> None:
        if dims is None:
            self._dims = None
        elif isinstance(dims, TensorShape):
            self._dims = dims._dims
        elif isinstance(dims, (str, bytes)):
            raise TypeError(f"A shape is a sequence of integers and Nones, not {dims!r}.")
        else:
            try:
                sizes = iter(dims)
            except TypeError:
                sizes = iter((dims,))
            self._dims = tuple([n if type(n) is int and n >= 0 else as_size(n) for n in sizes])

    @property
    def rank(self) -> int | None:
        """The number of axes, or None if it is unknown."""
        return None if self._dims is None else len(self._dims)

    @property
    def ndims(self) -> int | None:
        """The same as `rank`."""
        return self.rank

    @property
    def dims(self) -> list[Dimension] | None:
        """A `Dimension` for each axis, or None if the rank is unknown."""
        return None if self._dims is None else [Dimension(size) for size in self._dims]

    def as_list(self) -> list[int | None]:
        """Returns the sizes, with None for unknown ones.

        Raises:
            ValueError: The rank is unknown.
        """
        return list(self._sizes("list"))

    def num_elements(self) -> int | None:
        """The product of the sizes, or None if any is unknown."""
        return math.prod(cast("tuple[int, ...]", self._dims)) if self.is_fully_defined() else None

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self._dims is not None and None not in self._dims

    def is_compatible_with(self, other: object) -> bool:
        """Tells whether some tensor could have both shapes.

        Args:
            other: A shape, or anything that the constructor accepts.
        """
        ours, theirs = self._dims, as_shape(other)._dims
        if ours is None or theirs is None:
            return True
        return len(ours) == len(theirs) and all(
            a is None or b is None or a == b for a, b in zip(ours, theirs, strict=True)
        )

    def is_subtype_of(self, other: object) -> bool:
        """Tells whether every tensor that fits this shape also fits `other`.

        Args:
            other: A `TensorShape`. For anything else the answer is false.
        """
        return isinstance(other, TensorShape) and (
            self.most_specific_compatible_shape(other) == other
        )

    def merge_with(self, other: object) -> TensorShape:
        """Returns a shape with all that either shape knows.

        Args:
            other: A shape, or anything that the constructor accepts.

        Raises:
            ValueError: The shapes contradict each other.
        """
        shape = as_shape(other)
        if self._dims is None:
            return shape
        if shape._dims is None:
            return self
        self.assert_is_compatible_with(shape)
        pairs = zip(self._dims, shape._dims, strict=True)
        return TensorShape([b if a is None else a for a, b in pairs])

    def most_specific_compatible_shape(self, other: object) -> TensorShape:
        """Returns a shape with only what both shapes agree on.

        Args:
            other: A shape, or anything that the constructor accepts.
        """
        ours, theirs = self._dims, as_shape(other)._dims
        if ours is None or theirs is None or len(ours) != len(theirs):
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(ours, theirs, strict=True)])

    def most_specific_common_supertype(self, others: Sequence[object]) -> TensorShape | None:
        """Returns a shape with only what this one and all `others` agree on.

        Args:
            others: `TensorShape`s. If one is anything else, the result is None.
        """
        if not all(isinstance(other, TensorShape) for other in others):
            return None
        return reduce(TensorShape.most_specific_compatible_shape, others, self)

    def concatenate(self, other: object) -> TensorShape:
        """Returns these axes followed by those of `other`. An unknown rank stays unknown.

        Args:
            other: A shape, or anything that the constructor accepts.
        """
        theirs = as_shape(other)._dims
        return TensorShape(None if self._dims is None or theirs is None else self._dims + theirs)

    def with_rank(self, rank: int | None) -> TensorShape:
        """Returns this shape, with `rank` axes if its rank was unknown.

        Args:
            rank: A number of axes, or None to leave the shape as it is.

        Raises:
            ValueError: The shape has another rank.
        """
        if rank is None:
            return self
        self.assert_has_rank(rank)
        return TensorShape([None] * rank) if self._dims is None else self

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """Returns this shape, after checking its rank.

        Args:
            rank: A number of axes.

        Raises:
            ValueError: It is known to have fewer axes.
        """
        if self._dims is not None and len(self._dims) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        """Returns this shape, after checking its rank.

        Args:
            rank: A number of axes.

        Raises:
            ValueError: It is known to have more axes.
        """
        if self._dims is not None and len(self._dims) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def assert_has_rank(self, rank: int) -> None:
        """Checks the rank, if it is known.

        Args:
            rank: A number of axes.

        Raises:
            ValueError: The shape has another rank.
        """
        if self._dims is not None and len(self._dims) != rank:
            raise ValueError(f"Shape {self} must have rank {rank}")

    def assert_same_rank(self, other: object) -> None:
        """Checks that two shapes have the same rank, if both ranks are known.

        Args:
            other: A shape, or anything that the constructor accepts.

        Raises:
            ValueError: The ranks differ.
        """
        shape = as_shape(other)
        if None not in (self.rank, shape.rank) and self.rank != shape.rank:
            raise ValueError(f"Shapes {self} and {shape} must have the same rank")

    def assert_is_compatible_with(self, other: object) -> None:
        """Checks that some tensor could have both shapes.

        Args:
            other: A shape, or anything that the constructor accepts.

        Raises:
            ValueError: The shapes contradict each other.
        """
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {as_shape(other)} are incompatible")

    def assert_is_fully_defined(self) -> None:
        """Checks that all of the shape is known.

        Raises:
            ValueError: The rank or a size is unknown.
        """
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def _sizes(self, verb: str) -> tuple[int | None, ...]:
        if self._dims is None:
            raise ValueError(f"Cannot {verb} the axes of a shape with unknown rank.")
        return self._dims

    @overload
    def __getitem__(self, key: SupportsIndex) -> int | None: ...
    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    def __getitem__(self, key: SupportsIndex | slice) -> int | TensorShape | None:
        if not isinstance(key, slice):
            return None if self._dims is None else self._dims[key]
        if self._dims is not None:
            return TensorShape(self._dims[key])
        if key.step is not None:
            raise ValueError("A shape with unknown rank cannot be sliced with a step.")
        start = key.start or 0
        if key.stop is None or key.stop < 0 or start < 0:
            return self
        return TensorShape([None] * (key.stop - start))

    def __len__(self) -> int:
        return len(self._sizes("count"))

    def __iter__(self) -> Iterator[int | None]:
        return iter(self._sizes("iterate over"))

    def __bool__(self) -> bool:
        return self._dims is not None

    def __add__(self, other: object) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: object) -> TensorShape:
        return as_shape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        try:
            return self._dims == as_shape(other)._dims
        except TypeError:
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._dims)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._dims,)

    def __str__(self) -> str:
        return "<unknown>" if self._dims is None else str(self._dims)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._dims is None else list(self._dims)})"


def as_shape(value: object) -> TensorShape:
    """`value` as a `TensorShape`, without a copy if it is one already."""
    return value if isinstance(value, TensorShape) else TensorShape(value)
