"""The first try of a range, which the core makes by itself, so that no byte needs the GIL.

Any further try is the client's, which knows how to renew credentials and to explain a refusal.
"""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import os
from contextlib import suppress
from typing import NamedTuple

from feedline import _core
from feedline._base import errors
from feedline._storage.remote import faults
from feedline._storage.remote.fetch import Fetch, SizeUntold
from feedline._storage.remote.routes import Route
from feedline._storage.remote.store import Store

_REDIRECTS = (301, 302, 303, 307, 308)


class Tried(NamedTuple):
    """What has come of a try that the core could not finish."""

    route: Route
    end: _core.ResponseEnd
    failure: str
    status: int
    raw_headers: dict[bytes, bytes]
    body: bytes

    def headers(self) -> dict[str, str]:
        pairs = self.raw_headers.items()
        return {n.decode("latin-1"): value.decode(errors="surrogateescape") for n, value in pairs}


@functools.cache
def _has_libcurl() -> bool:
    """pycurl's wheel keeps it up to date. Importing pycurl would fail after TensorFlow."""
    spec = importlib.util.find_spec("pycurl")
    if spec is not None and (folders := spec.submodule_search_locations):
        spec = importlib.machinery.PathFinder.find_spec("_pycurl", folders)
    if spec is None or spec.origin is None:
        raise errors.UnimplementedError("URLs need a package that is missing: pip install pycurl")
    return _core.load_libcurl(os.fsencode(spec.origin))


async def next_route(store: Store, path: str, fetch: Fetch, tried: Tried | None) -> Route | None:
    """Where the core should ask. None if the rest of `fetch` is for the client.

    Raises if the core's try counts as a failed one.
    """
    if tried is None:
        route = await store.route(path) if store.has_routes else None
    elif tried.status in _REDIRECTS:
        route = tried.route.redirected(tried.headers())
    else:
        await _take_over(store, fetch, tried)
        return None
    return route if route is not None and route.is_plain() and _has_libcurl() else None


async def _take_over(store: Store, fetch: Fetch, tried: Tried) -> None:
    headers, versioning, ends = tried.headers(), tried.route.versioning, _core.ResponseEnd
    has_bytes = tried.status in (200, 206)
    lacks_mark = has_bytes and tried.route.needs_mark and not headers.keys() & set(versioning.marks)
    if tried.end == ends.UNTRUSTED or (lacks_mark and tried.status == 206):
        store.has_routes = False  # each range would fail in the same way
    elif tried.end == ends.BROKEN and tried.status in (0, 200):
        raise faults.BadReply(tried.failure)
    elif not has_bytes:
        error = faults.ErrorStatus(tried.status, headers)
        if faults.kind_of(error) is errors.UnavailableError:
            raise error
    elif tried.end != ends.TOO_LARGE and not lacks_mark:
        parts = [b"", tried.body]

        async def read() -> bytes:
            return parts.pop()

        with suppress(SizeUntold):
            await fetch.receive(tried.status, headers, read, versioning)
