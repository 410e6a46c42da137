"""Functions that read, write and list files, with tensors for names and contents."""

from __future__ import annotations

import os
from typing import Any

from feedline import _dtypes, _files, _glob
from feedline._ops.raw_bytes import one_string
from feedline._trace.dispatch import apply, apply_all
from feedline._trace.program import Operation
from feedline._values.convert import convert
from feedline._values.tensor import Tensor


def read_file(filename: Any, name: str | None = None) -> Tensor:
    """All the bytes of a local file, as one string."""
    return apply("read_file", [one_string(filename, "filename")], _dtypes.string, ())


def write_file(filename: Any, contents: Any, name: str | None = None) -> None:
    """Makes or replaces a local file, and makes any folders that it needs."""
    inputs = [one_string(filename, "filename"), one_string(contents, "contents")]
    apply_all(Operation("write_file"), inputs, [])


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    """The files and folders that match a glob or a list of globs, as a sorted vector of names.

    In a traced function, a constant pattern is matched once, and any other in Python.
    """
    patterns = _files.path_names(convert(pattern, _dtypes.string))
    names = sorted(os.fsencode(match) for each in patterns for match in _glob.glob(each))
    return convert(names, _dtypes.string)
