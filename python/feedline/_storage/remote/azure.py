"""Azure Blob Storage, through the client that adlfs has made."""

from __future__ import annotations

import asyncio
import time
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, cast
from urllib.parse import urlencode

from feedline._base import errors
from feedline._storage.remote import faults, internals
from feedline._storage.remote.fetch import Fetch, Version, is_gzip
from feedline._storage.remote.parts import Part, Parts
from feedline._storage.remote.routes import Route, proxy_in_environment
from feedline._storage.remote.store import Store

_SECONDS_BETWEEN_POLLS = 0.2
_SCOPE = "https://storage.azure.com/.default"
_TOKEN_MARGIN = 180  # seconds: more than a route lasts
_SAS_LIFETIME = timedelta(minutes=30)  # Azure allows for clocks that differ by 15 minutes


class Azure(Store):
    def __init__(self, system: Any) -> None:
        super().__init__(system)
        internals.leave_azure_to_us(system)
        self._token: Any = None
        self._asking_for_token = asyncio.Lock()

    def encoding_in(self, info: Mapping[str, Any]) -> str | None:
        return cast("str | None", info["content_settings"]["content_encoding"])

    def blob(self, path: str) -> Any:
        container, name, version = self.system.split_path(path)
        return self.system.service_client.get_blob_client(container, name, version_id=version)

    async def route(self, path: str) -> Route | None:
        """A signature with the account's key would cover the range, so the key makes a SAS."""
        from azure.storage.blob import generate_blob_sas

        blob = self.blob(path)
        credential, headers = blob.credential, {"x-ms-version": blob.api_version}
        queries = [urlencode({"versionid": blob.version_id})] if blob.version_id else []
        if hasattr(credential, "account_key"):
            names = credential.account_name, blob.container_name, blob.blob_name
            expiry = datetime.now(UTC) + _SAS_LIFETIME
            key = credential.account_key
            queries.append(
                generate_blob_sas(*names, account_key=key, permission="r", expiry=expiry)
            )
        elif hasattr(credential, "signature"):
            queries.append(credential.signature.lstrip("?"))
        elif hasattr(credential, "get_token") and blob.scheme == "https":
            headers["Authorization"] = f"Bearer {await self._token_of(credential)}"
        elif credential is not None:
            return None
        url, _, own_query = blob.url.partition("?")
        query = "&".join(filter(None, [own_query, *queries]))
        return Route(f"{url}?{query}" if query else url, headers, proxy_in_environment)

    async def _token_of(self, credential: Any) -> str:
        """Kept here, since some credentials start a program for each."""
        async with self._asking_for_token:
            if self._token is None or self._token.expires_on < time.time() + _TOKEN_MARGIN:
                self._token = await credential.get_token(_SCOPE)
            return str(self._token.token)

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
