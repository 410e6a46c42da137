"""Sources that read files."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.urls import StorageOptions, access_for_reading
from feedline._ops.shapes import reshape
from feedline._plan.node import Node, new_counter
from feedline._plan.positions import Interleaved, with_index
from feedline._plan.stages.arguments import count_setting, integer_setting
from feedline._plan.stages.interleave import interleave
from feedline._plan.stages.mapping import as_result, function_node
from feedline._plan.stages.nested import DatasetBase
from feedline._plan.stages.tensors import from_tensor_slices
from feedline._program.program import find
from feedline._storage import files
from feedline._storage.sidecars import RECORD_SIDECARS, TEXT_SIDECARS
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Symbolic, Tensor

_STRING = TensorSpec((), dtypes.string)


def records(
    filenames: Any,
    compression_type: Any,
    num_parallel_reads: Any,
    indexed: bool,
    storage_options: StorageOptions,
) -> Node:
    read = partial(read_records, compression=compression_setting(compression_type))
    node = file_source(filenames, num_parallel_reads, read, storage_options=storage_options)
    return with_index(node) if indexed else node


def lines(
    filenames: Any, compression_type: Any, num_parallel_reads: Any, storage_options: StorageOptions
) -> Node:
    read = partial(_read, kind="lines", compression=compression_setting(compression_type))
    return file_source(filenames, num_parallel_reads, read, TEXT_SIDECARS, storage_options)


def fixed_length_records(
    filenames: Any,
    record_bytes: Any,
    header_bytes: Any,
    footer_bytes: Any,
    compression_type: Any,
    num_parallel_reads: Any,
    storage_options: StorageOptions,
) -> Node:
    read = partial(
        _read,
        kind="fixed_length_records",
        compression=compression_setting(compression_type),
        record_bytes=count_setting(record_bytes, "record_bytes"),
        header_bytes=_margin(header_bytes, "header_bytes"),
        footer_bytes=_margin(footer_bytes, "footer_bytes"),
    )
    return file_source(filenames, num_parallel_reads, read, storage_options=storage_options)


def compression_setting(compression_type: Any) -> Any:
    """The name in capitals, "" for none, or a symbolic string as it is."""
    if isinstance(compression_type, Symbolic):
        return compression_type
    name = compression_type.numpy() if isinstance(compression_type, Eager) else compression_type
    name = name.decode("utf-8", "replace") if isinstance(name, bytes) else name or ""
    if not isinstance(name, str) or name.upper() not in ("", "GZIP", "ZLIB", "ZSTD"):
        raise ShapeError(f"Unknown compression_type {name!r}. Use 'GZIP', 'ZLIB', 'ZSTD' or None.")
    return name.upper()


def file_source(
    filenames: Any,
    num_parallel_reads: Any,
    read: Callable[..., Node],
    sidecars: tuple[str, ...] = RECORD_SIDECARS,
    storage_options: StorageOptions = None,
) -> Node:
    """The plan that reads `filenames` with `read`, in turn or else interleaved."""
    is_known = not isinstance(filenames, DatasetBase) and not any(
        True for _ in find(filenames, Symbolic)
    )
    if not is_known:
        read = partial(read, access=access_for_reading(storage_options))
    if isinstance(filenames, DatasetBase):
        if filenames._node.spec != _STRING:
            raise DTypeError(f"File names must be scalar strings, not {filenames._node.spec}.")
        names = filenames._node
    else:
        if is_known:
            filenames = files.bound_names(filenames, storage_options)
            filenames = [os.fsencode(path) for path in files.expand_paths(filenames, sidecars)]
        paths = convert(filenames, dtypes.string)
        if num_parallel_reads is None:
            return read(paths)
        names = from_tensor_slices(reshape(paths, [-1]))
    reads = 1 if num_parallel_reads is None else num_parallel_reads
    node = interleave(names, read, integer_setting(reads, "num_parallel_reads"))
    if isinstance(filenames, DatasetBase):
        return node
    return node.replace(note=Interleaved(read(paths)))


def verify(record: Tensor) -> Tensor:
    return apply("unseal", [record], dtypes.string, ())


def read_records(paths: Tensor, compression: Any, access: str | None = None) -> Node:
    attrs = {"paths": paths, "compression": compression, "access": access, "counter": new_counter()}
    # The payload checksum is a map like any other, so the planner moves it to the workers.
    return function_node("map", Node("records", [], attrs, _STRING), verify, as_result)


def _read(paths: Tensor, kind: str, **attrs: Any) -> Node:
    attrs = {"paths": paths, **attrs, "counter": new_counter()}
    return Node(kind, [], attrs, TensorSpec((), dtypes.string))


def _margin(size: Any, name: str) -> Any:
    return 0 if size is None else count_setting(size, name, least=0)
