"""Data sets that read files without framing: lines of text, and records of one length."""

from __future__ import annotations

from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._base.urls import StorageOptions
from feedline._dataset.base import count_setting
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import compression_setting, file_source
from feedline._plan.node import Node, new_counter
from feedline._storage.sidecars import TEXT_SIDECARS
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Tensor


def _read(paths: Tensor, kind: str, **attrs: Any) -> Dataset:
    attrs = {"paths": paths, **attrs, "counter": new_counter()}
    return Dataset(Node(kind, [], attrs, TensorSpec((), dtypes.string)))


def _margin(size: Any, name: str) -> Any:
    return 0 if size is None else count_setting(size, name, least=0)


class TextLineDataset(Dataset):
    """The lines of text files, as `bytes`, without their line ends. Blank lines are kept.

    Lines end in LF or CRLF or, in a file that has no LF at all, in CR. A UTF-8 byte-order mark is
    dropped. Nothing is decoded, so Latin-1 stays Latin-1. A file in UTF-16 or UTF-32, an archive,
    and compressed data without `compression_type` raise `InvalidArgumentError`.

    An error's `record` is the index of the line in its file, counting from 0.

    Args:
        filenames: As for `TFRecordDataset`, except that `.json` files are not taken for sidecars.
        compression_type: "GZIP", "ZLIB" or "ZSTD", in any letter case. It is never guessed.
        buffer_size: A hint. Local files are mapped, not buffered.
        num_parallel_reads: Take turns among this many files, a line from each.
        name: A label.
        storage_options: As for `TFRecordDataset`.
    """

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        read = partial(_read, kind="lines", compression=compression_setting(compression_type))
        super().__init__(
            file_source(filenames, num_parallel_reads, read, TEXT_SIDECARS, storage_options)
        )


class FixedLengthRecordDataset(Dataset):
    """The records of files that are a header, records of one length and a footer, as `bytes`.

    A file whose size does not fit raises `InvalidArgumentError` before any of its records. The
    size of a compressed one is not known in advance: it raises `DataLossError` after them.

    Args:
        filenames: As for `TFRecordDataset`.
        record_bytes: The length of each record.
        header_bytes: How many bytes to pass over at the start of each file.
        footer_bytes: How many bytes to pass over at its end.
        buffer_size: A hint. Local files are mapped, not buffered.
        compression_type: "GZIP", "ZLIB" or "ZSTD", in any letter case. It is never guessed.
        num_parallel_reads: Take turns among this many files, a record from each.
        name: A label.
        storage_options: As for `TFRecordDataset`.
    """

    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        read = partial(
            _read,
            kind="fixed_length_records",
            compression=compression_setting(compression_type),
            record_bytes=count_setting(record_bytes, "record_bytes"),
            header_bytes=_margin(header_bytes, "header_bytes"),
            footer_bytes=_margin(footer_bytes, "footer_bytes"),
        )
        super().__init__(
            file_source(filenames, num_parallel_reads, read, storage_options=storage_options)
        )
