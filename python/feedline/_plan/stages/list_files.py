"""The source of the file names that match patterns."""

from __future__ import annotations

import os
from typing import Any

from feedline._base import dtypes, urls
from feedline._base.urls import StorageOptions
from feedline._plan.stage import Stage
from feedline._plan.stages.shuffle import shuffle
from feedline._plan.stages.tensors import from_tensor_slices
from feedline._storage import files as _files
from feedline._values.convert import convert


def list_files(
    file_pattern: Any, shuffled: bool | None, seed: Any, storage_options: StorageOptions
) -> Stage:
    names = _files.match_files(file_pattern, storage_options)
    files = from_tensor_slices(convert(list(map(os.fsencode, names)), dtypes.string))
    files = files.replace(listing=urls.Listing(names))
    return shuffle(files, len(names), seed) if shuffled is None or shuffled else files
