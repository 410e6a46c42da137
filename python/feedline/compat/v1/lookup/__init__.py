"""`feedline.lookup`, for graphs."""

from feedline.compat import _layering
from feedline.compat._names.tables import StaticHashTable, StaticVocabularyTable

__getattr__, __dir__ = _layering.over(__name__)
