"""Set operations along the last axis of dense and sparse tensors."""

from feedline._base import namespace as _namespace
from feedline._ops.sets import (
    difference as difference,
    intersection as intersection,
    size as size,
    union as union,
)

_namespace.guard(__name__)
