"""Feature specs: what to read from a record."""

from __future__ import annotations

from typing import Any, NamedTuple

from feedline import _dtypes


class FixedLenFeature(NamedTuple):
    """A feature with a known number of values, read as a dense tensor of `shape`.

    A record that lacks it gives `default_value`, which must have as many values, or else fails.
    """

    shape: Any
    dtype: Any
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A feature with any number of values, read as a `SparseTensor`."""

    dtype: Any


class FixedLenSequenceFeature(NamedTuple):
    """Any number of pieces of `shape`, read as a dense tensor with a new first axis.

    The pieces are a feature list's steps, or consecutive values of an ordinary feature; the latter
    needs `allow_missing=True`. In a vector of records the shorter ones are padded, with the scalar
    `default_value` for an ordinary feature, and otherwise with 0 or `b""`.
    """

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class SparseFeature(NamedTuple):
    """A `SparseTensor` of `size`, whose coordinates and values are stored as separate features.

    `index_key` names one int64 feature for each axis. The entries are sorted by their coordinates,
    unless `already_sorted` promises that they are.
    """

    index_key: Any
    value_key: Any
    dtype: Any
    size: Any
    already_sorted: bool = False


class RaggedFeature(NamedTuple):
    """A feature with any number of values, read as a `RaggedTensor`."""

    dtype: Any
    value_key: Any = None
    partitions: Any = ()
    row_splits_dtype: Any = _dtypes.int32
    validate: bool = False
