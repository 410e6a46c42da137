"""Functions over nested lists, tuples and dicts, such as the elements of a dataset."""

from feedline._base import namespace as _namespace
from feedline._base.nest import (
    assert_same_structure,
    flatten,
    is_nested,
    map_structure,
    pack_sequence_as,
)

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]

_namespace.guard(__name__)
