"""Functions that read, write and list files, with tensors for names and contents."""

from __future__ import annotations

import os
from typing import Any

from feedline._base import dtypes, urls
from feedline._base.urls import StorageOptions
from feedline._ops.string_arguments import one_string
from feedline._program.program import Operation
from feedline._storage import files
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.tensor import Eager, Tensor


def _bound(filename: Any) -> Tensor:
    """A constant name goes into the plan, where its credentials must not."""
    tensor = one_string(filename, "filename")
    if isinstance(tensor, Eager) and urls.is_url(name := os.fsdecode(tensor.numpy())):
        return convert(os.fsencode(urls.bind(name)), dtypes.string)
    return tensor


def read_file(
    filename: Any, name: str | None = None, *, storage_options: StorageOptions = None
) -> Tensor:
    """All the bytes of a file, as one string.

    Args:
        filename: One path or URL.
        storage_options: For a URL, the options of its fsspec file system.

    Raises:
        errors.NotFoundError: If there is no such file.
    """
    access = urls.access_for_reading(storage_options)
    return apply("read_file", [_bound(filename)], dtypes.string, (), access=access)


def write_file(
    filename: Any, contents: Any, name: str | None = None, *, storage_options: StorageOptions = None
) -> None:
    """Makes or replaces a file, and makes any folders that it needs.

    Args:
        filename: One path or URL.
        contents: One string.
        storage_options: For a URL, the options of its fsspec file system.

    Raises:
        errors.OpError: If the file cannot be written.
    """
    inputs = [_bound(filename), one_string(contents, "contents")]
    apply_all(Operation("write_file", {"access": urls.access_for(storage_options)}), inputs, [])


def matching_files(
    pattern: Any, name: str | None = None, *, storage_options: StorageOptions = None
) -> Tensor:
    """The files and folders that match, as a sorted vector of names.

    They are chosen and checked as by `Dataset.list_files`, but there may be none.
    In a traced function, a constant pattern is matched once, and any other in Python.

    Args:
        pattern: A glob, or a list of globs.
        storage_options: For a URL, the options of its fsspec file system.
    """
    matches = files.data_matches(convert(pattern, dtypes.string), storage_options)
    return convert(list(map(os.fsencode, matches)), dtypes.string)
