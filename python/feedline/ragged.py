"""Making ragged tensors, and applying functions to them."""

import typing as _typing

from feedline import _namespace
from feedline._ragged.functions import constant as constant, map_flat_values as map_flat_values

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
