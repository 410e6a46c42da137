"""Tables from keys to values."""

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
from feedline.lookup import experimental as experimental

_namespace.guard(__name__)
