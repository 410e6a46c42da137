"""Datasets that read files."""

from __future__ import annotations

from feedline._base.urls import StorageOptions
from feedline._dataset.argument_types import (
    Compression,
    Count,
    FileNames,
    Integer,
)
from feedline._dataset.dataset import Dataset
from feedline._plan.stages import files as file_stages


class TFRecordDataset(Dataset):
    """The records of TFRecord files, as `bytes`. Both checksums of each record are verified.

    A damaged record raises `DataLossError` when its turn comes, and you can go on with the next
    intact one. `ignore_errors` does that for you.

    Args:
        filenames: Names, `Path`s, URLs, globs or folders, alone or in lists. It may also be a
            string tensor or a dataset of names. A glob or a folder gives its files in sorted order,
            without sidecars such as `.idx` and `.json` files.
        compression_type: "GZIP", "ZLIB" or "ZSTD", in any letter case. With None or "", the
            compression of each file is found from its content.
        buffer_size: A hint, which has no effect.
        num_parallel_reads: Take turns among this many files, one record from each. `AUTOTUNE` means
            16. By default the files are read one after another.
        name: A label, which has no effect.
        indexed: Whether to index the files now, or find their index in the cache. That makes
            `len(dataset)` and `dataset[i]` work, also after `map`.
        storage_options: Options for fsspec, such as credentials, if the files are URLs.

    Raises:
        NotFoundError: A glob or a folder gives no file, or a shard is missing from its series.
        FailedPreconditionError: The files are two generations of the same shards.
        InvalidArgumentError: A folder holds several splits.
        ValueError: `compression_type` is unknown.

    Example:
        >>> with tf.io.TFRecordWriter("words.tfrecord") as writer:
        ...     writer.write(b"one")
        ...     writer.write(b"two")
        >>> list(tf.data.TFRecordDataset("words.tfrecord").as_numpy_iterator())
        [b'one', b'two']
    """

    def __init__(
        self,
        filenames: FileNames | Dataset,
        compression_type: Compression = None,
        buffer_size: Count | None = None,
        num_parallel_reads: Integer | None = None,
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
    """The lines of text files, as `bytes` without their line ends. Blank lines are kept.

    Lines end in LF or CRLF. In a file that has no LF at all, they end in CR. A UTF-8 byte-order
    mark is dropped, and nothing is decoded, so Latin-1 stays Latin-1.

    Reading raises `InvalidArgumentError` for a file in UTF-16 or UTF-32, for an archive, and for
    compressed data without `compression_type`. The `record` of an error is the number of the line
    in its file, counting from 0.

    Args:
        filenames: As for `TFRecordDataset`, except that `.json` files do not count as sidecars.
        compression_type: "GZIP", "ZLIB" or "ZSTD", in any letter case. It is never guessed.
        buffer_size: A hint, which has no effect.
        num_parallel_reads: Take turns among this many files, one line from each.
        name: A label, which has no effect.
        storage_options: As for `TFRecordDataset`.

    Raises:
        NotFoundError: A glob or a folder gives no file, or a shard is missing from its series.
        ValueError: `compression_type` is unknown.

    Example:
        >>> with open("lines.txt", "w") as file:
        ...     print("one", "two", sep=chr(10), file=file)
        >>> list(tf.data.TextLineDataset("lines.txt").as_numpy_iterator())
        [b'one', b'two']
    """

    def __init__(
        self,
        filenames: FileNames | Dataset,
        compression_type: Compression = None,
        buffer_size: Count | None = None,
        num_parallel_reads: Integer | None = None,
        name: str | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        super().__init__(
            file_stages.lines(filenames, compression_type, num_parallel_reads, storage_options)
        )


class FixedLengthRecordDataset(Dataset):
    """The records of files in which all records have the same length, as `bytes`.

    If the size of a file does not fit, reading raises `InvalidArgumentError` before any of its
    records. The size of a compressed file is not known in advance, so that raises `DataLossError`
    after its records.

    Args:
        filenames: As for `TFRecordDataset`.
        record_bytes: The length of each record.
        header_bytes: How many bytes to skip at the start of each file.
        footer_bytes: How many bytes to skip at the end of each file.
        buffer_size: A hint, which has no effect.
        compression_type: "GZIP", "ZLIB" or "ZSTD", in any letter case. It is never guessed.
        num_parallel_reads: Take turns among this many files, one record from each.
        name: A label, which has no effect.
        storage_options: As for `TFRecordDataset`.

    Raises:
        NotFoundError: A glob or a folder gives no file, or a shard is missing from its series.
        ValueError: A length is out of range, or `compression_type` is unknown.

    Example:
        >>> with open("pairs.bin", "wb") as file:
        ...     _ = file.write(b"#aabb")
        >>> dataset = tf.data.FixedLengthRecordDataset("pairs.bin", 2, header_bytes=1)
        >>> list(dataset.as_numpy_iterator())
        [b'aa', b'bb']
    """

    def __init__(
        self,
        filenames: FileNames | Dataset,
        record_bytes: Integer,
        header_bytes: Integer | None = None,
        footer_bytes: Integer | None = None,
        buffer_size: Count | None = None,
        compression_type: Compression = None,
        num_parallel_reads: Integer | None = None,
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
