"""The Hugging Face Hub. Its client keeps listings for good, so each is asked for anew."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.request import getproxies

from feedline._base import errors
from feedline._storage.remote import faults, internals
from feedline._storage.remote.fetch import Fetch, Version, Versioning
from feedline._storage.remote.routes import Route, proxy_in_environment
from feedline._storage.remote.store import MOST_REQUESTS, Store

T = TypeVar("T")
_Entries = dict[str, dict[str, Any]]
_VERSIONING = Versioning(marks=("etag",))


class Hub(Store):
    marks = ("blob_id", "xet_hash")

    def __init__(self, system: Any) -> None:
        super().__init__(system)
        # Questions about files wait together for one listing, so only threads are limited.
        self._threads, self.slots = self.slots, asyncio.Semaphore(1024 * MOST_REQUESTS)
        self._next_listings: dict[str, asyncio.Task[_Entries]] = {}
        self._listing_turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def blocking(self, work: Callable[[], T]) -> T:
        from huggingface_hub.errors import GatedRepoError

        try:
            async with self._threads:
                return await asyncio.to_thread(work)
        except (FileNotFoundError, GatedRepoError) as error:
            for cause in (error, error.__cause__):
                if isinstance(cause, GatedRepoError):
                    self.system.invalidate_cache()
                    raise _gated(cause.response.status_code) from None
            if error.__cause__ is not None:  # the client remembers a missing repository too
                self.system.invalidate_cache()
            raise

    async def info(self, path: str) -> dict[str, Any]:
        place = await self.blocking(lambda: self.system.resolve_path(path))
        if not (place.path_in_repo if hasattr(place, "repo_id") else place.path):
            return {"type": "directory", "size": 0}
        folder, _, name = path.rpartition("/")
        if (found := (await self._entries(folder)).get(name)) is None:
            raise FileNotFoundError(path)
        return found

    async def listing(self, path: str) -> dict[str, bool]:
        entries = await self._entries(path)
        return {name: entry["type"] == "directory" for name, entry in entries.items()}

    async def _entries(self, folder: str) -> _Entries:
        """From a listing that starts after this call. The Hub allows few of those a minute."""

        async def list_in_turn() -> _Entries:
            async with self._listing_turns[folder]:
                del self._next_listings[folder]
                return self.by_name(await self.call("ls", folder, refresh=True), folder)

        if folder not in self._next_listings:
            self._next_listings[folder] = asyncio.create_task(list_in_turn())
        return await asyncio.shield(self._next_listings[folder])

    async def route(self, path: str) -> Route | None:
        from huggingface_hub import constants

        if not internals.hub_has_default_client() or constants.HF_HUB_OFFLINE:
            return None
        if "all" in getproxies():  # which only its client knows
            return None
        url, headers = await self.blocking(lambda: self.link(path))
        headers |= {"Accept-Encoding": "identity"}
        return Route(url, headers, proxy_in_environment, versioning=_VERSIONING, needs_mark=True)

    async def read(self, path: str, fetch: Fetch) -> None:
        reply = await self._get(path, fetch.range_header(), fetch.check_wanted)
        if reply.status_code == 416:
            return fetch.begin(Version(0, 0))  # the file is empty, or has shrunk
        if "etag" not in reply.headers:  # as from some mirrors
            return await super().read(path, fetch)
        rest = [b"", reply.content]

        async def next_part() -> bytes:
            return bytes(rest.pop())

        await fetch.receive(reply.status_code, reply.headers, next_part)

    async def _bytes(self, path: str, start: int, end: int) -> bytes:
        return bytes((await self._get(path, f"bytes={start}-{end - 1}")).content)

    def link(self, path: str) -> tuple[str, dict[str, str]]:
        """A file's URL, which may redirect to another host, and the headers for the Hub alone."""
        from huggingface_hub import hf_hub_url
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        place, headers = self.system.resolve_path(path), build_hf_headers(token=self.system.token)
        if not hasattr(place, "repo_id"):  # a bucket
            return self.system.url(path), headers
        where = {"repo_type": place.repo_type, "revision": place.revision}
        url = hf_hub_url(place.repo_id, place.path_in_repo, endpoint=self.system.endpoint, **where)
        return url, headers

    async def _get(self, path: str, range_header: str, check: Callable[[], object] = bool) -> Any:
        from huggingface_hub import get_session
        from huggingface_hub.utils import hf_raise_for_status  # type: ignore[attr-defined]

        def get() -> Any:
            check()
            url, headers = self.link(path)
            headers |= {"Range": range_header, "Accept-Encoding": "identity"}
            reply = get_session().get(url, headers=headers, timeout=faults.timeout())
            if reply.status_code != 416:
                hf_raise_for_status(reply)
            return reply

        return await self.blocking(get)


def _gated(status: int) -> errors.OpError:
    kind = errors.UnauthenticatedError if status == 401 else errors.PermissionDeniedError
    return kind(
        "The repository is gated. Ask for access on its page, and then log in with `hf auth login` "
        "or pass a token in storage_options."
    )
