"""Azure Blob Storage, through the client that adlfs has made."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Mapping
from typing import Any, cast

from feedline._base import errors
from feedline._storage.remote import faults, internals
from feedline._storage.remote.fetch import Fetch, Version, is_gzip
from feedline._storage.remote.parts import Part, Parts
from feedline._storage.remote.store import Store

_SECONDS_BETWEEN_POLLS = 0.2


class Azure(Store):
    def __init__(self, system: Any) -> None:
        super().__init__(system)
        internals.leave_azure_to_us(system)

    def encoding_in(self, info: Mapping[str, Any]) -> str | None:
        return cast("str | None", info["content_settings"]["content_encoding"])

    def blob(self, path: str) -> Any:
        container, name, version = self.system.split_path(path)
        return self.system.service_client.get_blob_client(container, name, version_id=version)

    async def read(self, path: str, fetch: Fetch) -> None:
        from azure.core.exceptions import HttpResponseError

        try:
            download = await self.blob(path).download_blob(
                fetch.position,
                max(fetch.end - fetch.position, 1),
                decompress=False,
                read_timeout=faults.timeout(),
            )
            data = await download.readall()
        except HttpResponseError as error:
            if error.status_code != 416:
                raise
            return fetch.begin(Version(0, 0))  # the blob is empty, or has shrunk
        found = download.properties
        size = int(found.content_range.rpartition("/")[2])
        fetch.begin(Version.of(size, found.etag, is_gzip(self.encoding_in(found))))
        if len(data) != fetch.end - fetch.position:
            raise faults.BadReply(f"For {fetch.range_header()} came {len(data)} bytes")
        fetch.add(data)

    async def copy(self, path: str, target: str) -> None:
        """Azure may answer before it has copied anything, and adlfs does not wait for it."""
        await super().copy(path, target)
        while (copy := (await self.blob(target).get_blob_properties()).copy).status == "pending":
            await asyncio.sleep(_SECONDS_BETWEEN_POLLS)
        if copy.status not in ("success", None):
            raise faults.BadReply(f"The copy has the status {copy.status}")

    def parts(self, path: str) -> Parts:
        return _Blocks(self.blob(path), path)


class _Blocks(Parts):
    """Azure cannot be asked to drop blocks that were not committed. It does so after a week."""

    def __init__(self, blob: Any, path: str) -> None:
        super().__init__(path)
        self._blob = blob
        self._token = uuid.uuid4().hex[:24]
        self._ids: set[str] = set()

    async def put(self, data: bytes) -> None:
        await self._blob.upload_blob(data, overwrite=True, content_settings=self._settings())

    async def send(self, part: Part) -> None:
        block = f"{self._token}{part.number:08}"  # all ids in a blob must be as long as adlfs's
        await self._blob.stage_block(block, part.data)
        self._ids.add(block)

    async def commit(self, size: int) -> None:
        from azure.core.exceptions import HttpResponseError

        try:
            await self._blob.commit_block_list(sorted(self._ids), self._settings())
        except HttpResponseError as error:
            if getattr(error, "error_code", None) != "InvalidBlockList":
                raise
            message = "Another process has written to this file meanwhile. Write it again."
            raise errors.AbortedError(message) from None

    def _settings(self) -> Any:
        from azure.storage.blob import ContentSettings

        return ContentSettings(content_type=self.content_type())
