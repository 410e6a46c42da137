"""A range on its way, which outlasts the requests that fail while they bring it."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from feedline import _core
from feedline._base import errors
from feedline._storage.remote.faults import BadReply, Changed

# From a server that ignores ranges a file comes whole, and so into memory.
_LARGEST_WHOLE = 256 << 20
_CONTENT_RANGE = re.compile(r"(?i)\s*bytes[ =]\s*(\d+)-(\d+)/(\d+|\*)\s*")
# Other words that are sent as an encoding, such as "utf-8", are mistakes, and change no bytes.
_ENCODINGS = frozenset(["gzip", "x-gzip", "deflate", "br", "zstd", "compress"])


class Version(NamedTuple):
    size: int
    tag: int  # 0 if the store gives nothing to tell versions of one size apart

    @staticmethod
    def of(size: int, mark: object, gzipped: bool = False) -> Version:
        """`gzipped` says that the stored bytes have `Content-Encoding: gzip`."""
        text = str(mark or "").encode(errors="surrogateescape")
        return Version(size, _core.version_tag(size, text, gzipped))

    @property
    def is_gzipped(self) -> bool:
        return bool(self.tag & _core.GZIPPED_TAG)


class Versioning(NamedTuple):
    """How the headers of a reply tell its version."""

    marks: tuple[str, ...] = ("etag", "last-modified")  # the first that is there counts
    heeds_encoding: bool = True

    def version_in(self, headers: Mapping[str, str], size: int) -> Version:
        mark = next(filter(None, map(headers.get, self.marks)), None)
        encoding = headers.get("content-encoding") if self.heeds_encoding else None
        return Version.of(size, mark, is_gzip(encoding))


def is_gzip(content_encoding: str | None) -> bool:
    """False if the bytes are not encoded. Raises if they are in another way."""
    names = re.findall(r"[\w-]+", (content_encoding or "").lower())
    names = [name for name in names if name in _ENCODINGS]
    if names not in ([], ["gzip"], ["x-gzip"]):
        raise errors.UnimplementedError(
            f"The file is served with Content-Encoding: {', '.join(names)}, but only gzip can be "
            "undone. Store it without that encoding."
        )
    return bool(names)


class SizeUntold(BadReply):
    """A range has come without the size of its object, which HTTP allows."""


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
        self.size = expected.size if expected else None  # for replies that do not tell it
        self._limit = offset + size
        self._is_dropped = is_dropped

    @property
    def end(self) -> int:
        return min(self._limit, self.version.size)

    @property
    def is_finished(self) -> bool:
        return self.position >= self.end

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
        self,
        status: int,
        headers: Mapping[str, str],
        read: Callable[[], Awaitable[bytes]],
        versioning: Versioning = Versioning(),  # noqa: B008
    ) -> None:
        """Takes the HTTP reply to `range_header`. `read` gives each part of its body.

        A server may send less than was asked for, which leaves the fetch unfinished.
        """
        if status == 200:
            return await self._receive_whole(headers, read, versioning)
        found = _CONTENT_RANGE.fullmatch(headers.get("content-range", ""))
        if found is None:
            raise BadReply(f"The reply, with status {status}, does not say which range it holds")
        first, end = int(found[1]), int(found[2]) + 1
        size = self.size if found[3] == "*" else int(found[3])
        if size is None:
            raise SizeUntold("The reply does not say how large the file is")
        self.begin(versioning.version_in(headers, size))
        length = int(headers.get("content-length", end - first))
        if not first <= self.position < end <= size or length != end - first:
            raise BadReply(f"For {self.range_header()} came {length} bytes as {found[0]}")
        # Caches may round a range out to their own blocks.
        at, wanted_end = first, min(end, self.end)
        while (at < wanted_end or end == wanted_end) and (part := await read()):
            if at + len(part) > end:
                self.parts, self.position = [], self.offset
                raise BadReply("The reply is longer than it says")
            self.add(part[self.position - at : wanted_end - at])
            at += len(part)
        if self.position < wanted_end:
            raise BadReply(f"The reply ended {wanted_end - self.position} bytes too soon")

    async def _receive_whole(
        self,
        headers: Mapping[str, str],
        read: Callable[[], Awaitable[bytes]],
        versioning: Versioning,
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
        self.begin(versioning.version_in(headers, len(body)))
        end = len(body) if self.expected is None and self.offset == 0 else self.end
        self.add(bytes(memoryview(body)[self.position : end]))
