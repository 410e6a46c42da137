"""Sparse tensors."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._values.convert import convert, static_sizes
from feedline._values.operators import FUNCTIONS
from feedline._values.spec import BatchRule, Composite, ShapedSpec, TensorType, TypeSpec


class SparseTensor(Composite):
    """A tensor that stores only the values at some coordinates.

    Args:
        indices: The int64 coordinates, one row for each value.
        values: A vector of the values.
        dense_shape: The shape of the whole tensor.

    Raises:
        ValueError: If the three shapes do not fit together.

    Example:
        >>> tf.sparse.to_dense(tf.SparseTensor([[0, 1]], [5], [2, 2])).numpy().tolist()
        [[0, 5], [0, 0]]
    """

    _values_at = 1
    # It is a vector with a value at every index, in order, so its values are its dense form.
    _is_full = False

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self._parts = [
            convert(indices, dtypes.int64),
            convert(values),
            convert(dense_shape, dtypes.int64),
        ]
        index_shape, value_shape, rank = (part.shape for part in self._parts)
        if not (
            value_shape.is_compatible_with([None])
            and rank.is_compatible_with([None])
            and index_shape.is_compatible_with([value_shape[0], rank[0]])
        ):
            raise ShapeError(
                "A sparse tensor needs indices [n, rank], values [n] and dense_shape [rank], "
                f"not {index_shape}, {value_shape} and {rank}."
            )
        self._shape = static_sizes(dense_shape)

    @classmethod
    def _of(cls, parts: Sequence[Any], shape: TensorShape) -> SparseTensor:
        """Takes tensors or delivered arrays as they are."""
        sparse = cls.__new__(cls)
        sparse._parts = parts
        known = static_sizes(parts[2])
        sparse._shape = known if known.is_fully_defined() else shape
        return sparse

    @property
    def indices(self) -> Any:
        """The coordinates of the values, a row each, as int64."""
        return self._parts[0]

    @property
    def values(self) -> Any:
        """The values that are present."""
        return self._parts[1]

    @property
    def dense_shape(self) -> Any:
        """The shape of the whole tensor, as int64."""
        return self._parts[2]

    def with_values(self, new_values: Any) -> SparseTensor:
        """The same positions with other values.

        Args:
            new_values: A vector with as many values.

        Raises:
            ValueError: If their number is known to differ.
        """
        sparse = SparseTensor(self.indices, new_values, self.dense_shape)
        sparse.set_shape(self._shape)
        return sparse

    def __mul__(self, dense: Any) -> SparseTensor:
        """Multiplies the values by a dense tensor, which is broadcast to this one's shape."""
        return cast(SparseTensor, FUNCTIONS["scale_sparse"](operator.mul, self, dense))

    def __truediv__(self, dense: Any) -> SparseTensor:
        """Divides the values by a dense tensor, which is broadcast to this one's shape."""
        return cast(SparseTensor, FUNCTIONS["scale_sparse"](operator.truediv, self, dense))

    def _type_spec(self) -> TypeSpec:
        return SparseTensorSpec(self._shape, self.dtype)

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self.indices!r}, values={self.values!r}, "
            f"dense_shape={self.dense_shape!r})"
        )


class SparseTensorSpec(ShapedSpec):
    """The dense shape and the dtype of a `SparseTensor`.

    Args:
        shape: The sizes, with None for those that vary.
        dtype: The dtype of the values.
    """

    @property
    def value_type(self) -> type:
        """The class of the values described."""
        return SparseTensor

    def _component_types(self) -> list[TensorType]:
        rank = self._shape.rank
        return [
            (dtypes.int64, TensorShape([None, rank])),
            (self._dtype, TensorShape([None])),
            (dtypes.int64, TensorShape([rank])),
        ]

    def _from_components(self, components: Sequence[Any]) -> SparseTensor:
        return SparseTensor._of(components, self._shape)

    def _to_numpy(self, arrays: Sequence[Any]) -> Any:
        indices, values, dense_shape = arrays
        if ((indices < 0) | (indices >= dense_shape)).any():
            raise ShapeError(f"A sparse tensor has indices outside its shape {dense_shape}.")
        dense = np.full(dense_shape, b"" if values.dtype == object else 0, values.dtype)
        dense[tuple(indices.T)] = values
        return dense

    def _batched(self, size: int | None) -> TypeSpec:
        return SparseTensorSpec(TensorShape([size]).concatenate(self._shape), self._dtype)

    def _batch_rules(self, first: int) -> list[BatchRule]:
        rules = ("sparse_indices", "concatenate", "sparse_shape")
        return [{"rule": rule, "column": first + index} for index, rule in enumerate(rules)]
