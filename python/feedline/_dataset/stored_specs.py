"""Element specs as Python literals, which a file can hold without holding code."""

from __future__ import annotations

from collections import OrderedDict, namedtuple
from collections.abc import Mapping
from functools import cache
from typing import Any

from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError
from feedline._base.shape import TensorShape
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.sparse import SparseTensorSpec
from feedline._values.spec import NoneSpec, TensorSpec

# These names are part of the format.
_LEAVES = {
    "dense": TensorSpec,
    "sparse": SparseTensorSpec,
    "ragged": RaggedTensorSpec,
    "none": NoneSpec,
}


def spec_as_literal(spec: Any) -> Any:
    """A pair of a kind and its contents."""
    if isinstance(spec, Mapping) and all(type(key) in (str, bytes, int) for key in spec):
        kind = "ordered" if isinstance(spec, OrderedDict) else "dict"
        return kind, {key: spec_as_literal(part) for key, part in spec.items()}
    if isinstance(spec, tuple):
        parts = list(map(spec_as_literal, spec))
        fields = getattr(spec, "_fields", None)
        return ("named", (type(spec).__name__, fields, parts)) if fields else ("tuple", parts)
    for kind, cls in _LEAVES.items():
        if type(spec) is cls:
            return kind, list(map(_field_as_literal, spec._fields()))
    raise DTypeError(
        f"Cannot save elements that hold {spec!r}. They may hold dense, sparse and ragged tensors, "
        "in tuples and in dicts whose keys are text or integers."
    )


def _field_as_literal(field: Any) -> Any:
    if isinstance(field, TensorShape):
        return None if field.rank is None else field.as_list()
    return field.name if isinstance(field, DType) else field


def spec_from_literal(literal: Any) -> Any:
    kind, contents = literal
    if kind in ("dict", "ordered"):
        entries = {key: spec_from_literal(part) for key, part in contents.items()}
        return OrderedDict(entries) if kind == "ordered" else entries
    if kind == "named":
        name, fields, parts = contents
        return _named(name, fields, tuple(map(spec_from_literal, parts)))
    return tuple(map(spec_from_literal, contents)) if kind == "tuple" else _LEAVES[kind](*contents)


def _named(name: str, fields: tuple[str, ...], parts: tuple[Any, ...]) -> Any:
    return _named_class(name, fields)(*parts)


@cache
def _named_class(name: str, fields: tuple[str, ...]) -> Any:
    """It stands in for the user's class. No module has it, so pickles make it anew."""
    base = namedtuple(name, fields)  # type: ignore[misc]
    return type(name, (base,), {"__reduce__": lambda self: (_named, (name, fields, tuple(self)))})
