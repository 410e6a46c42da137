"""Sparse tensors."""

import typing as _typing

from feedline import _namespace
from feedline._ops.sparse import reorder as reorder, to_dense as to_dense
from feedline._values.sparse import SparseTensor as SparseTensor

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
