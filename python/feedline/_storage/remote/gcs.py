"""Google Cloud Storage, by its JSON interface."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

from feedline._base import errors
from feedline._storage.remote import faults, internals
from feedline._storage.remote.fetch import Fetch, Version, Versioning
from feedline._storage.remote.parts import Part, Parts
from feedline._storage.remote.routes import Route, route_of_aiohttp
from feedline._storage.remote.store import Store

_GENERATION = "x-goog-generation"
VERSIONING = Versioning(marks=(_GENERATION,))
# Unless gzip is accepted, GCS inflates such an object, and then ignores the range.
_AS_STORED = {"Accept-Encoding": "gzip"}
_UNFINISHED, _CANCELLED = 308, 499


class Gcs(Store):
    marks = ("generation",)  # the etag also changes with the metadata

    def __init__(self, system: Any) -> None:
        super().__init__(system)
        # At exit, gcsfs would close the session on fsspec's loop, and print why that fails.
        system.close_session = lambda *arguments: None

    @staticmethod
    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        from aiohttp import ClientTimeout

        timeout = ClientTimeout(None, sock_connect=faults.timeout(), sock_read=faults.timeout())
        return {"requests_timeout": timeout, **options}

    def encoding_in(self, info: Mapping[str, Any]) -> str | None:
        return info.get("contentEncoding")

    async def route(self, path: str) -> Route | None:
        if (settings := internals.gcs_settings(self.system)) is None:
            return None
        get = partial(internals.ask_gcs, self.system, "GET", self.system.url(path), _AS_STORED)
        route = await route_of_aiohttp(get, settings, uses_environment=False)
        return route and replace(route, versioning=VERSIONING, needs_mark=True)

    async def read(self, path: str, fetch: Fetch) -> None:
        if not self.has_routes:
            return await super().read(path, fetch)
        async with self._get(path, fetch.range_header()) as reply:
            if reply.status == 416:
                return fetch.begin(Version(0, 0))  # the object is empty, or has shrunk
            if _GENERATION in reply.headers:
                read = reply.content.readany
                return await fetch.receive(reply.status, reply.headers, read, VERSIONING)
            self.has_routes = reply.status != 206  # emulators and proxies leave that header out
        await super().read(path, fetch)

    async def _bytes(self, path: str, start: int, end: int) -> bytes:
        async with self._get(path, f"bytes={start}-{end - 1}") as reply:
            return bytes(await reply.read())

    def _get(self, path: str, range_header: str) -> Any:
        headers = {"Range": range_header, **_AS_STORED}
        url = self.system.url(path)
        return _exchange(self.system, "GET", url, headers, 416, auto_decompress=False)

    def parts(self, path: str) -> Parts:
        return _Resumable(self.system, path)


class _Resumable(Parts):
    """A resumable upload. The object appears with its last part."""

    in_order = True

    def __init__(self, system: Any, path: str) -> None:
        super().__init__(path)
        self._system = system
        self._session: str | None = None
        self._stored = 0

    async def put(self, data: bytes) -> None:
        store = internals.coroutine(self._system, "pipe_file")
        await store(self.path, data, content_type=self.content_type())

    async def begin(self) -> None:
        bucket, key, _ = self._system.split_path(self.path)
        root = self._system.base.removesuffix("storage/v1/")
        url = f"{root}upload/storage/v1/b/{quote(bucket)}/o?uploadType=resumable"
        headers = {"X-Upload-Content-Type": self.content_type()}
        async with _exchange(self._system, "POST", url, headers, json={"name": key}) as reply:
            self._session = reply.headers["Location"]

    async def send(self, part: Part) -> None:
        """GCS may keep only the start of what it gets, and passes over bytes that it has."""
        assert self._session is not None
        while self._stored < part.end:
            start, total = max(self._stored, part.offset), part.end if part.is_last else "*"
            headers = {"Content-Range": f"bytes {start}-{part.end - 1}/{total}"}
            data = part.data[start - part.offset :]
            async with _exchange(self._system, "POST", self._session, headers, data=data) as reply:
                if reply.status != _UNFINISHED and part.is_last:
                    self._session = None
                    return
                stored = int(reply.headers.get("Range", "0").rpartition("-")[2])
            if stored < start or (part.is_last and stored + 1 >= part.end):
                raise faults.BadReply(f"The upload did not get beyond byte {stored}")
            self._stored = stored + 1

    async def abort(self) -> None:
        if self._session is not None:
            async with _exchange(self._system, "DELETE", self._session, {}, _CANCELLED, 404, 410):
                self._session = None


@asynccontextmanager
async def _exchange(
    system: Any, method: str, url: str, headers: dict[str, str], *allowed: int, **settings: Any
) -> AsyncIterator[Any]:
    """The reply to one request. Raises for a failure whose status is not `allowed`."""
    async with await internals.ask_gcs(system, method, url, headers, **settings) as reply:
        if reply.status >= 400 and reply.status not in allowed:
            if reply.status in (404, 410) and "upload_id=" in url:
                raise errors.AbortedError("The upload has expired. Write the file again.")
            with suppress(ValueError, LookupError, TypeError):
                reply.reason = json.loads(await reply.read())["error"]["message"]
            reply.raise_for_status()
        yield reply
