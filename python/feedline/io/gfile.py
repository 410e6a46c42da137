"""File operations under TensorFlow's names, which raise the classes of `feedline.errors`.

Paths are `str`, `bytes` or path objects, and come back as `str`. They may be URLs, for which
`storage_options` go to fsspec.
"""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._storage.gfile import GFile
from feedline._storage.gfile_functions import (
    copy,
    exists,
    glob,
    isdir,
    join,
    listdir,
    makedirs,
    mkdir,
    remove,
    rename,
    rmtree,
    stat,
    walk,
)

__all__ = [
    "GFile",
    "copy",
    "exists",
    "glob",
    "isdir",
    "join",
    "listdir",
    "makedirs",
    "mkdir",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
