"""Functions on string tensors."""

import typing as _typing

from feedline import _namespace
from feedline._ops.raw_bytes import length as length

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
