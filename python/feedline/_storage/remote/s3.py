"""S3. Ranges are read with s3fs's client itself, whose replies say what they hold."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from feedline._storage.remote import faults, internals, loop, s3_parts
from feedline._storage.remote.fetch import Fetch, Versioning
from feedline._storage.remote.parts import SMALLEST_PART, Parts
from feedline._storage.remote.store import MOST_REQUESTS, Store

_LARGEST_PART = 4 << 20
# To S3 and its clients, an encoding is only a label.
_VERSIONING = Versioning(heeds_encoding=False)
_COPIED_PART, _COPIED_AT_ONCE = 16 * SMALLEST_PART, 8


class S3(Store):
    def __init__(self, system: Any) -> None:
        super().__init__(system)
        system.retries = 1  # they would multiply with ours
        # Before 2026, s3fs says who pays only in some of its requests.
        system.s3_additional_kwargs = system.req_kw | system.s3_additional_kwargs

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

    async def read(self, path: str, fetch: Fetch) -> None:
        bucket, key, version = self.system.split_path(path)
        request = {"Bucket": bucket, "Key": key, "Range": fetch.range_header()}
        request |= {"VersionId": version} if version else {}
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
        size = (await self.info(path))["size"]
        bucket, key, version = self.system.split_path(path)
        source = {"Bucket": bucket, "Key": key} | ({"VersionId": version} if version else {})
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
            await parts.commit(size)
        except BaseException:
            with suppress(Exception):
                await asyncio.shield(parts.abort())
            raise
