"""The stage that keeps a pass."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from feedline._base import dtypes as _dtypes, nest
from feedline._base.failures import DTypeError
from feedline._base.paths import local_path
from feedline._dataset.base import DatasetBase, dataset_of
from feedline._dataset.sharing.shares import SHARE_SETTINGS
from feedline._ops.logic import where
from feedline._plan.node import Counter, Node, new_counter
from feedline._plan.passes import counters_of, inner_plans
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Symbolic, Tensor

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset


class Caching(DatasetBase):
    def cache(self, filename: Any = "", name: str | None = None) -> Dataset:
        """Keeps the elements of the first pass that reaches the end, and gives them ever after.

        So a shuffle or a random operation before this happens only once. Without a `filename`,
        they are kept in memory, for this data set and all that are derived from it.

        With one, they go to the file `filename + ".feedline-cache"`, which appears only once it is
        whole. Later runs read it instead of the input if they have the same stages, functions,
        seeds and files when they call `cache`. Otherwise they replace it. If it is damaged they
        raise `DataLossError`, and if it has another element spec, `FailedPreconditionError`.
        A pass with an error in it leaves no file. After `distribute` or `shard`, each share has a
        file of its own, such as `filename.part-0-of-2.feedline-cache`.
        """
        source = self._node
        dtypes = [dtype for dtype, _ in structure.component_types(source.spec)]
        filename = _filename_setting(filename, _share_suffix(source))
        is_file = isinstance(filename, Symbolic) or bool(filename)
        if _dtypes.variant in dtypes and is_file:
            raise DTypeError(f"A file cannot hold elements of {source.spec}. Cache them in memory.")
        attrs = {
            "filename": filename,
            "description": file_description(source) if is_file else "",
            "dtypes": dtypes,
            "store": _new_store(),
            "counter": new_counter(),
            "filled": new_counter(),
            "filled_from": [(each, Counter()) for each in counters_of(source)],
        }
        return dataset_of(Node("cache", [source], attrs, source.spec, source.cardinality))


def _filename_setting(filename: Any, suffix: str) -> bytes | Symbolic:
    tensor = convert(filename)
    if tensor.dtype is not _dtypes.string or not tensor.shape.is_compatible_with(()):
        raise DTypeError(f"filename must be one string or path, not {filename!r}.")
    if isinstance(tensor, Symbolic):
        named: Symbolic = where(tensor == "", tensor, tensor + suffix) if suffix else tensor
        return named
    return os.fsencode(local_path(tensor.numpy(), "cache") + suffix) if tensor.numpy() else b""


def _share_suffix(plan: Node) -> str:
    """Part of the file's name, since ranks that run one program must not read each other's."""
    shares = "".join(f".part-{index}-of-{count}" for index, count in dict.fromkeys(_shares(plan)))
    return shares if len(shares) < 64 else f".part-{zlib.crc32(shares.encode()):08x}"


def _shares(plan: Node) -> Iterator[tuple[int, int]]:
    for node in plan.walk():
        index, count = (node.attrs.get(name) for name in SHARE_SETTINGS.get(node.kind, ("", "")))
        if isinstance(index, int) and isinstance(count, int) and count > 1:
            yield index, count
        for inner in inner_plans(node):
            yield from _shares(inner)


def file_description(plan: Node) -> str | Tensor:
    """What the file's header says of its elements: their spec, and where they come from."""
    from feedline._dataset.provenance import provenance  # slow to import

    return provenance(plan, f"{_describe(plan.spec)}\n")


def _describe(spec: Any) -> str:
    """Part of the file's format: it must not change with the specs' `repr`."""
    kind = nest._kind(spec)
    if kind == "mapping":
        return "{" + ", ".join(f"{key!a}: {_describe(spec[key])}" for key in sorted(spec)) + "}"
    if kind is not None:
        return "(" + ", ".join(map(_describe, nest._children(spec, kind))) + ")"
    return "+".join(
        dtype.name + ("[...]" if shape.rank is None else str(shape.as_list()))
        for dtype, shape in spec._component_types()
    )


class _Store(Eager):
    """The core's memory for one cache. A pickled data set starts with an empty one."""

    def emptied(self) -> Tensor:
        return _new_store()

    def __reduce__(self) -> tuple[Any, ...]:
        return _new_store, ()


def _new_store() -> Tensor:
    store = apply("new_cache", [], _dtypes.variant, (), can_fail=False)
    return _Store(store._array, _dtypes.variant) if isinstance(store, Eager) else store
