"""File operations under TensorFlow's names, which raise the classes of `feedline.errors`.

Paths are `str`, `bytes` or path objects, and come back as `str`. They may be URLs, for which
`storage_options` go to fsspec.
"""

from feedline._base import namespace as _namespace
from feedline._storage.gfile import GFile as GFile
from feedline._storage.gfile_functions import (
    copy as copy,
    exists as exists,
    glob as glob,
    isdir as isdir,
    join as join,
    listdir as listdir,
    makedirs as makedirs,
    mkdir as mkdir,
    remove as remove,
    rename as rename,
    rmtree as rmtree,
    stat as stat,
    walk as walk,
)

_namespace.guard(__name__)
