"""Feature crosses: for each row, every way to pick one value of each feature."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.text import as_bytes
from feedline._ops import static
from feedline._ops.broadcasting import INTEGER, STRING, require
from feedline._ops.casts import cast
from feedline._ops.ragged.conversions import with_ragged_rank
from feedline._ops.string_numbers import as_string, signed_bits
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor, dense_or_ragged, divide, with_splits
from feedline._values.sparse import SparseTensor

_SEPARATOR = "_X_"
_HASH_KEY = 0xDECAFCAFFE


def ragged_cross(inputs: Sequence[Any], name: str | None = None) -> RaggedTensor:
    """For each row, every way to pick one value of each feature, joined with "_X_".

    Args:
        inputs: A list of dense, sparse or ragged matrices of strings or integers, with equally many
            rows.

    Example:
        >>> tf.ragged.cross([tf.ragged.constant([["a", "b"]]), tf.constant([[1]])]).to_list()
        [[b'a_X_1', b'b_X_1']]
    """
    return _cross(_features(inputs), _SEPARATOR)


def ragged_cross_hashed(
    inputs: Sequence[Any],
    num_buckets: int = 0,
    hash_key: int | None = None,
    name: str | None = None,
) -> RaggedTensor:
    """`ragged.cross`, with TensorFlow's int64 hash in place of each string.

    Args:
        inputs: As for `ragged.cross`.
        num_buckets: If it is not 0, the hashes are less than this.
        hash_key: A number that changes all hashes.
    """
    return _cross_hashed(_features(inputs), num_buckets, hash_key)


def sparse_cross(
    inputs: Sequence[Any], name: str | None = None, separator: str | bytes | None = None
) -> SparseTensor:
    """`ragged.cross`, as a sparse tensor. The sparse features come before the others in each cross.

    Args:
        inputs: As for `ragged.cross`.
        separator: What goes between the values, in place of "_X_".
    """
    features = _features(inputs, sparse_first=True)
    return _cross(features, _SEPARATOR if separator is None else separator).to_sparse()


def sparse_cross_hashed(
    inputs: Sequence[Any],
    num_buckets: int = 0,
    hash_key: int | None = None,
    name: str | None = None,
) -> SparseTensor:
    """`sparse.cross`, with TensorFlow's int64 hash in place of each string.

    Args:
        inputs: As for `ragged.cross`.
        num_buckets: If it is not 0, the hashes are less than this.
        hash_key: A number that changes all hashes.
    """
    return _cross_hashed(_features(inputs, sparse_first=True), num_buckets, hash_key).to_sparse()


def _features(inputs: Sequence[Any], sparse_first: bool = False) -> list[RaggedTensor]:
    if not isinstance(inputs, (list, tuple)) or not inputs:
        raise DTypeError(f"Expected a list of one or more features, not {inputs!r}.")
    if sparse_first:
        inputs = sorted(inputs, key=lambda each: not isinstance(each, SparseTensor))
    return [_rows(each) for each in inputs]


def _rows(feature: Any) -> Any:
    if not isinstance(feature, SparseTensor):
        feature = dense_or_ragged(feature)
    require("A cross", feature.dtype, INTEGER + STRING)
    static.with_rank(feature.shape, 2, "A feature to cross must have two axes")
    if isinstance(feature, SparseTensor):
        indices, values, sizes = feature._components()
        feature = divide(values, "rowids", indices[:, 0], True, sizes[0])
    return with_ragged_rank(feature, 1, dtypes.int64)


def _cross(features: list[RaggedTensor], separator: str | bytes) -> RaggedTensor:
    operation = Operation("cross", {"separator": as_bytes(separator)})
    values = [as_string(each.values) if each.dtype.is_integer else each.values for each in features]
    return _apply(operation, features, values, dtypes.string)


def _cross_hashed(features: list[RaggedTensor], buckets: int, key: int | None) -> RaggedTensor:
    if not 0 <= operator.index(buckets) < 2**63:
        raise ShapeError(f"num_buckets must be from 0 to 2**63 - 1, not {buckets}.")
    attrs = {"buckets": buckets, "key": signed_bits(_HASH_KEY if key is None else key)}
    values = [
        cast(each.values, dtypes.int64) if each.dtype.is_integer else each.values
        for each in features
    ]
    return _apply(Operation("cross_hashed", attrs), features, values, dtypes.int64)


def _apply(
    operation: Operation, features: list[RaggedTensor], values: list[Any], dtype: dtypes.DType
) -> RaggedTensor:
    splits = [convert(each.row_splits) for each in features]
    shape = static.merged([each.shape for each in splits], "Features need equally many rows")
    parts = [convert(part) for pair in zip(values, splits, strict=True) for part in pair]
    crosses, rows = apply_all(operation, parts, [(dtype, [None]), (dtypes.int64, shape)])
    return with_splits(crosses, rows)
