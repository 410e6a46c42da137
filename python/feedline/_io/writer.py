"""Writing a TFRecord file, a record at a time."""

from __future__ import annotations

import os
import weakref
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from feedline import _core
from feedline._base import errors
from feedline._base.namespace import plain_repr
from feedline._base.paths import AnyPath
from feedline._base.urls import StorageOptions, is_url
from feedline._dataset.argument_types import Compression
from feedline._plan.stages.files import compression_setting
from feedline._storage import file_system
from feedline._values.tensor import Eager, Tensor

if TYPE_CHECKING:
    from feedline._storage.remote.uploads import Upload

FRAME_BYTES = 16  # around each record: its length and two checksums
_DEFLATE = 8  # zlib's only method


@dataclass(eq=False)
class TFRecordOptions:
    """How a `TFRecordWriter` compresses its file.

    Args:
        compression_type: "GZIP", "ZLIB" or "ZSTD" in any letter case, or None or "" for no
            compression. TensorFlow cannot read "ZSTD".
        flush_mode: A hint.
        input_buffer_size: A hint.
        output_buffer_size: A hint.
        window_bits: zlib's window, from 9 to 15.
        compression_level: From 0 to 9 for "GZIP" and "ZLIB", and from 1 to 22 for "ZSTD", which
            takes no other setting.
        compression_method: Only 8, which is deflate.
        mem_level: How much memory zlib uses, from 1 to 9.
        compression_strategy: One of zlib's strategies, from 0 to 4.

    Raises:
        ValueError: `compression_type` is unknown.

    Example:
        >>> options = fl.io.TFRecordOptions("GZIP", compression_level=1)
        >>> with fl.io.TFRecordWriter("words.tfrecord.gz", options) as writer:
        ...     writer.write(b"one")
    """

    compression_type: Compression | int = None
    flush_mode: int | None = None
    input_buffer_size: int | None = None
    output_buffer_size: int | None = None
    window_bits: int | None = None
    compression_level: int | None = None
    compression_method: int | None = None
    mem_level: int | None = None
    compression_strategy: int | None = None

    def __post_init__(self) -> None:
        self.get_compression_type_string(self.compression_type)

    @classmethod
    def get_compression_type_string(cls, options: WriterOptions) -> str:
        """Returns the name of a compression in capitals, or "" for none.

        Args:
            options: A `TFRecordOptions`, a name, or one of TensorFlow 1's numbers.

        Raises:
            ValueError: The compression is unknown.
        """
        given = options.compression_type if isinstance(options, TFRecordOptions) else options
        numbered = {0: "", 1: "ZLIB", 2: "GZIP"}
        return str(
            compression_setting(numbered.get(given, given) if isinstance(given, int) else given)
        )


WriterOptions: TypeAlias = "TFRecordOptions | Compression | int"


class TFRecordWriter:
    """Writes records to one TFRecord file, replacing any file that has that name.

    Use the writer in a `with` block, or call `close`, since a failed write may only be reported
    then. After a failure the file lacks records, so every later call raises the error again.

    Threads may share a writer, but processes cannot. In a forked child, `write` raises and `close`
    does nothing.

    Args:
        path: A local path or a URL. For a URL, the file appears when it is closed. If a write
            fails, or an exception ends the `with` block, nothing is stored.
        options: A `TFRecordOptions`, or the name of a compression such as "GZIP".
        storage_options: Keywords for fsspec's file system, if `path` is a URL.

    Raises:
        NotFoundError: The folder does not exist.
        ValueError: The compression is unknown, or has a setting that it does not take.
        InvalidArgumentError: A setting is out of its range.

    Example:
        >>> with fl.io.TFRecordWriter("words.tfrecord") as writer:
        ...     writer.write(b"one")
        ...     writer.write("two")
        >>> list(fl.data.TFRecordDataset("words.tfrecord").as_numpy_iterator())
        [b'one', b'two']
    """

    __repr__ = plain_repr

    def __init__(
        self,
        path: AnyPath,
        options: WriterOptions = None,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        if not isinstance(options, TFRecordOptions):
            options = TFRecordOptions(options)
        if options.compression_method not in (None, _DEFLATE):
            raise ValueError(f"compression_method must be {_DEFLATE}, which is deflate.")
        compression = TFRecordOptions.get_compression_type_string(options)
        if compression == "ZSTD":
            for name in ("window_bits", "mem_level", "compression_strategy", "compression_method"):
                if getattr(options, name) is not None:
                    raise ValueError(f"{name} is zlib's. ZSTD takes only compression_level.")
        name = file_system.locate(path, storage_options)
        upload = file_system.remote().writer(name) if is_url(name) else None
        self._native = _core.Writer(
            os.fsencode(name),
            compression,
            -1 if options.compression_level is None else options.compression_level,
            15 if options.window_bits is None else options.window_bits,
            9 if options.mem_level is None else options.mem_level,
            options.compression_strategy or 0,
            None if upload is None else upload.write,
        )
        # A writer that is dropped or left open at exit still finishes its file.
        self._upload, self._finish = upload, partial(_finish, self._native, upload)
        self._cancel_finalizer = (
            weakref.finalize(self, self._finish).detach
            if upload is None
            else upload.finish_when_dropped(self, self._finish)
        )

    def write(self, record: bytes | str | bytearray | memoryview | Tensor) -> None:
        """Appends one record.

        Args:
            record: Bytes, such as a message's `SerializeToString()`, or text to write as UTF-8.

        Raises:
            TypeError: `record` is neither.
            FailedPreconditionError: The writer is closed, or was made by another process.
        """
        if isinstance(record, Eager):
            record = record.numpy()
        if isinstance(record, str):
            record = record.encode()
        elif isinstance(record, (bytearray, memoryview)):
            record = bytes(record)
        elif not isinstance(record, bytes):
            raise TypeError(
                f"A record must be bytes, not {type(record).__name__}. "
                "For a message, write its SerializeToString()."
            )
        self._native.write(record)

    def flush(self) -> None:
        """Hands all records so far to the operating system."""
        self._native.flush()

    def close(self) -> None:
        """Finishes the file. Closing it again does nothing."""
        self._cancel_finalizer()
        self._finish()

    def _abandon(self) -> None:
        """Closes it without an error. Nothing more is uploaded."""
        self._cancel_finalizer()
        if self._upload is not None:
            self._upload.discard()
        with suppress(errors.OpError):
            self._native.close()

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, kind: object, raised: BaseException | None, traceback: object) -> None:
        if self._upload is not None and self._upload.discard_after(raised):
            return self._abandon()
        try:
            self.close()
        except errors.CancelledError:  # by Ctrl-C, which must not be hidden if it is on its way
            if kind is None:
                raise


def _finish(native: _core.Writer, upload: Upload | None) -> None:
    """Not a method, since the writer may be gone by now."""
    if upload is None:
        return native.close()
    try:
        native.close()
    except BaseException:
        upload.discard()  # the file lacks records
        raise
    upload.close()
