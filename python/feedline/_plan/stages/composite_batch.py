"""Batches of tensors whose shapes differ, without padding."""

from __future__ import annotations

from functools import partial
from typing import Any

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError
from feedline._ops.assertions import assert_less_equal
from feedline._ops.creation import ones
from feedline._ops.logic import where
from feedline._ops.shapes import ensure_shape, reshape, shape
from feedline._plan.stage import Stage
from feedline._plan.stages.batch import batch, padded_sizes
from feedline._plan.stages.mapping import mapped
from feedline._trace.functions import arguments_of
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensor, RaggedTensorSpec
from feedline._values.sparse import SparseTensor, SparseTensorSpec
from feedline._values.spec import TensorSpec, TypeSpec
from feedline._values.tensor import Tensor


def ragged_batch(
    source: Stage, batch_size: Any, drop_remainder: Any, row_splits_dtype: Any
) -> Stage:
    splits = dtypes.as_dtype(row_splits_dtype)
    if splits not in (dtypes.int32, dtypes.int64):
        raise DTypeError(f"row_splits_dtype must be int32 or int64, not {splits.name}.")
    dense = nest.flatten(source.spec)
    spec = nest.map_structure(partial(_ragged_spec, splits), source.spec)
    ranks = [
        0 if new is old else new.ragged_rank
        for new, old in zip(nest.flatten(spec), dense, strict=True)
    ]

    def make_ragged(*arguments: Any) -> Any:
        leaves = [
            RaggedTensor.from_tensor(leaf, ragged_rank=rank, row_splits_dtype=splits)
            if rank
            else leaf
            for leaf, rank in zip(nest.flatten(arguments), ranks, strict=True)
        ]
        return nest.pack_sequence_as(arguments_of(spec), leaves)

    # With only the first size unknown, a row has the same components as a dense tensor.
    stage = mapped(source, make_ragged) if any(ranks) else source
    return batch(stage.replace(spec=spec), batch_size, drop_remainder)


def sparse_batch(source: Stage, batch_size: Any, row_shape: Any) -> Stage:
    spec = source.spec
    if type(spec) is not TensorSpec:
        raise DTypeError(f"sparse_batch takes one dense tensor for each element, not {spec}.")
    sizes = padded_sizes(spec.shape, row_shape)
    known = [size if isinstance(size, int) and size >= 0 else None for size in sizes]

    def make_sparse(row: Tensor) -> SparseTensor:
        own = shape(ensure_shape(row, [None] * len(sizes)), dtypes.int64)
        given = convert(sizes, dtypes.int64)
        whole = where(given < 0, own, given)
        assert_less_equal(own, whole, message="An element does not fit row_shape.")
        return SparseTensor(where(ones(own, dtypes.bool_)), reshape(row, [-1]), whole)

    rows = mapped(source, make_sparse)
    return batch(rows.replace(spec=SparseTensorSpec(known, spec.dtype)), batch_size)


def _ragged_spec(splits: dtypes.DType, spec: TypeSpec) -> TypeSpec:
    if type(spec) is not TensorSpec or spec.shape.rank is None or spec.shape.is_fully_defined():
        return spec
    last = max(axis for axis, size in enumerate(spec.shape.as_list()) if size is None)
    return RaggedTensorSpec(spec.shape, spec.dtype, last, splits)
