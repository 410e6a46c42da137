"""Local files that a forked child can hold without harm to its parent."""

from __future__ import annotations

import io
import os
from typing import Any, BinaryIO

_BUFFER = 1 << 16


class _OwnWrites(io.FileIO):
    """Writes nothing in a forked child, whose copy of the buffer holds its parent's bytes."""

    def __init__(self, path: str, mode: str) -> None:
        super().__init__(path, mode)
        self._process = os.getpid()

    def write(self, data: Any) -> int:
        return super().write(data) if os.getpid() == self._process else len(data)


class _OwnPosition(io.RawIOBase):
    """Keeps its own position, since the system shares that of an open file with every child."""

    def __init__(self, file: io.FileIO) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_CUR:
            offset, whence = self._position + offset, os.SEEK_SET
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._file.fileno(), [buffer], self._position)
        self._position += count
        return count

    def readall(self) -> bytes:
        parts = []
        left = os.fstat(self._file.fileno()).st_size - self._position
        while part := os.pread(self._file.fileno(), max(left, _BUFFER), self._position):
            parts.append(part)
            self._position += len(part)
            left -= len(part)
        return b"".join(parts)

    def close(self) -> None:
        self._file.close()
        super().close()


def reader(name: str) -> BinaryIO:
    file = io.FileIO(name)
    return io.BufferedReader(_OwnPosition(file) if file.seekable() else file, _BUFFER)


def writer(path: str, mode: str) -> BinaryIO:
    """In a forked child, it writes nothing."""
    return io.BufferedWriter(_OwnWrites(path, mode))
