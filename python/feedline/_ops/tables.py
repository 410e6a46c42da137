"""Tables that never change. Each is built once, and shared by every call, iterator and thread."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.namespace import plain_repr, shown_as
from feedline._ops.broadcasting import on_stored_values
from feedline._ops.casts import cast
from feedline._ops.elementwise import add
from feedline._ops.logic import equal, where
from feedline._ops.string_numbers import as_string, to_hash_bucket_fast
from feedline._ops.table_contents import Initializer, KeysAndValues
from feedline._values.convert import convert
from feedline._values.dispatch import apply, run_now
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Array, Eager, Tensor


@shown_as("Tensor")
class _Handle(Eager):
    """The core's table, as an operation's attribute. It is pickled as its contents."""

    def __init__(self, keys: Array, values: Array) -> None:
        table, size = run_now("build_table", [Eager.of(keys), Eager.of(values)])
        assert isinstance(table, Eager)
        super().__init__(table._array, dtypes.variant)
        self.keys, self.values, self.size = keys, values, int(size.numpy())

    def __reduce__(self) -> tuple[Any, ...]:
        return _Handle, (self.keys, self.values)


class Table(KeysAndValues):
    __repr__ = plain_repr

    def __init__(self, key_dtype: DType, value_dtype: DType, name: str) -> None:
        if key_dtype not in (dtypes.string, dtypes.int32, dtypes.int64):
            raise DTypeError(f"A table's keys are string, int32 or int64, not {key_dtype.name}.")
        self._key_dtype, self._value_dtype, self._name = key_dtype, value_dtype, name

    @property
    def name(self) -> str:
        """A label."""
        return self._name

    def lookup(self, keys: T | TensorLike, name: str | None = None) -> T:
        """The value for each key of a dense, sparse or ragged tensor. `table[keys]` is the same.

        Args:
            keys: Keys of the table's `key_dtype`.

        Raises:
            TypeError: If they have another dtype.
        """
        return on_stored_values(lambda keys: self._values_of(convert(keys, self._key_dtype)), keys)

    def __getitem__(self, keys: T | TensorLike) -> T:
        return self.lookup(keys)

    def _values_of(self, keys: Tensor) -> Tensor:
        raise NotImplementedError


class StaticHashTable(Table):
    """Maps strings or integers to values, and any other key to `default_value`.

    Args:
        initializer: The keys and their values: a `KeyValueTensorInitializer` or a
            `TextFileInitializer`.
        default_value: The scalar that any other key gives.
        experimental_is_anonymous: Has no effect.

    Raises:
        TypeError: If the keys are not string, int32 or int64.
        errors.FailedPreconditionError: If a key is given twice with different values.

    Example:
        >>> contents = tf.lookup.KeyValueTensorInitializer(["cat", "dog"], [0, 1])
        >>> table = tf.lookup.StaticHashTable(contents, default_value=-1)
        >>> table.lookup(["dog", "cow"]).numpy().tolist()
        [1, -1]
    """

    def __init__(
        self,
        initializer: Initializer,
        default_value: Any,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(initializer.key_dtype, initializer.value_dtype, name or "hash_table")
        self._default = convert(default_value, self._value_dtype)
        if self._default.shape.rank != 0:
            raise ShapeError(f"default_value must be a scalar, not {self._default.shape}.")
        self._handle = _Handle(*initializer._contents())

    @property
    def default_value(self) -> Tensor:
        """The value of keys that are not in the table."""
        return self._default

    def size(self, name: str | None = None) -> Tensor:
        """The number of keys, as int64."""
        return convert(self._handle.size, dtypes.int64)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """The keys and their values, in the order in which they were given."""
        firsts = np.sort(np.unique(self._handle.keys, return_index=True)[1])
        return Eager.of(self._handle.keys[firsts]), Eager.of(self._handle.values[firsts])

    def _values_of(self, keys: Tensor) -> Tensor:
        inputs, dtype = [keys, self._default], self._value_dtype
        return apply("table_lookup", inputs, dtype, keys.shape, can_fail=False, table=self._handle)


class StaticVocabularyTable(Table):
    """Maps a vocabulary to int64 ids, and hashes other keys to the ids that follow its size.

    Args:
        initializer: The vocabulary, with string or int64 keys and int64 values; or None.
        num_oov_buckets: How many ids there are for keys outside the vocabulary.
        lookup_key_dtype: The type of the keys to be looked up, if not that of the vocabulary's.
        experimental_is_anonymous: Changes nothing.

    Raises:
        TypeError: If the ids are not int64.
        ValueError: If `num_oov_buckets` is not positive.

    Example:
        >>> contents = tf.lookup.KeyValueTensorInitializer(["cat"], [0], value_dtype=tf.int64)
        >>> tf.lookup.StaticVocabularyTable(contents, 1).lookup(["cat", "cow"]).numpy().tolist()
        [0, 1]
    """

    _UNKNOWN = -1

    def __init__(
        self,
        initializer: Initializer | None,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        if num_oov_buckets < 1:
            raise ShapeError(f"num_oov_buckets must be at least 1, not {num_oov_buckets}.")
        stored = dtypes.string if initializer is None else initializer.key_dtype
        asked = stored if lookup_key_dtype is None else dtypes.as_dtype(lookup_key_dtype)
        super().__init__(asked, dtypes.int64, name or "vocabulary_table")
        self._buckets = num_oov_buckets
        self._known = None
        if initializer is not None:
            if initializer.value_dtype is not dtypes.int64:
                raise DTypeError(f"Ids must be int64, not {initializer.value_dtype.name}.")
            if stored.is_integer != asked.is_integer:
                raise DTypeError(f"{asked.name} keys cannot be found among {stored.name} ones.")
            self._known = StaticHashTable(initializer, self._UNKNOWN)

    def size(self, name: str | None = None) -> Tensor:
        """The size of the vocabulary plus the number of buckets, as int64."""
        known = 0 if self._known is None else self._known._handle.size
        return convert(known + self._buckets, dtypes.int64)

    def _values_of(self, keys: Tensor) -> Tensor:
        text = as_string(keys) if keys.dtype.is_integer else keys
        ids: Tensor = to_hash_bucket_fast(text, self._buckets)
        if self._known is not None:
            found = self._known.lookup(cast(keys, self._known.key_dtype))
            ids = where(equal(found, self._UNKNOWN), add(ids, self._known.size()), found)
        return ids
