"""Between ragged tensors and dense or sparse ones."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops.ragged.factories import divide
from feedline._ops.ragged.indexing import cut_rows
from feedline._ops.ragged.parts import RaggedParts, splits_dtype, with_splits
from feedline._program.program import Operation
from feedline._values.convert import convert, static_sizes
from feedline._values.dispatch import apply, apply_all
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Symbolic, Tensor, zero_of

if TYPE_CHECKING:
    from feedline._values.ragged import RaggedTensor

# The tensor functions are built on RaggedTensor, so this module imports them where it calls them.


def _sizes(tensor: Tensor, dtype: DType) -> list[Any]:
    """Each size: an int if it is known, and otherwise a scalar tensor."""
    from feedline._ops.shapes import shape

    if tensor.shape.rank is None:
        raise ShapeError("The tensor's rank must be known. Use set_shape.")
    sizes = shape(tensor, dtype)
    return [sizes[axis] if size is None else size for axis, size in enumerate(tensor.shape)]


def _merge_dense(tensor: Tensor, outer: int, inner: int) -> Tensor:
    from feedline._ops.shapes import reshape

    sizes = _sizes(tensor, dtypes.int64)
    return reshape(
        tensor, [*sizes[:outer], math.prod(sizes[outer : inner + 1]), *sizes[inner + 1 :]]
    )


def _uniform(tensor: Tensor, ragged_rank: int, dtype: DType) -> Any:
    """`tensor`, with row splits for that many of its axes after the first."""
    if ragged_rank == 0:
        return tensor
    rows, length = (convert(size, dtype) for size in _sizes(tensor, dtype)[:2])
    values = _uniform(_merge_dense(tensor, 0, 1), ragged_rank - 1, dtype)
    return divide(values, "uniform", length, False, rows)


def with_ragged_rank(value: Any, ragged_rank: int, dtype: DType) -> Any:
    """A dense or ragged tensor with at least that ragged rank, and with row splits of `dtype`."""
    if not isinstance(value, RaggedParts):
        return _uniform(convert(value), ragged_rank, dtype)
    more = max(ragged_rank - value.ragged_rank, 0)
    values = _uniform(convert(value.flat_values), more, dtype)
    return value.with_row_splits_dtype(dtype).with_flat_values(values)


def _cut_level(ragged: Any, level: int, lengths: Any) -> Any:
    from feedline._ops.elementwise import maximum

    if level:
        return ragged.with_values(_cut_level(ragged.values, level - 1, lengths))
    lengths = convert(lengths, hint=dtypes.int64)
    if not lengths.dtype.is_integer or lengths.shape.rank not in (None, 1):
        raise ShapeError(f"lengths must be a vector of integers, not {lengths!r}.")
    return cut_rows(ragged, maximum(lengths, 0))


def _unpadded_lengths(tensor: Tensor, padding: Any) -> Any:
    """For each row: how many entries there are up to the last that is not `padding`."""
    from feedline._ops import reductions, sequences
    from feedline._ops.casts import cast
    from feedline._ops.elementwise import maximum

    padding, sizes = convert(padding, tensor.dtype), _sizes(tensor, dtypes.int64)
    if (padding.shape.rank or 0) > len(sizes) - 2:
        raise ShapeError(f"Padding of shape {padding.shape} does not fit rows of {tensor.shape}.")
    is_value = reductions.reduce_any(tensor != padding, list(range(2, len(sizes))))
    ends = cast(is_value, dtypes.int64) * sequences.range(1, sizes[1] + 1, dtype=dtypes.int64)
    return maximum(reductions.reduce_max(ends, 1), 0)


def _merge(value: Any, outer: int, inner: int) -> Any:
    from feedline._ops.gathering import gather

    if outer == inner:
        return value
    if not isinstance(value, RaggedParts):
        return _merge_dense(convert(value), outer, inner)
    if outer == 0:
        return _merge(value.values, 0, inner - 1)
    if outer > 1:
        return value.with_values(_merge(value.values, outer - 1, inner - 1))
    values = with_ragged_rank(value.values, 1, value._splits_dtype)
    splits = gather(values.row_splits, value.row_splits)
    return _merge(with_splits(values.values, splits), 1, inner - 1)


class Conversions(RaggedParts):
    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> Any:
        """A dense tensor's rows, with `ragged_rank` axes after the first made ragged.

        The innermost of those is cut to `lengths`, or loses the `padding` at the end of each row.
        `lengths` may also be a list with a vector for each ragged axis.
        """
        tensor, dtype = convert(tensor), splits_dtype(row_splits_dtype)
        if lengths is not None and padding is not None:
            raise ShapeError("Give lengths or padding, not both.")
        is_nested = isinstance(lengths, (list, tuple)) and any(
            convert(each).shape.rank for each in lengths[:1]
        )
        if is_nested and ragged_rank == 1:
            ragged_rank = len(lengths)
        if not 0 < operator.index(ragged_rank) < (tensor.shape.rank or math.inf) or (
            tensor.shape.rank == 0 or (is_nested and len(lengths) != ragged_rank)
        ):
            raise ShapeError(f"A ragged rank of {ragged_rank} does not fit {tensor.shape} here.")
        ragged = _uniform(tensor, ragged_rank, dtype)
        if padding is not None:
            lengths = _unpadded_lengths(_merge_dense(tensor, 0, ragged_rank - 1), padding)
        if not is_nested:
            return ragged if lengths is None else _cut_level(ragged, ragged_rank - 1, lengths)
        for level, own in enumerate(lengths):
            ragged = _cut_level(ragged, level, own)
        return ragged

    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """A dense tensor, with each row padded by `default_value`: 0 or `b""` unless given.

        Each axis is cut or padded to its size in `shape`, where None or -1 means the longest.
        """
        padding = (
            zero_of(self.dtype) if default_value is None else convert(default_value, self.dtype)
        )
        inner = self._shape[self.ragged_rank + 1 :]
        if isinstance(padding, Eager) and padding.shape.rank and inner.is_fully_defined():
            padding = convert(np.broadcast_to(padding.numpy(), [n or 0 for n in inner]).copy())
        rank = self._shape.rank
        if shape is None or (isinstance(shape, TensorShape) and shape.rank is None):
            if rank is None:
                raise ShapeError("The ragged tensor's rank must be known. Use set_shape.")
            shape = [-1] * rank
        if not isinstance(shape, Symbolic):
            shape = [-1 if size is None else size for size in shape]
        sizes, result = convert(shape, hint=dtypes.int64), static_sizes(shape)
        if not sizes.dtype.is_integer or not sizes.shape.is_compatible_with([rank]):
            raise ShapeError(f"{shape} is no shape for a ragged tensor of shape {self._shape}.")
        if isinstance(shape, list):
            longest = [not isinstance(size, Symbolic) and int(size) == -1 for size in shape]
            result = TensorShape(
                [(self._shape if longest[at] else result)[at] for at in range(len(shape))]
            )
        inputs = [padding, sizes, *self._components()]
        return apply("ragged_to_dense", inputs, self.dtype, result, least=self._uniform_lengths())

    @classmethod
    def from_sparse(
        cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix, whose values must fill each row from its start."""
        if not isinstance(st_input, SparseTensor):
            raise DTypeError(f"Expected a SparseTensor, not {st_input!r}.")
        if st_input.shape.rank not in (None, 2):
            raise ShapeError(f"The sparse tensor must have two axes, not {st_input.shape}.")
        indices, values, dense_shape = st_input._components()
        rows = dense_shape[0] if st_input.shape[0] is None else st_input.shape[0]
        return divide(values, "sparse", indices, True, rows).with_row_splits_dtype(row_splits_dtype)

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """The same values as a sparse tensor of the bounding shape."""
        rank = self._shape.rank
        if rank is None:
            raise ShapeError("The ragged tensor's rank must be known. Use set_shape.")
        ragged = with_ragged_rank(self, rank - 1, dtypes.int64)
        types = [(dtypes.int64, (None, rank)), (dtypes.int64, (rank,))]
        indices, _ = apply_all(Operation("sparse_layout"), ragged.nested_row_lengths(), types)
        parts = [indices, convert(ragged.flat_values), ragged.bounding_shape()]
        return SparseTensor._of(parts, self._shape)

    def merge_dims(self, outer_axis: Any, inner_axis: Any) -> Any:
        """Makes one axis of those from `outer_axis` to `inner_axis`. The result may be dense."""
        outer, inner = self._axis(outer_axis), self._axis(inner_axis)
        if outer > inner:
            raise ShapeError(f"outer_axis {outer_axis} lies inside inner_axis {inner_axis}.")
        return _merge(self._with_components(self._components()), outer, inner)
