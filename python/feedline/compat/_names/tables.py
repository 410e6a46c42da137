"""Tables that a graph can look up in, and `contrib.lookup`'s ways to make them."""

from __future__ import annotations

from typing import Any

import numpy as np

import feedline as fl
from feedline._base.failures import ShapeError
from feedline._ops.table_contents import Initializer
from feedline._ops.tables import Table
from feedline.compat._graph.building import in_graph, no_op

_LINE, _NUMBER = fl.lookup.TextFileIndex.WHOLE_LINE, fl.lookup.TextFileIndex.LINE_NUMBER


class _InGraph(Table):
    lookup = in_graph(Table.lookup)

    @property
    def initializer(self) -> Any:
        """An operation that does nothing: a table is ready once it is made."""
        return no_op()

    init = initializer


class StaticHashTable(_InGraph, fl.lookup.StaticHashTable):
    """`feedline.lookup.StaticHashTable`, with an `initializer`."""

    size = in_graph(fl.lookup.StaticHashTable.size)


class StaticVocabularyTable(_InGraph, fl.lookup.StaticVocabularyTable):
    """`feedline.lookup.StaticVocabularyTable`, with an `initializer`."""

    size = in_graph(fl.lookup.StaticVocabularyTable.size)


def HashTable(
    initializer: Initializer, default_value: Any, shared_name: Any = None, name: str | None = None
) -> StaticHashTable:
    """A `lookup.StaticHashTable`. The names are labels."""
    return StaticHashTable(initializer, default_value, name)


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: None = None,
    key_dtype: Any = fl.string,
    name: str | None = None,
    key_column_index: int = _LINE,
    value_column_index: int = _NUMBER,
    delimiter: str = "\t",
) -> Any:
    """A table from each line of a file to its number.

    Other keys get one of `num_oov_buckets` further ids, or else `default_value`.
    """
    columns = key_dtype, key_column_index, fl.int64, value_column_index
    contents = fl.lookup.TextFileInitializer(vocabulary_file, *columns, vocab_size, delimiter)
    return _index_table(contents, num_oov_buckets, default_value, hasher_spec)


def index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: None = None,
    dtype: Any = fl.string,
    name: str | None = None,
) -> Any:
    """`index_table_from_file`, from each item of the vector `mapping` to its position."""
    contents = fl.lookup.KeyValueTensorInitializer(mapping, _positions(mapping), dtype)
    return _index_table(contents, num_oov_buckets, default_value, hasher_spec)


def _index_table(contents: Initializer, buckets: int, default: int, hasher_spec: None) -> Any:
    if hasher_spec is not None:
        raise ShapeError("Keys are hashed as by to_hash_bucket_fast. Leave out hasher_spec.")
    if buckets == 0:
        return StaticHashTable(contents, default)
    return StaticVocabularyTable(contents, buckets)


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: Any = "UNK",
    name: str | None = None,
    key_column_index: int = _NUMBER,
    value_column_index: int = _LINE,
    delimiter: str = "\t",
) -> StaticHashTable:
    """A table from the number of each line of a file to that line."""
    columns = fl.int64, key_column_index, fl.string, value_column_index
    contents = fl.lookup.TextFileInitializer(vocabulary_file, *columns, vocab_size, delimiter)
    return StaticHashTable(contents, default_value)


def index_to_string_table_from_tensor(
    mapping: Any, default_value: Any = "UNK", name: str | None = None
) -> StaticHashTable:
    """A table from each position in the vector `mapping` to the string there."""
    contents = fl.lookup.KeyValueTensorInitializer(_positions(mapping), mapping, None, fl.string)
    return StaticHashTable(contents, default_value)


def _positions(mapping: Any) -> Any:
    return np.arange(len(mapping), dtype=np.int64)
