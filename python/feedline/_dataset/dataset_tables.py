"""Lookup tables whose contents come from a dataset."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._dataset.dataset import Dataset
from feedline._ops.casts import cast
from feedline._ops.table_contents import Initializer
from feedline._ops.tables import StaticHashTable, StaticVocabularyTable
from feedline._plan.stage import INFINITE
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Array

_BATCH_SIZE = 4096
_FAST_HASH = ("fasthash", None)


class DatasetInitializer(Initializer):
    """A table's contents, from a dataset that is read when the table is made.

    Args:
        dataset: Pairs of a scalar key and a scalar value.

    Raises:
        ValueError: The elements are not such pairs, or there is no end to them.
    """

    def __init__(self, dataset: Dataset) -> None:
        spec = dataset.element_spec
        if not (isinstance(spec, tuple) and len(spec) == 2 and all(map(_is_scalar, spec))):
            raise DTypeError(f"A table needs pairs of a scalar key and value, not {spec}.")
        if dataset._node.cardinality == INFINITE:
            raise ShapeError("A table cannot be made of a dataset that has no end.")
        self._dataset = dataset
        self._key_dtype, self._value_dtype = spec[0].dtype, spec[1].dtype

    def _contents(self) -> tuple[Array, Array]:
        empty = np.empty(0, self._key_dtype._numpy), np.empty(0, self._value_dtype._numpy)
        batches = [empty, *self._dataset.batch(_BATCH_SIZE).as_numpy_iterator()]
        keys, values = map(np.concatenate, zip(*batches, strict=True))
        return keys, values


def _is_scalar(spec: Any) -> bool:
    return isinstance(spec, TensorSpec) and spec.shape.is_compatible_with(())


def table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = None,
    hasher_spec: Any = _FAST_HASH,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> StaticHashTable | StaticVocabularyTable:
    """Makes a lookup table of a dataset of keys and values.

    Args:
        dataset: Pairs of a scalar key and a scalar value.
        num_oov_buckets: If it is not 0, other keys are hashed to this many ids, as in
            `lookup.StaticVocabularyTable`.
        vocab_size: Uses only this many pairs. The dataset must have them.
        default_value: What other keys give without buckets. By default it is -1 or `b""`.
        hasher_spec: Must be the default, which is the hash of `strings.to_hash_bucket_fast`.
        key_dtype: With buckets, the type of the keys to be looked up.

    Raises:
        ValueError: The elements are not such pairs, or an argument is out of range.
    """
    if tuple(hasher_spec) != _FAST_HASH:
        raise ShapeError("Leave out hasher_spec: tables hash with to_hash_bucket_fast.")
    if vocab_size is not None and vocab_size < 1:
        raise ShapeError(f"vocab_size must be at least 1, not {vocab_size}.")
    contents = DatasetInitializer(dataset if vocab_size is None else dataset.take(vocab_size))
    table: StaticHashTable | StaticVocabularyTable
    if num_oov_buckets:
        table = StaticVocabularyTable(contents, num_oov_buckets, key_dtype, name)
    else:
        if default_value is None:
            is_text = contents.value_dtype is dtypes.string
            default_value = "" if is_text else cast(-1, contents.value_dtype)
        table = StaticHashTable(contents, default_value, name)
    if (size := int(table.size()) - num_oov_buckets) < (vocab_size or 0):
        raise ShapeError(f"vocab_size is {vocab_size}, but the dataset has {size} keys.")
    return table


def index_table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: Any = _FAST_HASH,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> StaticHashTable | StaticVocabularyTable:
    """Makes a lookup table from each key of a dataset to its position, counting from 0.

    Args:
        dataset: Scalar keys.
        num_oov_buckets: As for `table_from_dataset`.
        vocab_size: Uses only this many keys. The dataset must have them.
        default_value: What other keys give without buckets.
        hasher_spec: Must be the default.
        key_dtype: With buckets, the type of the keys to be looked up.

    Example:
        >>> words = tf.data.Dataset.from_tensor_slices(["cat", "dog"])
        >>> int(tf.data.experimental.index_table_from_dataset(words)["dog"])
        1
    """
    pairs = dataset.enumerate().map(lambda position, key: (key, position))
    options = num_oov_buckets, vocab_size, default_value, hasher_spec, key_dtype, name
    return table_from_dataset(pairs, *options)
