"""Tables from keys to values."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._ops.table_contents import (
    KeyValueTensorInitializer as KeyValueTensorInitializer,
    TextFileIndex as TextFileIndex,
    TextFileInitializer as TextFileInitializer,
)
from feedline._ops.tables import (
    StaticHashTable as StaticHashTable,
    StaticVocabularyTable as StaticVocabularyTable,
)

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
