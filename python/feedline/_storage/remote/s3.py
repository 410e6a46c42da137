"""S3. Ranges are read with s3fs's client itself, whose replies say what they hold."""

from __future__ import annotations

from functools import partial
from typing import Any

from feedline._storage.remote import faults, internals
from feedline._storage.remote.fetch import Fetch, Versioning
from feedline._storage.remote.store import MOST_REQUESTS, Store

_LARGEST_PART = 4 << 20
# To S3 and its clients, an encoding is only a label.
_VERSIONING = Versioning(heeds_encoding=False)


class S3(Store):
    def __init__(self, system: Any) -> None:
        super().__init__(system)
        system.retries = 1  # they would multiply with ours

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
            reply = await internals.get_s3_object(self.system, **request)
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
