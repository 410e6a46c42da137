"""Matrix products and norms."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._ops.linear import (
    l2_normalize as l2_normalize,
    matmul as matmul,
    matvec as matvec,
    norm as norm,
    normalize as normalize,
)

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
