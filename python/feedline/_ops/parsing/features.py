"""Feature specs: what to read from a record."""

from __future__ import annotations

from typing import Any, NamedTuple

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._values.convert import index_dtype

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
    """A feature with a known number of values, read as a dense tensor.

    Args:
        shape: The shape of one record's values. `[]` is one value.
        dtype: float32, int64 or string.
        default_value: What a record that lacks the feature gives, with as many values as `shape`
            holds. Without it, such a record is an error.
    """

    shape: Any
    dtype: Any
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A feature with any number of values, read as a `SparseTensor`.

    Args:
        dtype: float32, int64 or string.
    """

    dtype: Any


class FixedLenSequenceFeature(NamedTuple):
    """Any number of pieces of one shape, read as a dense tensor with a new first axis.

    The pieces are the steps of a feature list, or consecutive values of an ordinary feature. In a
    vector of records, the shorter ones are padded.

    Args:
        shape: The shape of one piece.
        dtype: float32, int64 or string.
        allow_missing: Lets a record lack the feature. An ordinary feature needs True.
        default_value: The scalar that pads an ordinary feature. By default it is 0 or `b""`.
    """

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class SparseFeature(NamedTuple):
    """A `SparseTensor` whose coordinates and values are stored as separate features.

    Args:
        index_key: The name of an int64 feature with the coordinates, or a list with one for each
            axis.
        value_key: The name of the feature with the values.
        dtype: float32, int64 or string.
        size: The size of each axis.
        already_sorted: Promises that the entries are sorted by their coordinates, so they are not
            sorted again.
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

    One record without a ragged partition gives a dense tensor.

    Args:
        dtype: float32, int64 or string.
        value_key: The name under which the values are stored. By default it is the spec's own key.
        partitions: A list such as `[RaggedFeature.RowLengths("lengths")]`. Each entry adds an axis,
            outermost first.
        row_splits_dtype: int32 or int64.
        validate: Checks that the partitions fit the values. Without it, one that does not fit gives
            a tensor whose rows are wrong.

    Raises:
        TypeError: If a dtype or a partition is not one of those above.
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
        dtype, row_splits_dtype = dtypes.as_dtype(dtype), index_dtype(row_splits_dtype)
        if dtype not in STORED_DTYPES:
            raise DTypeError(f"A feature must be float32, int64 or string, not {dtype.name}.")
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
