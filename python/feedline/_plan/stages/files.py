"""Sources that list and read files."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.urls import Listing, StorageOptions, access_for_reading
from feedline._ops.shapes import reshape
from feedline._plan.fields import (
    IntSetting,
    Parameter,
    count_setting,
    hint,
    integer_setting,
    local,
    setting,
)
from feedline._plan.stage import Source, Stage, require_known
from feedline._plan.stages.interleave import Interleave, interleave
from feedline._plan.stages.mapping import Map, as_result, function_stage
from feedline._plan.stages.nested import DatasetBase
from feedline._plan.stages.selection import Cut
from feedline._plan.stages.shuffle import Shuffle, shuffle
from feedline._plan.stages.tensors import Slices, from_tensor_slices
from feedline._program.program import find
from feedline._storage import files
from feedline._storage.index import RecordIndex, index_files
from feedline._storage.shard_series import mixed_generations
from feedline._storage.sidecars import RECORD_SIDECARS, TEXT_SIDECARS
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Symbolic, Tensor

_STRING = TensorSpec((), dtypes.string)


class FileSource(Source):
    """Reads files in turn. `access` is the handle of their storage options."""

    paths: Any
    compression: str | Tensor | Parameter = setting(in_state=False)
    access: str | None = hint(default=None)

    def element_spec(self) -> Any:
        return _STRING


class Records(FileSource):
    """The records of TFRecord files, with their payloads' checksums yet to be verified.

    Attributes:
        parts: The stretch of each file to read, if not all of it.
        first_release: It finds the record after a damaged one as release 0.1.0 did.
        has_checksums: Its reader finds wrong bytes, so a disk cache need not look for them.
    """

    parts: list[dict[str, Any]] | None = None
    first_release: Literal[True] | None = hint(default=None)
    has_checksums: bool = hint(default=True)
    index: RecordIndex | None = local(default=None)

    name = "records"

    def indexed(self, user: str) -> Records:
        """The same, with its index and its length. `user` is what needs them."""
        require_known([self], user)
        assert isinstance(self.compression, str)
        index = index_files(self.paths._array.ravel().tolist(), self.compression)
        return self.replace(index=index, cardinality=index.records)


class Lines(FileSource):
    """The lines of text files."""

    name = "lines"


class FixedLengthRecords(FileSource):
    """Records of one length, between a header and a footer."""

    record_bytes: IntSetting
    header_bytes: IntSetting
    footer_bytes: IntSetting

    name = "fixed_length_records"


def records(
    filenames: Any,
    compression_type: Any,
    num_parallel_reads: Any,
    indexed: bool,
    storage_options: StorageOptions,
) -> Stage:
    read = partial(read_records, compression=compression_setting(compression_type))
    stage = file_source(filenames, num_parallel_reads, read, storage_options=storage_options)
    return with_index(stage) if indexed else stage


def lines(
    filenames: Any, compression_type: Any, num_parallel_reads: Any, storage_options: StorageOptions
) -> Stage:
    read = partial(_read, Lines, compression=compression_setting(compression_type))
    return file_source(filenames, num_parallel_reads, read, TEXT_SIDECARS, storage_options)


def fixed_length_records(
    filenames: Any,
    record_bytes: Any,
    header_bytes: Any,
    footer_bytes: Any,
    compression_type: Any,
    num_parallel_reads: Any,
    storage_options: StorageOptions,
) -> Stage:
    read = partial(
        _read,
        FixedLengthRecords,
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
    read: Callable[..., Stage],
    sidecars: tuple[str, ...] = RECORD_SIDECARS,
    storage_options: StorageOptions = None,
) -> Stage:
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
    stage = interleave(names, read, integer_setting(reads, "num_parallel_reads"))
    if isinstance(filenames, DatasetBase):
        return with_checked_names(stage).replace(as_files=_as_files(names, read))
    return stage.replace(sequential=read(paths))


def _as_files(names: Stage, read: Callable[..., Stage]) -> Callable[[str], Stage] | None:
    """For `Interleave.as_files`, if `names` gives each name of a list once."""
    while names.is_hint or isinstance(names, Shuffle):
        names = names.inputs[0]
    if isinstance(names, Slices) and isinstance(names.tensors[0], Eager):
        return partial(_read_all, read, names.tensors[0])
    return None


def _read_all(read: Callable[..., Stage], paths: Tensor, user: str) -> Stage:
    return read(paths)


def with_checked_names(stage: Stage) -> Stage:
    """Returns an interleave, unless it reads a list of names that a reader would refuse whole."""
    makers = stage.inputs[0]
    if not any(isinstance(each, FileSource) for p in makers.inner_plans() for each in p.walk()):
        return stage
    names = makers.inputs[0]
    while names.is_hint or (names.only_orders and not isinstance(names, Cut)):
        names = names.inputs[0]
    # `list_files` has checked its own names, pattern by pattern.
    if isinstance(names, Slices) and names.listing is None and names.spec == _STRING:
        for paths in find(names.tensors, Eager):
            for error in mixed_generations(files.path_names(paths)):
                raise error
    return stage


def verify(record: Tensor) -> Tensor:
    return apply("unseal", [record], dtypes.string, ())


def read_records(paths: Tensor, compression: Any, access: str | None = None) -> Stage:
    return verified(Records(paths=paths, compression=compression, access=access))


def verified(source: Stage) -> Stage:
    # The payload checksum is a map like any other, so the planner moves it to the workers.
    return function_stage(Map, source, verify, as_result)


def _read(source: Callable[..., FileSource], paths: Tensor, **settings: Any) -> Stage:
    return source(paths=paths, **settings)


def with_index(files: Stage) -> Stage:
    """The plan of a `TFRecordDataset`, with its files indexed and so its length known."""
    match files:
        case Records():
            return files.indexed("indexed=True")
        case Map():
            source = with_index(files.inputs[0])
            return files.after(source, cardinality=source.cardinality)
        case Interleave(sequential=Stage() as sequential):
            sequential = with_index(sequential)
            return files.replace(sequential=sequential, cardinality=sequential.cardinality)
    raise TypeError(
        "indexed=True needs the file names themselves, not a dataset of them. Pass the list or "
        "the glob that the names come from."
    )


def _margin(size: Any, name: str) -> Any:
    return 0 if size is None else count_setting(size, name, least=0)


def list_files(
    file_pattern: Any, shuffled: bool | None, seed: Any, storage_options: StorageOptions
) -> Stage:
    names = files.match_files(file_pattern, storage_options)
    stage = from_tensor_slices(convert(list(map(os.fsencode, names)), dtypes.string))
    stage = stage.replace(listing=Listing(names))
    return shuffle(stage, len(names), seed) if shuffled is None or shuffled else stage
