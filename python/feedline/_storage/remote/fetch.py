"""A range on its way, which outlasts the requests that fail while they bring it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from feedline._base import errors
from feedline._storage.remote.faults import BadReply, Changed

# From a server that ignores ranges a file comes whole, and so into memory.
_LARGEST_WHOLE = 256 << 20
_CONTENT_RANGE = re.compile(r"bytes (\d+)-(\d+)/(\d+)")


class Version(NamedTuple):
    size: int
    tag: int  # 0 if the store gives nothing to tell versions of one size apart

    @staticmethod
    def of(size: int, mark: object) -> Version:
        if not size or not mark:
            return Version(size, 0)
        digest = hashlib.blake2b(str(mark).encode(errors="replace"), digest_size=7).digest()
        return Version(size, int.from_bytes(digest, "little"))


class Dropped(BaseException):
    """Nobody waits for the range any more."""


class Fetch:
    """`parts` are the bytes from `offset` to `position`, all of one `version` of the object.

    With an `expected` version, any other is refused. Without one, a fetch from the start may
    bring more than it asked for.
    """

    def __init__(
        self,
        offset: int,
        size: int,
        expected: Version | None = None,
        is_dropped: Callable[[], bool] = bool,
    ) -> None:
        self.offset = self.position = offset
        self.expected = expected
        self.version = expected or Version(offset + size, 0)
        self.parts: list[bytes] = []
        self._limit = offset + size
        self._is_dropped = is_dropped

    @property
    def end(self) -> int:
        return min(self._limit, self.version.size)

    def check_wanted(self) -> None:
        if self._is_dropped():
            raise Dropped

    def begin(self, version: Version) -> None:
        """A reply has begun, which is of that version."""
        if self.expected not in (None, version):
            raise Changed
        if self.parts and version != self.version:
            self.parts, self.position = [], self.offset
            raise BadReply("The object changed between two tries")
        self.version = version

    def add(self, part: bytes) -> None:
        self.check_wanted()
        self.parts.append(part)
        self.position += len(part)

    def range_header(self) -> str:
        return f"bytes={self.position}-{self._limit - 1}"

    async def receive(
        self, status: int, headers: Mapping[str, str], read: Callable[[], Awaitable[bytes]]
    ) -> None:
        """Takes the HTTP reply to `range_header`. `read` gives each part of its body."""
        if status == 200:
            return await self._receive_whole(headers, read)
        found = _CONTENT_RANGE.fullmatch(headers.get("content-range", ""))
        if found is None:
            raise BadReply(f"The reply, with status {status}, does not say which range it holds")
        first, last, size = map(int, found.groups())
        self.begin(version_in(headers, size))
        length = int(headers.get("content-length", last + 1 - first))
        if first != self.position or last >= self.end or length != last + 1 - first:
            raise BadReply(f"For {self.range_header()} came {length} bytes as {found[0]}")
        while part := await read():
            if self.position + len(part) > last + 1:
                self.parts, self.position = [], self.offset
                raise BadReply("The reply is longer than it says")
            self.add(part)
        if self.position < self.end:
            raise BadReply(f"The reply ended {self.end - self.position} bytes too soon")

    async def _receive_whole(
        self, headers: Mapping[str, str], read: Callable[[], Awaitable[bytes]]
    ) -> None:
        body = bytearray()
        while max(len(body), int(headers.get("content-length", 0))) <= _LARGEST_WHOLE:
            self.check_wanted()
            if not (part := await read()):
                break
            body += part
        else:
            if self.expected is not None:  # it has served ranges before
                raise BadReply("The server ignored the range")
            raise errors.FailedPreconditionError(
                "The server does not serve ranges, which a file of more than "
                f"{_LARGEST_WHOLE >> 20} MiB needs. Download the file, or use another server."
            )
        self.begin(version_in(headers, len(body)))
        end = len(body) if self.expected is None and self.offset == 0 else self.end
        self.add(bytes(memoryview(body)[self.position : end]))


def version_in(headers: Mapping[str, str], size: int) -> Version:
    return Version.of(size, headers.get("etag") or headers.get("last-modified"))
