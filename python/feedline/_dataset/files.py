"""Datasets that read files."""

from __future__ import annotations

from typing import Any

from feedline._base.urls import StorageOptions
from feedline._dataset.dataset import Dataset
from feedline._plan.stages import files as file_stages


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
        super().__init__(
            file_stages.records(
                filenames, compression_type, num_parallel_reads, indexed, storage_options
            )
        )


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
        super().__init__(
            file_stages.lines(filenames, compression_type, num_parallel_reads, storage_options)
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
        super().__init__(
            file_stages.fixed_length_records(
                filenames,
                record_bytes,
                header_bytes,
                footer_bytes,
                compression_type,
                num_parallel_reads,
                storage_options,
            )
        )
