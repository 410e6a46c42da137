"""Tables whose contents change."""

from feedline._base import namespace as _namespace
from feedline._ops.mutable_tables import (
    DenseHashTable as DenseHashTable,
    MutableHashTable as MutableHashTable,
)

_namespace.guard(__name__)
