"""A store as any fsspec file system offers it. Each method is one try, and runs on the loop."""

from __future__ import annotations

import asyncio
from datetime import datetime
from typing import Any

from feedline._storage.remote import internals
from feedline._storage.remote.faults import BadReply
from feedline._storage.remote.fetch import Fetch, Version
from feedline._storage.status import Status

MOST_REQUESTS = 64

_TIMES = ("mtime", "LastModified", "last_modified", "updated", "created")
_MARKS = ("ETag", "etag", "generation", *_TIMES)


class Store:
    def __init__(self, system: Any) -> None:
        self.system = system
        self.slots = asyncio.Semaphore(MOST_REQUESTS)

    @staticmethod
    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        """The user's options, with ours where they leave a choice."""
        return options

    def path_of(self, url: str) -> str:
        return internals.path_in(self.system, url)

    async def call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        if self.system.async_impl:
            return await internals.coroutine(self.system, method)(*args, **kwargs)
        return await asyncio.to_thread(getattr(self.system, method), *args, **kwargs)

    async def status(self, path: str) -> Status:
        info = await self.call("info", path)
        time = next(filter(None, map(info.get, _TIMES)), 0)
        seconds = time.timestamp() if isinstance(time, datetime) else time
        modified = int(seconds * 1e9) if isinstance(seconds, (int, float)) else 0
        is_folder = info["type"] == "directory"
        return Status(info["size"] or 0, modified, is_folder, not is_folder)

    async def version(self, path: str) -> Version:
        info = await self.call("info", path)
        if info["type"] == "directory":
            raise IsADirectoryError("This is a folder")
        return Version.of(info["size"], next(filter(None, map(info.get, _MARKS)), None))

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

        return await asyncio.to_thread(read)

    async def listing(self, path: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""
        listing: dict[str, bool] = {}
        for info in await self.call("ls", path, detail=True):
            name, is_folder = info["name"].rstrip("/"), info["type"] == "directory"
            if name != path.rstrip("/"):  # the folder's marker, or a file that is listed as itself
                listing[name.rpartition("/")[2]] = is_folder
        return listing

    async def upload(self, path: str, source: str) -> None:
        await self.call("put_file", source, path)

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
                await self.call("cp_file", name, target + name.removeprefix(path))
            await self.remove(name)
