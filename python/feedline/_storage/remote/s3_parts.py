"""S3's multipart uploads."""

from __future__ import annotations

import hashlib
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from feedline._base import errors
from feedline._storage import drafts
from feedline._storage.remote import internals
from feedline._storage.remote.parts import SMALLEST_PART, Part, Parts

MOST_PARTS = 10_000
_FIXED_PART = 8 * SMALLEST_PART


class Multipart(Parts):
    def __init__(self, system: Any, path: str) -> None:
        super().__init__(path)
        self._system = system
        self._bucket, self._key, version = system.split_path(path)
        if version:
            raise errors.InvalidArgumentError("A version of an object cannot be written.")
        self._id: str | None = None
        self._has_strays = False  # a try may have begun an upload whose id we never got
        self._checksum = ""
        self._receipts: dict[int, dict[str, Any]] = {}

    def size_of(self, number: int) -> int:
        is_fixed = getattr(self._system, "fixed_upload_size", False)  # as Cloudflare's R2 needs
        return _FIXED_PART if is_fixed else super().size_of(number)

    async def put(self, data: bytes) -> None:
        await self._call("put_object", Body=data, **self._properties())

    async def put_copy(self, source: dict[str, str]) -> None:
        await self._call("copy_object", CopySource=source)

    async def begin(self) -> None:
        had_strays, self._has_strays = self._has_strays, True
        reply = await self._call("create_multipart_upload", **self._properties())
        self._id = reply["UploadId"]
        self._has_strays = had_strays or bool(reply["ResponseMetadata"].get("RetryAttempts"))
        if algorithm := self._system.s3_additional_kwargs.get("ChecksumAlgorithm"):
            self._checksum = f"Checksum{algorithm}"

    async def send(self, part: Part) -> None:
        await self._add(part.number, "upload_part", Body=part.data)

    async def copy(self, source: dict[str, str], number: int, start: int, end: int) -> None:
        """As `send`, for a range of another object."""
        span = f"bytes={start}-{end - 1}"
        await self._add(number, "upload_part_copy", CopySource=source, CopySourceRange=span)

    async def commit(self, size: int) -> None:
        receipts = [self._receipts[number] for number in sorted(self._receipts)]
        try:
            await self._call(
                "complete_multipart_upload", UploadId=self._id, MultipartUpload={"Parts": receipts}
            )
        except FileNotFoundError:  # also after a try whose reply was lost
            if not await self._is_stored(receipts, size):
                raise _cancelled() from None
        self._id = None
        await self._abort_strays()

    async def abort(self) -> None:
        if self._id is not None:
            await _abort(self._system, self._bucket, self._key, self._id)
            self._id = None
        await self._abort_strays()

    async def _call(self, method: str, **request: Any) -> Any:
        request |= {"Bucket": self._bucket, "Key": self._key}
        return await internals.call_s3(self._system, method, **request)

    def _properties(self) -> dict[str, str]:
        is_given = "ContentType" in self._system.s3_additional_kwargs
        return {} if is_given else {"ContentType": self.content_type()}

    async def _add(self, number: int, method: str, **content: Any) -> None:
        if number >= MOST_PARTS:
            raise errors.ResourceExhaustedError(
                f"An object may have only {MOST_PARTS:,} parts. Write smaller files."
            )
        try:
            reply = await self._call(method, UploadId=self._id, PartNumber=number + 1, **content)
        except FileNotFoundError:
            raise _cancelled() from None
        reply = reply.get("CopyPartResult", reply)
        kept = {name: reply[name] for name in ("ETag", self._checksum) if name in reply}
        self._receipts[number] = {"PartNumber": number + 1, **kept}

    async def _is_stored(self, receipts: list[dict[str, Any]], size: int) -> bool:
        """The ETag of a finished upload is a digest of those of its parts."""
        with suppress(FileNotFoundError, ValueError):
            tags = b"".join(bytes.fromhex(each["ETag"].strip('"')) for each in receipts)
            tag = f"{hashlib.md5(tags, usedforsecurity=False).hexdigest()}-{len(receipts)}"
            found = await self._call("head_object")
            return (found["ETag"].strip('"'), found["ContentLength"]) == (tag, size)
        return False

    async def _abort_strays(self) -> None:
        if not self._has_strays:
            return
        self._has_strays = False
        with suppress(OSError):  # they hold no bytes, and listing them needs another permission
            async for key, upload in _open_uploads(self._system, self._bucket, self._key):
                if key == self._key:
                    await _abort(self._system, self._bucket, key, upload)


async def abort_uploads(system: Any, start: str) -> list[str]:
    """Aborts our uploads to the paths that begin with `start`, outside subfolders."""
    bucket, _, prefix = start.partition("/")
    found = [each async for each in _open_uploads(system, bucket, prefix)]
    aborted = []
    for key, upload in found:
        if "/" not in key[len(prefix) :] and await _is_ours(system, bucket, key, upload):
            await _abort(system, bucket, key, upload)
            aborted.append(key.rpartition("/")[2])
    return aborted


async def _open_uploads(system: Any, bucket: str, prefix: str) -> AsyncIterator[tuple[str, str]]:
    request = {"Bucket": bucket, "Prefix": prefix}
    while True:
        page = await internals.call_s3(system, "list_multipart_uploads", **request)
        for upload in page.get("Uploads", []):
            if upload["Key"].startswith(prefix):
                yield upload["Key"], upload["UploadId"]
        if not page.get("IsTruncated"):
            return
        request["KeyMarker"] = page.get("NextKeyMarker", "")
        request["UploadIdMarker"] = page["NextUploadIdMarker"]


async def _is_ours(system: Any, bucket: str, key: str, upload: str) -> bool:
    if drafts.is_draft(key.rpartition("/")[2]):
        return True
    with suppress(FileNotFoundError):
        page = await internals.call_s3(
            system, "list_parts", Bucket=bucket, Key=key, UploadId=upload
        )
        sizes = [part["Size"] for part in page.get("Parts", [])]
        return any(size and size % SMALLEST_PART == 0 for size in sizes)
    return False


async def _abort(system: Any, bucket: str, key: str, upload: str) -> None:
    with suppress(FileNotFoundError):
        request = {"Bucket": bucket, "Key": key, "UploadId": upload}
        await internals.call_s3(system, "abort_multipart_upload", **request)


def _cancelled() -> errors.OpError:
    return errors.AbortedError(
        "The store no longer has this upload. Another process or a rule of the bucket has "
        "cancelled it. Write the file again."
    )
