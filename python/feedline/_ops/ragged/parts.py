"""What a ragged tensor is made of, and what can be read off its rows."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

if TYPE_CHECKING:
    from feedline._values.ragged import RaggedTensor


def splits_dtype(dtype: Any) -> DType:
    found = dtypes.as_dtype(dtype)
    if found not in (dtypes.int32, dtypes.int64):
        raise DTypeError(f"Rows are counted in int32 or int64, not {found.name}.")
    return found


def splits_from_lengths(lengths: Tensor, dtype: DType) -> Tensor:
    rows = lengths.shape[0]
    shape = [None if rows is None else rows + 1]
    return apply("splits_from_lengths", [lengths], dtype, shape, dtype=dtype)


def dense_or_ragged(value: Any) -> Any:
    return value if isinstance(value, RaggedParts) else convert(value)


def with_splits(values: Any, splits: Tensor, length: int | None = None) -> RaggedTensor:
    """Divides a dense or ragged tensor into rows, unchecked. `length` is that of uniform rows."""
    from feedline._values.ragged import RaggedTensor  # it derives from this module's class

    if values.shape.rank == 0:
        raise ShapeError("A scalar cannot be divided into rows.")
    flat, *inner = values._components() if isinstance(values, RaggedParts) else [values]
    if inner and inner[0].dtype is not splits.dtype:
        raise DTypeError(
            f"The values' row splits are {inner[0].dtype.name}, but the new ones are "
            f"{splits.dtype.name}. Use with_row_splits_dtype."
        )
    shape = TensorShape([None, length]).concatenate(values.shape[1:])
    return RaggedTensor._of([flat, splits, *inner], shape)


class RaggedParts:
    # Tensors or delivered arrays: the innermost values, then the row splits, outermost first.
    _parts: Sequence[Any]
    _shape: TensorShape

    @classmethod
    def _of(cls, parts: Sequence[Any], shape: TensorShape) -> RaggedTensor:
        """Takes the parts as they are. `shape` gives the lengths of any uniform partitions."""
        ragged = cast("RaggedTensor", cls.__new__(cls))
        ragged._parts = parts
        splits = TensorShape(parts[1].shape)[0]
        inner = [shape[axis] for axis in range(1, len(parts))]
        outer = TensorShape([shape[0] if splits is None else splits - 1, *inner])
        ragged._shape = outer.concatenate(TensorShape(parts[0].shape)[1:])
        return ragged

    @property
    def flat_values(self) -> Any:
        """The innermost values, with no ragged axis left."""
        return self._parts[0]

    @property
    def values(self) -> Any:
        """The rows, joined end to end."""
        if len(self._parts) == 2:
            return self._parts[0]
        inner = TensorShape([None]).concatenate(self._shape[2:])
        return self._of([self._parts[0], *self._parts[2:]], inner)

    @property
    def row_splits(self) -> Any:
        """Where each row starts in `values`, and where the last one ends."""
        return self._parts[1]

    @property
    def nested_row_splits(self) -> tuple[Any, ...]:
        """The row splits of every ragged axis, outermost first."""
        return tuple(self._parts[1:])

    @property
    def ragged_rank(self) -> int:
        """The number of axes that are described by row splits."""
        return len(self._parts) - 1

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return dtypes.as_dtype(self._parts[0].dtype)

    @property
    def shape(self) -> TensorShape:
        """The shape, with None for ragged axes and for what is not yet known."""
        return self._shape

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self._shape

    @property
    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, if the shape has one."""
        length = self._shape[1]
        return None if length is None else convert(length, self._splits_dtype)

    @property
    def _splits_dtype(self) -> DType:
        return dtypes.as_dtype(self._parts[1].dtype)

    def _components(self) -> list[Tensor]:
        return [convert(part) for part in self._parts]

    def _with_components(self, components: list[Any]) -> RaggedTensor:
        return self._of(components, self._shape)

    def _levels(self) -> list[RaggedParts]:
        """This tensor, its values, their values and so on, as long as they are ragged."""
        return [self, *(self.values._levels() if self.ragged_rank > 1 else ())]

    def _uniform_lengths(self) -> list[int]:
        """For each ragged axis: its size, or 0 if it has none."""
        return [self._shape[axis + 1] or 0 for axis in range(self.ragged_rank)]

    def _describe(self, what: str, shape: Any, dtype: Any = None) -> Tensor:
        dtype = self._splits_dtype if dtype is None else splits_dtype(dtype)
        return apply("ragged_rows", self._components(), dtype, shape, what=what, dtype=dtype)

    def _axis(self, axis: Any) -> int:
        number, rank = operator.index(axis), self._shape.rank
        if number < 0 if rank is None else not -rank <= number < rank:
            raise ShapeError(f"A ragged tensor of shape {self._shape} has no axis {number}.")
        return number if rank is None else number % rank

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        """The number of rows, by default in the dtype of the row splits."""
        if self._shape[0] is None:
            return self._describe("count", (), out_type)
        return convert(self._shape[0], splits_dtype(out_type or self._splits_dtype))

    def row_starts(self, name: str | None = None) -> Tensor:
        """Where each row starts in `values`."""
        return self._describe("starts", [self._shape[0]])

    def row_limits(self, name: str | None = None) -> Tensor:
        """Where each row ends in `values`."""
        return self._describe("limits", [self._shape[0]])

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row that each of `values` lies in."""
        return self._describe("rowids", [TensorShape(self.values.shape)[0]])

    def nested_value_rowids(self, name: str | None = None) -> tuple[Tensor, ...]:
        """`value_rowids` for every ragged axis, outermost first."""
        return tuple(level.value_rowids() for level in self._levels())

    def row_lengths(self, axis: Any = 1, name: str | None = None) -> Any:
        """The length of each slice along `axis`: ragged itself for an axis beyond the first two."""
        axis = self._axis(axis)
        if axis < 2:
            return self._describe("lengths", [self._shape[0]]) if axis else self.nrows()
        values = self.values
        if self.ragged_rank == 1:
            from feedline._values.ragged import RaggedTensor

            values = RaggedTensor.from_tensor(values, row_splits_dtype=self._splits_dtype)
        return self.with_values(values.row_lengths(axis - 1))

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        """`row_lengths` for every ragged axis, outermost first."""
        return tuple(level.row_lengths() for level in self._levels())

    def bounding_shape(
        self, axis: Any = None, name: str | None = None, out_type: Any = None
    ) -> Tensor:
        """The smallest dense shape that holds every row, or its size at one or several axes."""
        dtype = splits_dtype(out_type or self._splits_dtype)
        attrs: dict[str, Any] = {"least": self._uniform_lengths(), "dtype": dtype}
        bounds = apply("ragged_bounds", self._components(), dtype, [self._shape.rank], **attrs)
        if axis is None:
            return bounds
        from feedline._ops.gathering import gather  # it is built on this module

        picked: Tensor = gather(bounds, axis)
        return picked

    def with_values(self, new_values: Any) -> RaggedTensor:
        """The same rows of other `values`, which must be as many."""
        values = dense_or_ragged(new_values)
        _require_as_many(values, self.values)
        return with_splits(values, convert(self.row_splits), self._shape[1])

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        """The same rows, at every level, of other `flat_values`."""
        inner = self.values.with_flat_values(new_values) if self.ragged_rank > 1 else new_values
        return self.with_values(inner)

    def with_row_splits_dtype(self, dtype: Any) -> RaggedTensor:
        """The same tensor with int32 or int64 row splits."""
        parts = self._components()
        if splits_dtype(dtype) is not self._splits_dtype:
            levels = zip(self._levels(), parts[1:], strict=True)
            parts[1:] = [level._describe("splits", old.shape, dtype) for level, old in levels]
        return self._with_components(parts)


def _require_as_many(new: Any, old: Any) -> None:
    if new.shape.rank == 0 or not new.shape[:1].is_compatible_with(TensorShape(old.shape)[:1]):
        raise ShapeError(f"Values of shape {new.shape} cannot replace those of shape {old.shape}.")
