"""The stage that keeps the elements of an epoch."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from feedline._base import dtypes as _dtypes
from feedline._base.failures import DTypeError
from feedline._base.paths import local_path
from feedline._ops.logic import where
from feedline._plan.node import Counter, Node, new_counter
from feedline._plan.passes import counters_of
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Symbolic, Tensor


def cache(
    source: Node, filename: Any, suffix: str, describe: Callable[[Node], str | Tensor]
) -> Node:
    """A file's name gets the `suffix`, and its header what `describe` says of the source."""
    dtypes = [dtype for dtype, _ in structure.component_types(source.spec)]
    filename = _filename_setting(filename, suffix)
    is_file = isinstance(filename, Symbolic) or bool(filename)
    if _dtypes.variant in dtypes and is_file:
        raise DTypeError(f"A file cannot hold elements of {source.spec}. Cache them in memory.")
    attrs = {
        "filename": filename,
        "description": describe(source) if is_file else "",
        "dtypes": dtypes,
        "store": _new_store(),
        "counter": new_counter(),
        "filled": new_counter(),
        "filled_from": [(each, Counter()) for each in counters_of(source)],
    }
    return Node("cache", [source], attrs, source.spec, source.cardinality)


def _filename_setting(filename: Any, suffix: str) -> bytes | Symbolic:
    tensor = convert(filename)
    if tensor.dtype is not _dtypes.string or not tensor.shape.is_compatible_with(()):
        raise DTypeError(f"filename must be one string or path, not {filename!r}.")
    if isinstance(tensor, Symbolic):
        named: Symbolic = where(tensor == "", tensor, tensor + suffix) if suffix else tensor
        return named
    return os.fsencode(local_path(tensor.numpy(), "cache") + suffix) if tensor.numpy() else b""


class _Store(Eager):
    """The core's memory for one cache. A pickled data set starts with an empty one."""

    def emptied(self) -> Tensor:
        return _new_store()

    def __reduce__(self) -> tuple[Any, ...]:
        return _new_store, ()


def _new_store() -> Tensor:
    store = apply("new_cache", [], _dtypes.variant, (), can_fail=False)
    return _Store(store._array, _dtypes.variant) if isinstance(store, Eager) else store
