"""How one object gets into a store. Each coroutine is one try, and may be repeated."""

from __future__ import annotations

import asyncio
import mimetypes
import os
import tempfile
import weakref
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import NamedTuple, Protocol

from feedline._base.paths import translated_errors
from feedline._storage import drafts
from feedline._storage.status import Status

# GCS wants multiples of 256 KiB. No other client has parts of a multiple of this odd size, which
# is how `feedline recover` knows our uploads.
SMALLEST_PART = 33 << 18
_PARTS_OF_A_SIZE, _MOST_DOUBLINGS = 1000, 8


class Part(NamedTuple):
    number: int  # from 0
    offset: int
    data: bytes
    is_last: bool

    @property
    def end(self) -> int:
        return self.offset + len(self.data)


class Parts(ABC):
    """Either `put` stores the object, or `begin`, a `send` for each part, and `commit` do.

    Until then nobody sees any of it, and an older object of that name stays as it is.
    """

    in_order = False  # a part is sent only when the one before it has arrived
    keeps_bytes = False  # `send` and `commit` may also follow `commit` and `abort`

    def __init__(self, path: str) -> None:
        self.path = path

    def size_of(self, number: int) -> int:
        """Parts grow, so that S3's 10,000 hold 8 TiB. None passes Azure's 4,000 MiB."""
        return SMALLEST_PART << min(number // _PARTS_OF_A_SIZE, _MOST_DOUBLINGS)

    def content_type(self) -> str:
        kind, compression = mimetypes.guess_type(self.path)
        return kind if kind and not compression else "application/octet-stream"

    @abstractmethod
    async def put(self, data: bytes) -> None: ...

    async def begin(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    async def send(self, part: Part) -> None: ...

    async def commit(self, size: int) -> None:  # noqa: B027
        pass

    async def abort(self) -> None:  # noqa: B027
        """Removes what the store has got. It may follow any of the others, even a failed one."""

    def release(self) -> None:  # noqa: B027
        """Frees what is kept on this machine."""


class WholeFiles(Protocol):
    """What a `TemporaryCopy` needs of its store."""

    def can_rename(self) -> bool: ...
    async def upload(self, path: str, source: str) -> None: ...
    async def status(self, path: str) -> Status: ...
    async def move(self, path: str, target: str, is_folder: bool) -> None: ...
    async def remove(self, path: str) -> None: ...


class TemporaryCopy(Parts):
    """For a store that takes no parts. Only a file on the disk lets a failed try be repeated."""

    in_order = keeps_bytes = True

    def __init__(self, store: WholeFiles, path: str) -> None:
        super().__init__(path)
        self._store = store
        with translated_errors(tempfile.gettempdir()):
            number, self._copy = tempfile.mkstemp(prefix="feedline-")
        os.close(number)
        self._remove_copy = weakref.finalize(self, _remove_if_own, self._copy, os.getpid())
        # A store that can rename is a file system, where a file is seen while it is written.
        is_hidden = drafts.is_draft(os.path.basename(path))
        needs_draft = store.can_rename() and not is_hidden
        self._draft = f"{drafts.start_of(path)}{os.urandom(8).hex()}-copy" if needs_draft else None
        self._size_of_draft: int | None = None

    async def put(self, data: bytes) -> None:
        await self.send(Part(0, 0, data, True))
        await self.commit(len(data))

    async def send(self, part: Part) -> None:
        def write() -> None:
            with translated_errors(self._copy), open(self._copy, "r+b") as file:
                file.seek(part.offset)
                file.write(part.data)

        await asyncio.to_thread(write)

    async def commit(self, size: int) -> None:
        if self._draft is None:
            return await self._store.upload(self.path, self._copy)
        if self._size_of_draft != size:
            await self._store.upload(self._draft, self._copy)
            self._size_of_draft = size
        elif await self._size(self._draft) is None and await self._size(self.path) == size:
            return None  # only the reply was lost
        await self._store.move(self._draft, self.path, is_folder=False)

    async def abort(self) -> None:
        self._size_of_draft = None
        if self._draft is not None and await self._size(self._draft) is not None:
            await self._store.remove(self._draft)

    def release(self) -> None:
        self._remove_copy()

    async def _size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return (await self._store.status(path)).size
        return None


def _remove_if_own(path: str, process: int) -> None:
    if os.getpid() == process:
        with suppress(OSError):
            os.remove(path)
