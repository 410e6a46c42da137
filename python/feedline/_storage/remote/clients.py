"""From a name to the store that has it, and trying a request there until it succeeds."""

from __future__ import annotations

import asyncio
import os
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from feedline._base import errors, urls
from feedline._base.printable import printable
from feedline._storage.remote import faults, internals
from feedline._storage.remote.azure import Azure
from feedline._storage.remote.fetch import Fetch
from feedline._storage.remote.gcs import Gcs
from feedline._storage.remote.hub import Hub
from feedline._storage.remote.s3 import S3
from feedline._storage.remote.sessions import Ftp, Session
from feedline._storage.remote.store import Store
from feedline._storage.remote.web import Web

T = TypeVar("T")

_STORES: dict[str, type[Store]] = {
    **dict.fromkeys(["s3", "s3a"], S3),
    **dict.fromkeys(["gs", "gcs"], Gcs),
    **dict.fromkeys(["az", "abfs", "abfss"], Azure),
    **dict.fromkeys(["http", "https"], Web),
    **dict.fromkeys(["sftp", "ssh"], Session),
    "hf": Hub,
    "ftp": Ftp,
}
_PACKAGES = {
    **dict.fromkeys(["s3", "s3a"], "s3fs"),
    **dict.fromkeys(["gs", "gcs"], "gcsfs"),
    **dict.fromkeys(["http", "https"], "fsspec aiohttp requests"),
    **dict.fromkeys(["az", "abfs", "abfss"], "adlfs"),
    "hf": "huggingface_hub",
    "hdfs": "fsspec pyarrow",
}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 5.0
_FEWEST_TRIES = 3

# For each process: a child must neither use its parent's clients nor close them.
_stores: dict[tuple[int, str, float], list[tuple[dict[str, Any], asyncio.Task[Store]]]] = {}
_jitter = random.SystemRandom()  # the user's seeded generator must not be drawn from


@contextmanager
def about(name: str) -> Iterator[None]:
    """Puts the file's name into the errors of the block."""
    try:
        yield
    except errors.OpError as error:
        error.path = urls.shown(name)
        error.message = f"{printable(error.path)}: {error.message}"
        error.args = (error.message,)
        raise


def system_class(scheme: str) -> Any:
    """Raises `UnimplementedError`, with what to install, unless fsspec can serve `scheme`."""
    scheme = scheme.lower()
    try:
        import fsspec

        if scheme == "hdfs" and scheme not in fsspec.registry:
            import pyarrow.fs  # noqa: F401  (fsspec would ask for it only later)
        return fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        advice = f"pip install {_PACKAGES.get(scheme, 'fsspec')}"
        if scheme not in _PACKAGES and error.name != "fsspec":
            advice = str(error)
        problem = f"{scheme}:// URLs need a package that is missing: {advice}"
    except ValueError:
        problem = f"fsspec has no file system for {scheme}:// URLs."
    raise errors.UnimplementedError(problem)


def require_client(name: str) -> None:
    """Raises if the package for its kind of store is missing. Asks the store nothing."""
    with about(name):
        system_class(name.partition("://")[0])


def _connect(kind: Any, scheme: str, options: dict[str, Any]) -> Store:
    store = _STORES.get(scheme, Store)
    # A listing that is remembered would hide a change.
    ours: dict[str, Any] = {"skip_instance_cache": True, "use_listings_cache": False}
    ours |= {"asynchronous": True} if kind.async_impl else {}
    return store(kind(**store.defaults(options) | ours))


async def store_at(address: urls.Address) -> Store:
    scheme = address.scheme.lower()
    made = _stores.setdefault((os.getpid(), scheme, faults.timeout()), [])
    kind = system_class(scheme)
    import fsspec.config

    options = fsspec.config.apply_config(kind, {})
    options |= internals.options_in(kind, address.url()) | address.options
    connecting = next((task for known, task in made if known == options), None)
    if connecting is None:
        # Some clients block while they look for credentials.
        connecting = asyncio.create_task(asyncio.to_thread(_connect, kind, scheme, options))
        made.append((options, connecting))
    try:
        return await asyncio.shield(connecting)
    except Exception as error:
        made[:] = [entry for entry in made if entry[1] is not connecting]
        if faults.kind_of(error) is not errors.UnavailableError or scheme != "hdfs":
            raise
        # pyarrow gives a plain OSError when it finds no Java or no libhdfs.
        raise errors.FailedPreconditionError(faults.reason_for(error, address)) from None


def address_of(name: str) -> urls.Address:
    try:
        return urls.address_of(name)
    except KeyError:
        raise errors.FailedPreconditionError(
            "This dataset was pickled by another process, and a pickle holds no credentials or "
            "storage_options. Build it in this process, or configure fsspec by its environment "
            "variables."
        ) from None


async def request(
    name: str, action: Callable[[Store, str], Awaitable[T]], fetch: Fetch | None = None
) -> T:
    """The result of `action`, which is given the store and its path for `name`.

    Its errors are of `feedline.errors`, name no file, and lead to no exception of a client's.
    A try that gets further with `fetch` than any before starts the count anew.
    """
    address, patience = address_of(name), faults.patience()
    furthest = fetch.position if fetch else 0
    tries = changes = 0
    first_failure = 0.0
    while True:
        try:
            store = await store_at(address)
            async with store.slots:
                if fetch is not None:
                    fetch.check_wanted()
                return await action(store, store.path_of(address.url()))
        except Exception as error:
            kind, reason = faults.kind_of(error), faults.reason_for(error, address)
            asked_pause = faults.retry_after(error)
            # Once may be a proxy's error page.
            changes = changes + 1 if isinstance(error, faults.Changed) else 0
        if changes > 1:
            raise errors.FailedPreconditionError(
                "The object changed while it was being read. Make the dataset again."
            )
        if kind is not errors.UnavailableError:
            raise kind(reason)
        if fetch is not None and fetch.position > furthest:
            furthest, tries = fetch.position, 0
        tries += 1
        first_failure = time.monotonic() if tries == 1 else first_failure
        left = first_failure + patience - time.monotonic()
        if asked_pause > max(left, 0):
            raise kind(
                f"The store asks for a pause of {asked_pause:.0f} s, which is more than is left of "
                f"FEEDLINE_STORE_PATIENCE. Its reply: {reason}"
            )
        if left <= 0 and tries >= _FEWEST_TRIES and not changes:
            raise kind(f"The store failed {tries} times in a row. The last time: {reason}")
        pause = min(_FIRST_PAUSE * 2 ** min(tries - 1, 16), _LONGEST_PAUSE)
        await asyncio.sleep(asked_pause + min(pause * _jitter.uniform(0.5, 1), max(left, 0)))


async def request_about(name: str, action: Callable[[Store, str], Awaitable[T]]) -> T:
    """As `request`, with errors that name the file."""
    with about(name):
        return await request(name, action)


async def read_rest(store: Store, path: str, fetch: Fetch) -> None:
    # A body may break off just behind its last byte, and a reply may hold only a part.
    while not fetch.is_finished:
        await store.read(path, fetch)


async def fetched(name: str, fetch: Fetch) -> Fetch:
    await request(name, lambda store, path: read_rest(store, path, fetch), fetch)
    return fetch
