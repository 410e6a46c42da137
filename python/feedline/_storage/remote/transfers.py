"""The content of remote files, as bytes and as Python's binary files."""

from __future__ import annotations

import errno
import gzip
import io
import os
from collections.abc import Sequence
from typing import Any, BinaryIO, cast

from feedline._base import errors
from feedline._storage.remote import clients, loop
from feedline._storage.remote.clients import about
from feedline._storage.remote.fetch import Fetch, Version

_BUFFER = 1 << 20
_RANGE = 8 << 20
_MOST_FETCHES = 5


async def _fetched(name: str, offset: int, size: int, version: Version | None) -> Fetch:
    with about(name):
        return await clients.fetched(name, Fetch(offset, size, version))


def read(name: str, offset: int, size: int, version: Version | None) -> tuple[bytes, Version]:
    """Up to `size` bytes, which must be of `version` if that is given, and their version."""
    if version is None:
        first = loop.wait(_fetched(name, 0, min(offset + size, _RANGE), None))
        head = b"".join(first.parts)[offset : offset + size]
        rest, version = read(name, offset + len(head), size - len(head), first.version)
        return head + rest, version
    end = min(offset + size, version.size)
    work = [_fetched(name, at, min(end - at, _RANGE), version) for at in range(offset, end, _RANGE)]
    fetches = loop.wait(loop.all_of(work))
    return b"".join(part for fetch in fetches for part in fetch.parts), version


def samples(places: Sequence[tuple[str, int]], size: int) -> list[bytes]:
    """Up to `size` bytes at each name and offset, once two fetches in a row agree on them."""

    async def sample(name: str, offset: int) -> bytes:
        last = None
        for _ in range(_MOST_FETCHES):
            data = b"".join((await _fetched(name, offset, size, None)).parts)[:size]
            if data == last:
                return data
            last = data
        with about(name):
            raise errors.UnavailableError("The store sent other bytes each time.")

    return loop.wait(loop.all_of([sample(*place) for place in places]))


def version(name: str) -> Version:
    return read(name, 0, 1, None)[1]


class _Ranges(io.RawIOBase):
    def __init__(self, name: str) -> None:
        self._name, self._position = name, 0
        self._head, self._version = read(name, 0, _BUFFER, None)

    @property
    def is_gzipped(self) -> bool:
        return self._version.is_gzipped

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._version.size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def _next(self, size: int) -> bytes:
        data = self._head[self._position : self._position + size]
        if len(data) < size:
            start = self._position + len(data)
            data += read(self._name, start, size - len(data), self._version)[0]
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self._next(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._next(self._version.size)


def reader(name: str) -> BinaryIO:
    """It raises if the object changes meanwhile."""
    ranges = _Ranges(name)
    stored = io.BufferedReader(ranges, _BUFFER)
    return cast(BinaryIO, gzip.GzipFile(fileobj=stored)) if ranges.is_gzipped else stored
