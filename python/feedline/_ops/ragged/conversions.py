"""Between ragged tensors and dense or sparse ones."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import reductions, sequences, shapes
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.gathering import gather
from feedline._ops.ragged.indexing import cut_rows
from feedline._ops.static import known_rank
from feedline._program.program import Operation
from feedline._values.convert import convert, index_dtype, static_sizes
from feedline._values.dispatch import apply, apply_all
from feedline._values.ragged import RaggedTensor, divide, with_splits
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Symbolic, Tensor, zero_of


def _sizes(tensor: Tensor, dtype: DType) -> list[Any]:
    """Each size: an int if it is known, and otherwise a scalar tensor."""
    known_rank(tensor)
    sizes = shapes.shape(tensor, dtype)
    return [sizes[axis] if size is None else size for axis, size in enumerate(tensor.shape)]


def _merge_dense(tensor: Tensor, outer: int, inner: int) -> Tensor:
    sizes = _sizes(tensor, dtypes.int64)
    return shapes.reshape(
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
    if not isinstance(value, RaggedTensor):
        return _uniform(convert(value), ragged_rank, dtype)
    more = max(ragged_rank - value.ragged_rank, 0)
    values = _uniform(convert(value.flat_values), more, dtype)
    return value.with_row_splits_dtype(dtype).with_flat_values(values)


def _cut_level(ragged: Any, level: int, lengths: Any) -> Any:
    if level:
        return ragged.with_values(_cut_level(ragged.values, level - 1, lengths))
    lengths = convert(lengths, hint=dtypes.int64)
    if not lengths.dtype.is_integer or lengths.shape.rank not in (None, 1):
        raise ShapeError(f"lengths must be a vector of integers, not {lengths!r}.")
    return cut_rows(ragged, maximum(lengths, 0))


def _unpadded_lengths(tensor: Tensor, padding: Any) -> Any:
    """For each row: how many entries there are up to the last that is not `padding`."""
    padding, sizes = convert(padding, tensor.dtype), _sizes(tensor, dtypes.int64)
    if (padding.shape.rank or 0) > len(sizes) - 2:
        raise ShapeError(f"Padding of shape {padding.shape} does not fit rows of {tensor.shape}.")
    is_value = reductions.reduce_any(tensor != padding, list(range(2, len(sizes))))
    ends = cast(is_value, dtypes.int64) * sequences.range(1, sizes[1] + 1, dtype=dtypes.int64)
    return maximum(reductions.reduce_max(ends, 1), 0)


def _merge(value: Any, outer: int, inner: int) -> Any:
    if outer == inner:
        return value
    if not isinstance(value, RaggedTensor):
        return _merge_dense(convert(value), outer, inner)
    if outer == 0:
        return _merge(value.values, 0, inner - 1)
    if outer > 1:
        return value.with_values(_merge(value.values, outer - 1, inner - 1))
    values = with_ragged_rank(value.values, 1, value._splits_dtype)
    splits = gather(values.row_splits, value.row_splits)
    return _merge(with_splits(values.values, splits), 1, inner - 1)


def from_tensor(
    tensor: Any, lengths: Any, padding: Any, ragged_rank: int, row_splits_dtype: Any
) -> Any:
    tensor, dtype = convert(tensor), index_dtype(row_splits_dtype)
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


def to_tensor(ragged: RaggedTensor, default_value: Any, shape: Any) -> Tensor:
    padding = (
        zero_of(ragged.dtype) if default_value is None else convert(default_value, ragged.dtype)
    )
    inner = ragged._shape[ragged.ragged_rank + 1 :]
    if isinstance(padding, Eager) and padding.shape.rank and inner.is_fully_defined():
        padding = convert(np.broadcast_to(padding.numpy(), [n or 0 for n in inner]).copy())
    rank = ragged._shape.rank
    if shape is None or (isinstance(shape, TensorShape) and shape.rank is None):
        shape = [-1] * known_rank(ragged)
    if not isinstance(shape, Symbolic):
        shape = [-1 if size is None else size for size in shape]
    sizes, result = convert(shape, hint=dtypes.int64), static_sizes(shape)
    if not sizes.dtype.is_integer or not sizes.shape.is_compatible_with([rank]):
        raise ShapeError(f"{shape} is no shape for a ragged tensor of shape {ragged._shape}.")
    if isinstance(shape, list):
        longest = [not isinstance(size, Symbolic) and int(size) == -1 for size in shape]
        result = TensorShape(
            [(ragged._shape if longest[at] else result)[at] for at in range(len(shape))]
        )
    inputs = [padding, sizes, *ragged._components()]
    return apply("ragged_to_dense", inputs, ragged.dtype, result, least=ragged._uniform_lengths())


def to_sparse(ragged: RaggedTensor) -> SparseTensor:
    rank = known_rank(ragged)
    ragged = with_ragged_rank(ragged, rank - 1, dtypes.int64)
    types = [(dtypes.int64, (None, rank)), (dtypes.int64, (rank,))]
    indices, _ = apply_all(Operation("sparse_layout"), ragged.nested_row_lengths(), types)
    parts = [indices, convert(ragged.flat_values), ragged.bounding_shape()]
    return SparseTensor._of(parts, ragged._shape)


def merge_dims(ragged: RaggedTensor, outer_axis: Any, inner_axis: Any) -> Any:
    outer, inner = ragged._axis(outer_axis), ragged._axis(inner_axis)
    if outer > inner:
        raise ShapeError(f"outer_axis {outer_axis} lies inside inner_axis {inner_axis}.")
    return _merge(ragged._with_components(ragged._components()), outer, inner)
