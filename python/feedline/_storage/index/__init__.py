"""Indexes of TFRecord files: how many records each has, and where they lie."""

from feedline._storage.index.cache import cache_folder
from feedline._storage.index.records import IndexedFile, RecordIndex, index_files

__all__ = ["IndexedFile", "RecordIndex", "cache_folder", "index_files"]
