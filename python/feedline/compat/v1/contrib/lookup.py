"""Vocabularies."""

from feedline._base import namespace as _namespace
from feedline.compat._names.tables import (
    HashTable,
    index_table_from_file,
    index_table_from_tensor,
    index_to_string_table_from_file,
    index_to_string_table_from_tensor,
)
from feedline.lookup import KeyValueTensorInitializer, TextFileIndex, TextFileInitializer

_namespace.guard(__name__)
