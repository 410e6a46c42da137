"""Ragged tensors."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.shape import TensorShape
from feedline._ops.ragged.conversions import Conversions
from feedline._ops.ragged.factories import Factories
from feedline._ops.ragged.indexing import Indexing
from feedline._values.convert import convert
from feedline._values.operators import Arithmetic
from feedline._values.spec import BatchRule, ShapedSpec, TensorType, TypeSpec
from feedline._values.tensor import Eager, Symbolic, Tensor


class RaggedTensor(Factories, Conversions, Indexing, Arithmetic):
    """Rows of different lengths: row i is `values[row_splits[i]:row_splits[i + 1]]`.

    Make one with `ragged.constant`, or with one of the `from_` methods. Operators and element-wise
    functions apply to its values.
    """

    def numpy(self) -> Any:
        """An array of objects with an array for each row, or an ordinary one if rows are alike."""
        return _rows_as_array([np.array(part) for part in self._parts])

    def to_list(self) -> list[Any]:
        """The values as nested lists."""
        rows: list[Any] = np.asarray(self._parts[0]).tolist()
        for splits in reversed(self._parts[1:]):
            rows = [rows[start:end] for start, end in pairwise(np.asarray(splits).tolist())]
        return rows

    def _type_spec(self) -> TypeSpec:
        return RaggedTensorSpec(self._shape, self.dtype, self.ragged_rank, self.row_splits.dtype)

    def __bool__(self) -> bool:
        raise TypeError("A ragged tensor is neither true nor false.")

    def __repr__(self) -> str:
        if any(isinstance(part, Symbolic) for part in self._parts):
            return f"<RaggedTensor: shape={self._shape}, dtype={self.dtype.name}, traced>"
        return f"<RaggedTensor {self.to_list()}>"


def _rows_as_array(parts: Sequence[Any]) -> Any:
    values = parts[0]
    for splits in reversed(parts[1:]):
        lengths = np.diff(splits)
        if (lengths == lengths[:1]).all():
            values = values.reshape(
                len(lengths), *(lengths[:1] if len(lengths) else [0]), *values.shape[1:]
            )
            continue
        rows = np.empty(len(lengths), object)
        for index, (start, end) in enumerate(pairwise(splits.tolist())):
            rows[index] = values[start:end]
        values = rows
    return values


class RaggedTensorSpec(ShapedSpec):
    """The shape, dtype and ragged rank of a `RaggedTensor`.

    With a ragged rank of 0 it describes one row: a dense tensor that `batch` makes ragged.
    `flat_values_spec` must be None.
    """

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
        flat_values_spec: None = None,
    ) -> None:
        super().__init__(shape, dtype)
        if flat_values_spec is not None:
            raise ValueError("The flat values of a ragged tensor must be a dense tensor.")
        rank = self._shape.rank
        if ragged_rank is None:
            if rank is None:
                raise ValueError("Give ragged_rank, or a shape whose rank is known.")
            ragged_rank = rank - 1
        if rank is not None and not 0 <= ragged_rank < rank:
            raise ValueError(f"ragged_rank must be less than the rank, {rank}.")
        self._ragged_rank = ragged_rank
        self._row_splits_dtype = dtypes.as_dtype(row_splits_dtype)

    @property
    def ragged_rank(self) -> int:
        """The number of axes that are described by row splits."""
        return self._ragged_rank

    @property
    def row_splits_dtype(self) -> DType:
        """int32 or int64."""
        return self._row_splits_dtype

    @property
    def value_type(self) -> type:
        """The class of the values described."""
        return RaggedTensor if self._ragged_rank else Tensor

    def _fields(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self._ragged_rank, self._row_splits_dtype

    def _component_types(self) -> list[TensorType]:
        if self._ragged_rank == 0:
            return [(self._dtype, self._shape)]
        rows = self._shape[0]
        values = TensorShape([None]).concatenate(self._shape[self._ragged_rank + 1 :])
        outer = (self._row_splits_dtype, TensorShape([None if rows is None else rows + 1]))
        inner = (self._row_splits_dtype, TensorShape([None]))
        return [(self._dtype, values), outer, *[inner] * (self._ragged_rank - 1)]

    def _from_components(self, components: Sequence[Any]) -> Any:
        if self._ragged_rank:
            return RaggedTensor._of(components, self._shape)
        row = components[0]
        if isinstance(row, (Eager, Symbolic)):
            row._element_spec = self  # so that a function that passes it on keeps it ragged
        return row

    def _to_components(self, value: Any) -> list[Tensor]:
        return list(value._components()) if self._ragged_rank else [convert(value, self._dtype)]

    def _to_numpy(self, arrays: Sequence[Any]) -> Any:
        return _rows_as_array(arrays)

    def _batched(self, size: int | None) -> TypeSpec:
        shape = TensorShape([size]).concatenate(self._shape)
        return RaggedTensorSpec(shape, self._dtype, self._ragged_rank + 1, self._row_splits_dtype)

    def _batch_rules(self, first: int) -> list[BatchRule]:
        # The number of rows is the length of the values, or one less than that of the splits.
        extra = min(self._ragged_rank, 1)
        outer = {"column": first + extra, "extra": extra, "dtype": self._row_splits_dtype}
        inner = range(first + 1, first + 1 + self._ragged_rank)
        return [
            {"rule": "concatenate", "column": first},
            {"rule": "outer_splits", **outer},
            *({"rule": "join_splits", "column": column} for column in inner),
        ]
