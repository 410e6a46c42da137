"""S3. Ranges are read with s3fs's client itself, whose replies say what they hold."""

from __future__ import annotations

import asyncio
import os
import weakref
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

from feedline._storage.remote import faults, internals, loop, s3_parts
from feedline._storage.remote.fetch import Fetch, Versioning
from feedline._storage.remote.parts import SMALLEST_PART, Parts
from feedline._storage.remote.routes import Prepared, Route, prepared_by
from feedline._storage.remote.store import MOST_REQUESTS, Store

_LARGEST_PART = 4 << 20
# To S3 and its clients, an encoding is only a label.
_VERSIONING = Versioning(heeds_encoding=False)
_COPIED_PART, _COPIED_AT_ONCE = 16 * SMALLEST_PART, 8

_is_preparing = ContextVar("is_preparing", default=False)


def _stop_if_preparing(request: Any, **context: Any) -> None:
    if _is_preparing.get():
        raise Prepared(request)


class S3(Store):
    def __init__(self, system: Any) -> None:
        super().__init__(system)
        system.retries = 1  # they would multiply with ours
        # Before 2026, s3fs says who pays only in some of its requests.
        system.s3_additional_kwargs = system.req_kw | system.s3_additional_kwargs
        self._watched: weakref.WeakSet[Any] = weakref.WeakSet()

    @staticmethod
    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        settings = {
            "max_pool_connections": MOST_REQUESTS,
            "connect_timeout": faults.timeout(),
            "read_timeout": faults.timeout(),
            # One, so that a single failed part does not cost a whole upload.
            "retries": {"total_max_attempts": 2},
        }
        return {**options, "config_kwargs": settings | (options.get("config_kwargs") or {})}

    def _object(self, path: str) -> dict[str, str]:
        bucket, key, version = self.system.split_path(path)
        return {"Bucket": bucket, "Key": key} | ({"VersionId": version} if version else {})

    async def route(self, path: str) -> Route | None:
        """A signature that does not cover the range is good for every range."""
        wanted = self._object(path)
        await self.system.set_session()
        client = await self.system.get_s3(wanted["Bucket"])
        if (connection := internals.s3_connection(client)) is None:
            return None
        if client not in self._watched:
            self._watched.add(client)
            client.meta.events.register_last("before-send.s3.GetObject", _stop_if_preparing)
        token = _is_preparing.set(True)
        try:
            request = await prepared_by(internals.call_s3(self.system, "get_object", **wanted))
        finally:
            _is_preparing.reset(token)
        headers = {name: os.fsdecode(value) for name, value in request.headers.items()}
        authorities, proxy = connection
        config = client.meta.config
        seconds = faults.timeout(), config.connect_timeout, config.read_timeout
        return Route(
            request.url,
            headers | {"Accept-Encoding": "identity"},
            lambda url: proxy(url) or "",
            (authorities, "") if authorities else None,
            _VERSIONING,
            redirects_left=0,  # to another region, for which the client must sign anew
            timeout=min(filter(None, seconds)),
        )

    async def read(self, path: str, fetch: Fetch) -> None:
        request = self._object(path) | {"Range": fetch.range_header()}
        try:
            reply = await internals.call_s3(self.system, "get_object", **request)
        except OSError as error:
            if faults.status_of(error) != 416:
                raise
            return await super().read(path, fetch)  # the object is empty, or has shrunk
        head, body = reply["ResponseMetadata"], reply["Body"]
        try:
            read = partial(body.read, _LARGEST_PART)
            await fetch.receive(head["HTTPStatusCode"], head["HTTPHeaders"], read, _VERSIONING)
        finally:
            body.close()

    def parts(self, path: str) -> Parts:
        return s3_parts.Multipart(self.system, path)

    async def abort_uploads(self, start: str, is_folder: bool) -> list[str]:
        return await s3_parts.abort_uploads(self.system, start + "/" * is_folder)

    async def copy(self, path: str, target: str) -> None:
        """A large object is copied in parts, which s3fs would leave behind if it failed."""
        version = await self.version(path)
        source, size = self._object(path), version.size
        parts = s3_parts.Multipart(self.system, target)
        if size <= _COPIED_PART:
            return await parts.put_copy(source)
        step = _COPIED_PART * -(-size // (_COPIED_PART * s3_parts.MOST_PARTS))
        ranges = [(n, at, min(at + step, size)) for n, at in enumerate(range(0, size, step))]
        try:
            await parts.begin()
            for first in range(0, len(ranges), _COPIED_AT_ONCE):
                group = ranges[first : first + _COPIED_AT_ONCE]
                await loop.all_of([parts.copy(source, *each) for each in group])
            if await self.version(path) != version:
                raise faults.BadReply("The object changed while it was being copied")
            await parts.commit(size)
        except BaseException:
            with suppress(Exception):
                await asyncio.shield(parts.abort())
            raise
