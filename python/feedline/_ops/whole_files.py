"""Functions that read, write and list files, with tensors for names and contents."""

from __future__ import annotations

import os
from typing import Any

from feedline import _dtypes, _files, _urls
from feedline._ops.string_arguments import one_string
from feedline._trace.dispatch import apply, apply_all
from feedline._trace.program import Operation
from feedline._urls import StorageOptions
from feedline._values.convert import convert
from feedline._values.tensor import Eager, Tensor


def _bound(filename: Any) -> Tensor:
    """A constant name goes into the plan, where its credentials must not."""
    tensor = one_string(filename, "filename")
    if isinstance(tensor, Eager) and _urls.is_url(name := os.fsdecode(tensor.numpy())):
        return convert(os.fsencode(_urls.bind(name)), _dtypes.string)
    return tensor


def read_file(
    filename: Any, name: str | None = None, *, storage_options: StorageOptions = None
) -> Tensor:
    """All the bytes of a file, as one string. For a URL, `storage_options` go to fsspec."""
    access = _urls.access_for_reading(storage_options)
    return apply("read_file", [_bound(filename)], _dtypes.string, (), access=access)


def write_file(
    filename: Any, contents: Any, name: str | None = None, *, storage_options: StorageOptions = None
) -> None:
    """Makes or replaces a file, and makes any folders that it needs."""
    inputs = [_bound(filename), one_string(contents, "contents")]
    apply_all(Operation("write_file", {"access": _urls.access_for(storage_options)}), inputs, [])


def matching_files(
    pattern: Any, name: str | None = None, *, storage_options: StorageOptions = None
) -> Tensor:
    """The files and folders that match a glob or a list of globs, as a sorted vector of names.

    They are chosen and checked as by `Dataset.list_files`, but there may be none.
    In a traced function, a constant pattern is matched once, and any other in Python.
    """
    matches = _files.data_matches(convert(pattern, _dtypes.string), storage_options)
    return convert(list(map(os.fsencode, matches)), _dtypes.string)
