"""HTTP and HTTPS. Ranges are read with fsspec's own session, whose replies say what they hold."""

from __future__ import annotations

import os
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, NoReturn
from urllib.parse import quote, urlsplit

from feedline._base import errors
from feedline._storage.remote import faults, links
from feedline._storage.remote.fetch import Fetch, SizeUntold, Version
from feedline._storage.remote.routes import Route, proxy_in_environment, route_of_aiohttp
from feedline._storage.remote.store import Store
from feedline._storage.status import Status

_READ_BUFFER = 1 << 20


async def _through_proxy(request: Any, send: Callable[[Any], Awaitable[Any]]) -> Any:
    """Not by aiohttp's `trust_env`, which also sends the passwords in `.netrc`."""
    from yarl import URL

    if request.proxy is None and (proxy := proxy_in_environment(str(request.url))):
        request.update_proxy(URL(proxy), None, None)
    return await send(request)


class Web(Store):
    @staticmethod
    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        from aiohttp import ClientTimeout

        timeout = ClientTimeout(None, sock_connect=faults.timeout(), sock_read=faults.timeout())
        # Encoding a URL again would break its signature.
        settings: dict[str, Any] = {"requote_redirect_url": False}
        settings |= {"timeout": timeout, "read_bufsize": _READ_BUFFER}
        settings |= options.get("client_kwargs") or {}
        if not {"trust_env", "connector"} & settings.keys():
            settings["middlewares"] = (_through_proxy, *(settings.get("middlewares") or ()))
        return {"encoded": True, **options, "client_kwargs": settings}

    def path_of(self, url: str) -> str:
        parts = urlsplit(url, allow_fragments=False)
        origin = url[: len(f"{parts.scheme}://{parts.netloc}")]
        path, mark, query = url[len(origin) :].partition("?")
        rest = re.sub("%(?![0-9A-Fa-f]{2})", "%25", path) + mark + query
        return origin + quote(os.fsencode(rest), safe="%/:?#[]@!$&'()*+,;=")

    async def _get(self, path: str, range_header: str | None, **extra: Any) -> Any:
        session = await self.system.set_session()
        ours = {"Accept-Encoding": "identity"} | ({"Range": range_header} if range_header else {})
        settings = {**self.system.kwargs, "headers": self._headers(ours), **extra}
        return await session.get(self.system.encode_url(path), auto_decompress=False, **settings)

    async def route(self, path: str) -> Route | None:
        from fsspec.implementations.http import get_client

        settings = {**self.system.client_kwargs, **self.system.kwargs}
        middlewares = settings.pop("middlewares", None) or ()
        if self.system.get_client is not get_client or set(middlewares) - {_through_proxy}:
            return None
        return await route_of_aiohttp(partial(self._get, path, None), settings, bool(middlewares))

    def _headers(self, ours: dict[str, str]) -> dict[str, str]:
        return {**self.system.kwargs.get("headers", {}), **ours}

    async def read(self, path: str, fetch: Fetch) -> None:
        async with await self._get(path, fetch.range_header()) as reply:
            if reply.status == 416:
                return fetch.begin(Version(0, 0))  # the file is empty, or has shrunk
            reply.raise_for_status()
            with suppress(SizeUntold):
                return await fetch.receive(reply.status, reply.headers, reply.content.readany)
        fetch.size = await self._size_of_whole(path)

    async def _size_of_whole(self, path: str) -> int:
        async with await self._get(path, None) as reply:
            reply.raise_for_status()
            if reply.content_length is not None:
                return int(reply.content_length)
            return sum([len(part) async for part in reply.content.iter_any()])

    async def status(self, path: str) -> Status:
        """Not by HEAD, for which a signed URL is not valid."""
        async with await self._get(path, "bytes=0-0") as reply:
            if reply.status == 416:
                return Status(0, 0, False, True)
            reply.raise_for_status()
            size = reply.headers.get("content-range", "").rpartition("/")[2]
            size = reply.headers.get("content-length", "") if reply.status == 200 else size
            if reply.status == 206:
                await reply.read()  # which keeps the connection
            size = size if size.isdecimal() else await self._size_of_whole(path)
            modified = 0
            with suppress(ValueError):
                time = parsedate_to_datetime(reply.headers.get("last-modified", ""))
                modified = int(time.timestamp()) * 10**9
            is_folder = reply.content_type == "text/html" and reply.url.path.endswith("/")
            return Status(int(size), modified, is_folder, not is_folder)

    async def listing(self, path: str) -> dict[str, bool]:
        """The links on an index page that lead into its own folder."""
        base, mark, query = path.partition("?")
        folder = base.rstrip("/") + "/"
        session, url = await self.system.set_session(), folder + mark + query
        async with session.get(self.system.encode_url(url), **self.system.kwargs) as reply:
            reply.raise_for_status()
            if "content-type" in reply.headers and reply.content_type != "text/html":
                return {}
            page = await reply.text(errors="surrogateescape")
        return links.names_on(page, folder, self.system.simple_links)

    async def upload(self, path: str, source: str) -> None:
        headers = self._headers({"Content-Length": str(os.path.getsize(source))})
        await self.call("put_file", source, path, method="put", headers=headers)

    async def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise errors.UnimplementedError("Over HTTP a file cannot be renamed or removed.")

    remove = remove_tree = move = _refuse
