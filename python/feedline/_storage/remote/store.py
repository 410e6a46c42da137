"""A store as any fsspec file system offers it. Each method is one try, and runs on the loop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import datetime
from typing import Any, TypeVar

from feedline._storage.remote import internals
from feedline._storage.remote.faults import BadReply
from feedline._storage.remote.fetch import Fetch, Version, is_gzip
from feedline._storage.remote.parts import Parts, TemporaryCopy
from feedline._storage.remote.routes import Route
from feedline._storage.status import Status

T = TypeVar("T")

MOST_REQUESTS = 64

_TIMES = ("mtime", "LastModified", "last_modified", "updated", "created")
# fsspec does not promise that threads may share a client. These make a connection for each request.
_THREAD_SAFE = {"hdfs", "arrow_hdfs", "webhdfs", "hf", "dbfs", "oci", "oss", "file"}


class Store:
    # The first of these in a file's details stands for its content.
    marks: tuple[str, ...] = ("ETag", "etag", "generation", *_TIMES)

    def __init__(self, system: Any) -> None:
        self.system = system
        schemes = [system.protocol] if isinstance(system.protocol, str) else system.protocol
        is_shared = system.async_impl or not _THREAD_SAFE.isdisjoint(schemes)
        self.slots = asyncio.Semaphore(MOST_REQUESTS if is_shared else 1)
        # A call outlasts its slot if its request is cancelled.
        self._turn = nullcontext() if is_shared else threading.Lock()
        self.has_routes = True  # until they turn out to be of no use

    @staticmethod
    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        """The user's options, with ours where they leave a choice."""
        return options

    def path_of(self, url: str) -> str:
        return internals.path_in(self.system, url)

    async def call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        if self.system.async_impl:
            return await internals.coroutine(self.system, method)(*args, **kwargs)
        return await self.blocking(lambda: getattr(self.system, method)(*args, **kwargs))

    async def blocking(self, work: Callable[[], T]) -> T:
        """Runs what uses a client that has no coroutines."""

        def in_turn() -> T:
            with self._turn:
                return work()

        return await asyncio.to_thread(in_turn)

    async def info(self, path: str) -> dict[str, Any]:
        return dict(await self.call("info", path))

    def encoding_in(self, info: Mapping[str, Any]) -> str | None:
        """The `Content-Encoding` among a file's details."""
        return None

    async def status(self, path: str) -> Status:
        info = await self.info(path)
        time = next(filter(None, map(info.get, _TIMES)), 0)
        seconds = time.timestamp() if isinstance(time, datetime) else time
        modified = int(seconds * 1e9) if isinstance(seconds, (int, float)) else 0
        is_folder = info["type"] == "directory"
        return Status(info["size"] or 0, modified, is_folder, not is_folder)

    async def version(self, path: str) -> Version:
        info = await self.info(path)
        if info["type"] == "directory":
            raise IsADirectoryError("This is a folder")
        mark = next(filter(None, map(info.get, self.marks)), None)
        return Version.of(info["size"], mark, is_gzip(self.encoding_in(info)))

    async def route(self, path: str) -> Route | None:
        """None unless the core can honour all the client's settings, and gets `read`'s version."""
        return None

    async def read(self, path: str, fetch: Fetch) -> None:
        """fsspec does not say which version it has read, so that is asked for afterwards."""
        if fetch.expected is None:
            fetch.begin(await self.version(path))
        size = fetch.end - fetch.position
        if size <= 0:
            return
        try:
            data = await self._bytes(path, fetch.position, fetch.end)
        finally:  # a file that has shrunk also fails the read
            before = fetch.version
            fetch.begin(await self.version(path))
        if fetch.version != before or len(data) != size:
            raise BadReply(f"For {size} bytes came {len(data)}, or the object changed")
        fetch.add(data)

    async def _bytes(self, path: str, start: int, end: int) -> bytes:
        if self.system.async_impl:
            return bytes(await self.call("cat_file", path, start=start, end=end))

        def read() -> bytes:
            # pyarrow's wrapper fails in `cat_file` for a range from 0.
            with self.system.open(path, "rb", cache_type="none") as file:
                file.seek(start)
                return bytes(file.read(end - start))

        return await self.blocking(read)

    async def listing(self, path: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""
        entries = self.by_name(await self.call("ls", path, detail=True), path)
        return {name: info["type"] == "directory" for name, info in entries.items()}

    @staticmethod
    def by_name(entries: list[dict[str, Any]], folder: str) -> dict[str, dict[str, Any]]:
        """Without the folder's own marker, or a file that is listed as itself."""
        paths = {info["name"].rstrip("/"): info for info in entries}
        paths.pop(folder.rstrip("/"), None)
        return {path.rpartition("/")[2]: info for path, info in paths.items()}

    def parts(self, path: str) -> Parts:
        return TemporaryCopy(self, path)

    async def abort_uploads(self, start: str, is_folder: bool) -> list[str]:
        """Only S3 can list the uploads that are open."""
        return []

    async def upload(self, path: str, source: str) -> None:
        await self.call("put_file", source, path)

    def can_rename(self) -> bool:
        """Whether it has a better `mv` than fsspec's, which copies."""
        from fsspec import AbstractFileSystem

        return not self.system.async_impl and type(self.system).mv is not AbstractFileSystem.mv

    async def copy(self, path: str, target: str) -> None:
        await self.call("cp_file", path, target)

    async def make_folders(self, path: str) -> None:
        # Object stores have no folders, and their clients would make a bucket of a misspelt name.
        if not self.system.async_impl:
            await self.call("makedirs", path, exist_ok=True)

    async def remove(self, path: str) -> None:
        await self.call("rm_file", path)

    async def remove_tree(self, path: str) -> None:
        if not self.system.async_impl:
            await self.call("rm", path, recursive=True)
            return
        # Not with `rm`, which takes brackets in a name for wildcards.
        names = await self.call("find", path)
        for first in range(0, len(names), MOST_REQUESTS):
            await asyncio.gather(*map(self.remove, names[first : first + MOST_REQUESTS]))

    async def move(self, path: str, target: str, is_folder: bool) -> None:
        path, target = path.rstrip("/"), target.rstrip("/")
        if path == target:
            return
        if is_folder and target.startswith(f"{path}/"):
            raise ValueError("A folder cannot be moved into itself")
        if not self.system.async_impl:
            await self.call("mv", path, target, recursive=is_folder)
            return
        for name in await self.call("find", path) if is_folder else [path]:
            if not name.endswith("/"):
                await self.copy(name, target + name.removeprefix(path))
            await self.remove(name)
