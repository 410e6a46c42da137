"""Writing a TFRecord file, a record at a time."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from feedline import _core
from feedline._base import errors
from feedline._base.paths import AnyPath
from feedline._base.urls import StorageOptions, is_url
from feedline._plan.stages.files import compression_setting
from feedline._storage import file_system
from feedline._values.tensor import Eager

if TYPE_CHECKING:
    from feedline._storage.remote.streams import Upload

FRAME_BYTES = 16  # around each record: its length and two checksums
_DEFLATE = 8  # zlib's only method


class TFRecordOptions:
    """How a `TFRecordWriter` compresses.

    `compression_type` is "GZIP", "ZLIB", "ZSTD", or None or "" for none. `compression_level`,
    `window_bits`, `mem_level`, `compression_strategy` and `compression_method` are zlib's. "ZSTD",
    which TensorFlow cannot read, takes only a level, from 1 to 22. `flush_mode` and the buffer
    sizes are hints.
    """

    def __init__(
        self,
        compression_type: Any = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        self.get_compression_type_string(compression_type)
        self.compression_type = compression_type
        self.flush_mode = flush_mode
        self.input_buffer_size = input_buffer_size
        self.output_buffer_size = output_buffer_size
        self.window_bits = window_bits
        self.compression_level = compression_level
        self.compression_method = compression_method
        self.mem_level = mem_level
        self.compression_strategy = compression_strategy

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """The name of the compression, in capitals, in options, a name or a number."""
        if isinstance(options, TFRecordOptions):
            options = options.compression_type
        if isinstance(options, int):
            options = {0: "", 1: "ZLIB", 2: "GZIP"}.get(options, options)
        return str(compression_setting(options))


class TFRecordWriter:
    """Writes records to a new file at `path`, replacing any that is there.

    `options` is a `TFRecordOptions` or the name of a compression. Use the writer in a `with`
    block, or call `close`: a write that fails may only be reported then. After a failure every
    later call raises it again, since the file lacks records. Threads may share a writer, but
    processes cannot: in a forked child, `write` raises and `close` does nothing.

    For a URL, `storage_options` go to fsspec. The records wait in a temporary file, and `close`
    uploads that. If the upload fails, `close` may be called again.
    """

    def __init__(
        self, path: AnyPath, options: Any = None, *, storage_options: StorageOptions = None
    ) -> None:
        if not isinstance(options, TFRecordOptions):
            options = TFRecordOptions(options)
        if options.compression_method not in (None, _DEFLATE):
            raise ValueError(f"compression_method must be {_DEFLATE}, which is deflate.")
        if TFRecordOptions.get_compression_type_string(options) == "ZSTD":
            for name in ("window_bits", "mem_level", "compression_strategy", "compression_method"):
                if getattr(options, name) is not None:
                    raise ValueError(f"{name} is zlib's. ZSTD takes only compression_level.")
        name = file_system.locate(path, storage_options)
        upload = file_system.streams.Upload(name) if is_url(name) else None
        self._native = _core.Writer(
            os.fsencode(name if upload is None else upload.path),
            TFRecordOptions.get_compression_type_string(options),
            -1 if options.compression_level is None else options.compression_level,
            15 if options.window_bits is None else options.window_bits,
            9 if options.mem_level is None else options.mem_level,
            options.compression_strategy or 0,
        )
        # A writer that is dropped or left open at exit still finishes its file.
        self._closer = _Closer(self._native, upload)
        if upload is None:
            self._closer.call_off = weakref.finalize(self, self._native.close).detach
        else:
            self._closer.call_off = file_system.streams.finish_when_dropped(
                self, self._closer.close
            )

    def write(self, record: Any) -> None:
        """Appends one record: `bytes` or the like, or a `str`, which is written as UTF-8."""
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
        self._closer.close()

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, kind: object, *raised: object) -> None:
        try:
            self.close()
        except errors.CancelledError:  # by Ctrl-C, which must not be hidden if it is on its way
            if kind is None:
                raise


class _Closer:
    """All that finishing a file takes, apart from the writer, which may be gone by then."""

    def __init__(self, native: _core.Writer, upload: Upload | None) -> None:
        self._native, self._upload = native, upload
        self.call_off: Callable[[], object] = bool

    def close(self) -> None:
        self.call_off()
        try:
            self._native.close()
        except BaseException:
            self.abandon()  # the file lacks records
            raise
        if self._upload is not None:
            self._upload.close()

    def abandon(self) -> None:
        """Nothing will be uploaded."""
        self.call_off()
        if self._upload is not None:
            self._upload.discard()
