"""Tables whose contents change."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import ShapeError
from feedline._ops.assertions import assert_none_equal
from feedline._ops.broadcasting import on_stored_values
from feedline._ops.tables import Table
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all, run_now
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Eager, Tensor


class _Entries(Eager):
    """The core's table, as an operation's attribute. It is pickled as its contents."""

    def __init__(self, key_dtype: DType, model: Tensor, *contents: Tensor) -> None:
        (table,) = run_now("new_mutable_table", [model], keys=key_dtype)
        assert isinstance(table, Eager)
        super().__init__(table._array, dtypes.variant)
        self._types = key_dtype, model
        if contents:
            run_now("table_insert", contents, table=self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Entries, (*self._types, *run_now("table_contents", [], table=self))


class MutableHashTable(Table):
    """Maps strings or integers to values, and can be changed at any time.

    A traced function that uses it runs for one element at a time, in order, whatever its
    `num_parallel_calls`. Pipelines read ahead, so change it from outside only between loops. A
    worker process gets a copy, and a saved position does not hold its contents. For fixed
    contents, `StaticHashTable` is faster.

    Args:
        key_dtype: string, int32 or int64.
        value_dtype: The type of the values.
        default_value: What other keys give. All values have its shape.
        checkpoint: Has no effect.
        experimental_is_anonymous: Has no effect.

    Example:
        >>> table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
        >>> table.insert(["cat"], [7])
        >>> table.lookup(["cat", "cow"]).numpy().tolist()
        [7, -1]
    """

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype), name)
        self._default = convert(default_value, self._value_dtype)
        self._entries = _Entries(self._key_dtype, self._default)

    def lookup(  # type: ignore[override]
        self, keys: T | TensorLike, dynamic_default_values: Any = None, name: str | None = None
    ) -> T:
        """The value for each key of a dense, sparse or ragged tensor. `table[keys]` is the same.

        Args:
            keys: Keys of the table's `key_dtype`.
            dynamic_default_values: One value, or one for each key, in place of `default_value`.
        """
        default = self._default if dynamic_default_values is None else dynamic_default_values

        def find(keys: Any) -> Tensor:
            inputs = [self._keys(keys), convert(default, self._value_dtype)]
            shape = inputs[0].shape.concatenate(self._default.shape)
            return self._call("table_find", inputs, (self._value_dtype, shape))[0]

        return on_stored_values(find, keys)

    def insert(self, keys: Any, values: Any, name: str | None = None) -> None:
        """Sets the value of each key.

        Args:
            keys: Keys of the table's `key_dtype`.
            values: A value for each.

        Raises:
            errors.InvalidArgumentError: If the shapes do not fit together.
        """
        self._call("table_insert", [self._keys(keys), convert(values, self._value_dtype)])

    def remove(self, keys: Any, name: str | None = None) -> None:
        """Removes those of the keys that it has.

        Args:
            keys: Keys of the table's `key_dtype`.
        """
        self._call("table_remove", [self._keys(keys)])

    def size(self, name: str | None = None) -> Tensor:
        """The number of keys, as int64."""
        return self._call("table_size", [], (dtypes.int64, ()))[0]

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """The keys and their values."""
        types = (self._key_dtype, [None]), (self._value_dtype, [None, *self._default.shape])
        keys, values = self._call("table_contents", [], *types)
        return keys, values

    def _keys(self, keys: Any) -> Tensor:
        return convert(keys, self._key_dtype)

    def _call(self, name: str, inputs: list[Tensor], *outputs: Any) -> list[Tensor]:
        return apply_all(Operation(name, {"table": self._entries}), inputs, outputs)


class DenseHashTable(MutableHashTable):
    """A `MutableHashTable` that refuses two keys, which TensorFlow needs as markers.

    Args:
        key_dtype: string, int32 or int64.
        value_dtype: The type of the values.
        default_value: What other keys give. All values have its shape.
        empty_key: A scalar that is never used as a key.
        deleted_key: Another.
        initial_num_buckets: A hint, which has no effect.
        checkpoint: Has no effect.
        experimental_is_anonymous: Has no effect.

    Raises:
        ValueError: If one of those keys is not a scalar.
    """

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str = "MutableDenseHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(key_dtype, value_dtype, default_value, name)
        self._markers = [convert(key, self._key_dtype) for key in (empty_key, deleted_key)]
        if any(key.shape.rank != 0 for key in self._markers):
            raise ShapeError("Keys must be scalars. Join the parts of a longer one into a string.")

    def lookup(self, keys: T | TensorLike, name: str | None = None) -> T:  # type: ignore[override]
        """The value for each key. `table[keys]` is the same.

        Args:
            keys: Keys of the table's `key_dtype`.
        """
        return super().lookup(keys)

    insert_or_assign = MutableHashTable.insert
    erase = MutableHashTable.remove

    def _keys(self, keys: Any) -> Tensor:
        tensor = super()._keys(keys)
        for marker in self._markers:
            assert_none_equal(tensor, marker, message="A key is the empty_key or the deleted_key.")
        return tensor
