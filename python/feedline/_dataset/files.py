"""Data sets that read files."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.urls import StorageOptions, access_for_reading
from feedline._dataset.base import DatasetBase, integer_setting
from feedline._dataset.dataset import Dataset
from feedline._dataset.mapping import as_result, function_node
from feedline._ops.shapes import reshape
from feedline._plan.node import Node, new_counter
from feedline._plan.positions import Interleaved, with_index
from feedline._program.program import find
from feedline._storage import files
from feedline._storage.sidecars import RECORD_SIDECARS
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Symbolic, Tensor

_STRING = TensorSpec((), dtypes.string)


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
    read: Callable[..., Dataset],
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
        if filenames.element_spec != _STRING:
            raise DTypeError(f"File names must be scalar strings, not {filenames.element_spec}.")
        names = Dataset(filenames._node)
    else:
        if is_known:
            filenames = files.bound_names(filenames, storage_options)
            filenames = [os.fsencode(path) for path in files.expand_paths(filenames, sidecars)]
        paths = convert(filenames, dtypes.string)
        if num_parallel_reads is None:
            return read(paths)._node
        names = Dataset.from_tensor_slices(reshape(paths, [-1]))
    reads = 1 if num_parallel_reads is None else num_parallel_reads
    node = names.interleave(read, integer_setting(reads, "num_parallel_reads"))._node
    if isinstance(filenames, DatasetBase):
        return node
    return node.replace(note=Interleaved(read(paths)._node))


def verify(record: Tensor) -> Tensor:
    return apply("unseal", [record], dtypes.string, ())


def read_records(paths: Tensor, compression: Any, access: str | None = None) -> Dataset:
    attrs = {"paths": paths, "compression": compression, "access": access, "counter": new_counter()}
    # The payload checksum is a map like any other, so the planner moves it to the workers.
    return Dataset(function_node("map", Node("records", [], attrs, _STRING), verify, as_result))


class TFRecordDataset(Dataset):
    """The records of TFRecord files, as `bytes`. Both checksums of each are verified.

    Args:
        filenames: Names, `Path`s, URLs, globs or folders, in any nest of lists; or a string tensor
            or a data set of names. A glob or folder gives its files in sorted order, without
            sidecars such as `.idx` and `.json`.
        compression_type: "GZIP", "ZLIB" or "ZSTD", in any letter case. With None or "", each
            file's is found from its content.
        buffer_size: A hint. Local files are mapped, not buffered.
        num_parallel_reads: Take turns among this many files, a record from each. `AUTOTUNE` is 16.
        name: A label.
        indexed: Index the files now, or find their index in the cache. That gives `len(ds)` and
            `ds[i]`, also after `map`.
        storage_options: For fsspec, if the files are URLs: credentials, an endpoint and the like.

    A damaged record raises `DataLossError` where it would be delivered, and iteration can go on
    with the next intact one. `ignore_errors` does that for you.
    """

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
        *,
        indexed: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        read = partial(read_records, compression=compression_setting(compression_type))
        node = file_source(filenames, num_parallel_reads, read, storage_options=storage_options)
        super().__init__(with_index(node) if indexed else node)
