"""The file object of `io.gfile`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from feedline._base import errors
from feedline._base.namespace import plain_repr
from feedline._base.paths import AnyPath, path_text, translated_errors
from feedline._base.urls import StorageOptions, is_url, shown
from feedline._storage import file_system, local_streams

if TYPE_CHECKING:
    from feedline._storage.remote.uploads import Upload


class GFile:
    r"""A local or remote file that raises the classes of `feedline.errors`.

    It behaves as in TensorFlow, which differs from Python's `open`:

    - The first read or write opens the file, so a file that is never written is not created.
    - Reading and writing have separate positions. The first write empties the file, unless the
      mode is "a".
    - Sizes and positions count bytes, even in text mode.
    - Lines come without carriage returns, but `read` leaves them in.

    A forked child may read the file, and may write to a local file of mode "a". Any other write in
    a child raises `FailedPreconditionError`.

    Args:
        name: A local path or a URL. For a URL, the file appears with `flush` or `close`. An
            exception in its `with` block discards what has not been flushed.
        mode: "r", "w" or "a". Add "+" to both read and write, and "b" to read `bytes` instead of
            UTF-8 text.
        storage_options: Keywords for fsspec's file system, if `name` is a URL.

    Raises:
        InvalidArgumentError: `mode` is none of these.

    Example:
        >>> with fl.io.gfile.GFile("labels.txt", "w") as file:
        ...     file.write("cat\ndog\n")
        >>> [line.strip() for line in fl.io.gfile.GFile("labels.txt")]
        ['cat', 'dog']
    """

    _reader: BinaryIO | None = None
    _writer: BinaryIO | None = None
    _is_remote = False
    _resume_at = 0
    _cancel_finalizer: Callable[[], object] = bool

    __repr__ = plain_repr

    def __init__(
        self, name: AnyPath, mode: str = "r", *, storage_options: StorageOptions = None
    ) -> None:
        access = mode.replace("b", "")
        if access not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(
                f"The mode must be r, w or a, with an optional + and b, not {mode!r}."
            )
        self._name = shown(path_text(name))
        self._path = file_system.locate(name, storage_options)
        self._is_remote = is_url(self._path)
        self._mode = mode
        self._readable = access not in ("w", "a")
        self._writable = access != "r"
        self._append = "a" in access
        self._process = os.getpid()

    @property
    def name(self) -> str:
        """The path that was given, without a URL's credentials."""
        return self._name

    @property
    def mode(self) -> str:
        """The mode that was given."""
        return self._mode

    def read(self, n: int = -1) -> Any:
        """Reads from the current position.

        Args:
            n: The most bytes to read. By default it reads all the rest.

        Raises:
            NotFoundError: The file does not exist.
            PermissionDeniedError: The mode does not allow reading.
        """
        with translated_errors(self._path):
            return self._decoded(self._input().read(n))

    def readline(self) -> Any:
        """The next line with its newline, or an empty string at the end."""
        with translated_errors(self._path):
            return self._decoded(self._input().readline().replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        """All remaining lines."""
        return list(self)

    def write(self, file_content: str | bytes | bytearray | memoryview) -> None:
        """Adds to the end of what has been written.

        Args:
            file_content: Bytes, or text, which is written as UTF-8.

        Raises:
            PermissionDeniedError: The mode does not allow writing.
        """
        data = file_content.encode() if isinstance(file_content, str) else memoryview(file_content)
        with translated_errors(self._path):
            if os.getpid() != self._process:
                return self._write_in_child(data)
            self._output().write(data)
            if self._reader is not None and self._is_remote:  # it reads the version before
                self._resume_at, self._reader = self._reader.tell(), None

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """Moves the reading position.

        Args:
            offset: A number of bytes.
            whence: Where to count from: 0 is the start, 1 the current position and 2 the end.
            position: An older name for `offset`.

        Raises:
            TypeError: Both or neither of `offset` and `position` are given.
            InvalidArgumentError: `whence` is another number, or the position would be negative.
        """
        if offset is None:
            offset, position = position, None
        if offset is None or position is not None:
            raise TypeError("seek() takes either offset or position.")
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            raise errors.InvalidArgumentError(f"whence must be 0, 1 or 2, not {whence!r}.")
        with translated_errors(self._path):
            self._input().seek(offset, whence)

    def seekable(self) -> bool:
        """Always true."""
        return True

    def tell(self) -> int:
        """The reading position, or the writing position of a file that cannot be read."""
        with translated_errors(self._path):
            return (self._input() if self._readable else self._output()).tell()

    def size(self) -> int:
        """The file's length in bytes."""
        self.flush()
        return file_system.status(self._path).size

    def flush(self) -> None:
        """Hands what was written to the system."""
        if self._writer is not None:
            with translated_errors(self._path):
                self._writer.flush()

    def close(self) -> None:
        """Flushes and releases the file. Raises if what was written could not be stored."""
        streams = self._reader, self._writer
        self._reader = self._writer = None
        self._resume_at = 0
        self._cancel_finalizer()
        for stream in filter(None, streams):
            with translated_errors(self._path):
                stream.close()

    def _input(self) -> BinaryIO:
        self.flush()
        if self._reader is None:
            self._reader = self._open("rb", self._readable, "reading")
            if self._resume_at:
                self._reader.seek(self._resume_at)
        return self._reader

    def _write_in_child(self, data: bytes | memoryview) -> None:
        """At once, since a child of `multiprocessing` ends without closing its files."""
        if "a" not in self._mode or self._is_remote:
            raise self._made_before_fork()
        with self._open("ab", self._writable, "writing") as file:
            file.write(data)

    def _made_before_fork(self) -> errors.OpError:
        return errors.FailedPreconditionError(
            f"The GFile of {self._path} was made before a fork, and processes would overwrite each "
            "other's data. Make it in the child, or use mode 'a' on a local file.",
            path=self._path,
        )

    def _output(self) -> BinaryIO:
        if self._writer is None:
            if os.getpid() != self._process and "a" not in self._mode:
                raise self._made_before_fork()
            self._writer = self._open("ab" if self._append else "wb", self._writable, "writing")
            self._append = True  # a write after close() must not erase the earlier ones
        return self._writer

    def _open(self, mode: str, allowed: bool, purpose: str) -> Any:
        if not allowed:
            raise errors.PermissionDeniedError(
                f"{self._path} has mode {self._mode!r}, so it is not open for {purpose}.",
                path=self._path,
            )
        if mode == "rb":
            return file_system.of(self._path).reader(self._path)
        if not self._is_remote:
            return local_streams.writer(self._path, mode)
        upload = file_system.remote().writer(self._path, append=mode == "ab")
        self._cancel_finalizer = upload.finish_when_dropped(self, upload.close)
        return upload

    def _decoded(self, data: bytes) -> str | bytes:
        return data if "b" in self._mode else data.decode()

    def __iter__(self) -> GFile:
        return self

    def __next__(self) -> Any:
        """The next line. Raises `StopIteration` at the end."""
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    next = __next__

    def __enter__(self) -> GFile:
        return self

    def __exit__(self, kind: object, raised: BaseException | None, traceback: object) -> None:
        if self._is_remote and self._writer is not None:
            cast("Upload", self._writer).discard_after(raised)
        self.close()

    def __del__(self) -> None:
        if not self._is_remote:  # this may be too late for a request
            self.close()
