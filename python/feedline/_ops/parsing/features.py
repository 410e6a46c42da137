"""Feature specs: what to read from a record."""

from __future__ import annotations

from typing import Any, NamedTuple

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError

STORED_DTYPES = (dtypes.string, dtypes.float32, dtypes.int64)
# What the core calls each kind of partition.
ENCODINGS = {
    "RowSplits": "splits",
    "RowLengths": "lengths",
    "RowStarts": "starts",
    "RowLimits": "limits",
    "ValueRowIds": "rowids",
    "UniformRowLength": "uniform",
}


def key_bytes(key: Any) -> bytes:
    if not isinstance(key, (str, bytes)):
        raise DTypeError(f"A feature's name must be a string, not {key!r}.")
    return key.encode("utf-8", "surrogateescape") if isinstance(key, str) else key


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


class _RaggedFields(NamedTuple):
    dtype: Any
    value_key: Any
    partitions: Any
    row_splits_dtype: Any
    validate: bool


class RaggedFeature(_RaggedFields):
    """A feature with any number of values, read as a `RaggedTensor`.

    The values are stored under `value_key`, or else under the spec's own key. Each of `partitions`,
    outermost first, adds an axis. One record without a ragged partition gives a dense tensor.

    Set `validate` unless the partitions are known to fit the values: without it, one that does not
    gives a tensor whose rows are wrong.
    """

    __slots__ = ()

    class RowSplits(NamedTuple):
        """The int64 feature `key` holds where each row starts, and where the last one ends."""

        key: str

    class RowLengths(NamedTuple):
        """The int64 feature `key` holds the length of each row."""

        key: str

    class RowStarts(NamedTuple):
        """The int64 feature `key` holds where each row starts."""

        key: str

    class RowLimits(NamedTuple):
        """The int64 feature `key` holds where each row ends."""

        key: str

    class ValueRowIds(NamedTuple):
        """The int64 feature `key` holds the row of each value, in rising order."""

        key: str

    class UniformRowLength(NamedTuple):
        """Every row has this `length`."""

        length: int

    def __new__(
        cls,
        dtype: Any,
        value_key: str | None = None,
        partitions: Any = (),
        row_splits_dtype: Any = dtypes.int32,
        validate: bool = False,
    ) -> RaggedFeature:
        if value_key is not None and not (isinstance(value_key, str) and value_key):
            raise ShapeError(f"value_key must be a str that is not empty, not {value_key!r}.")
        dtype, row_splits_dtype = dtypes.as_dtype(dtype), dtypes.as_dtype(row_splits_dtype)
        if dtype not in STORED_DTYPES:
            raise DTypeError(f"A feature must be float32, int64 or string, not {dtype.name}.")
        if row_splits_dtype not in (dtypes.int32, dtypes.int64):
            raise DTypeError(f"row_splits_dtype must be int32 or int64, not {row_splits_dtype}.")
        if not isinstance(partitions, (list, tuple)) or any(
            type(partition).__name__ not in ENCODINGS for partition in partitions
        ):
            raise DTypeError(
                f"partitions must be a list of RaggedFeature's {', '.join(ENCODINGS)}, "
                f"not {partitions!r}."
            )
        if not isinstance(validate, bool):
            raise DTypeError(f"validate must be True or False, not {validate!r}.")
        return super().__new__(cls, dtype, value_key, partitions, row_splits_dtype, validate)
