"""Operations on remote files, which wait for their results and raise `feedline.errors`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from feedline._base import errors, urls
from feedline._base.printable import printable
from feedline._storage.file_system import Status
from feedline._storage.remote import clients, loop
from feedline._storage.remote.fetch import Fetch, Version
from feedline._storage.remote.store import Store

T = TypeVar("T")

_RANGE = 8 << 20
_MOST_FETCHES = 5


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except errors.OpError as error:
        error.path = urls.shown(name)
        error.message = f"{printable(error.path)}: {error.message}"
        error.args = (error.message,)
        raise


async def _request(name: str, action: Callable[[Store, str], Awaitable[T]]) -> T:
    with _about(name):
        return await clients.request(name, action)


async def _take_away(name: str, action: Callable[[Store, str], Awaitable[None]]) -> None:
    """A request after which `name` is gone. A try may do that, though its reply is lost."""
    has_tried = False

    async def unless_gone(store: Store, path: str) -> None:
        nonlocal has_tried
        if has_tried:
            try:
                await store.status(path)
            except FileNotFoundError:
                return
        has_tried = True
        await action(store, path)

    await _request(name, unless_gone)


async def _fetched(name: str, offset: int, size: int, version: Version | None) -> Fetch:
    with _about(name):
        return await clients.fetched(name, Fetch(offset, size, version))


def require_client(name: str) -> None:
    """Raises if the package for its kind of store is missing. Asks the store nothing."""
    with _about(name):
        clients.system_class(name.partition("://")[0])


def statuses(names: Sequence[str]) -> list[Status | None]:
    """None for each that does not exist."""

    async def status(name: str) -> Status | None:
        try:
            return await _request(name, lambda store, path: store.status(path))
        except errors.NotFoundError:
            return None

    return loop.wait(loop.all_of(list(map(status, names))))


def listings(folders: Sequence[str]) -> list[dict[str, bool]]:
    """The names in each folder, and whether each is a folder. What is no folder has none."""

    async def listing(name: str) -> dict[str, bool]:
        try:
            return await _request(name, lambda store, path: store.listing(path))
        except errors.NotFoundError:
            return {}

    return loop.wait(loop.all_of(list(map(listing, folders))))


def read(name: str, offset: int, size: int, version: Version | None) -> tuple[bytes, Version]:
    """Up to `size` bytes, which must be of `version` if that is given, and their version."""
    if version is None:
        first = loop.wait(_fetched(name, 0, min(offset + size, _RANGE), None))
        head = b"".join(first.parts)[offset : offset + size]
        rest, version = read(name, offset + len(head), size - len(head), first.version)
        return head + rest, version
    end = min(offset + size, version.size)
    work = [_fetched(name, at, min(end - at, _RANGE), version) for at in range(offset, end, _RANGE)]
    fetches = loop.wait(loop.all_of(work))
    return b"".join(part for fetch in fetches for part in fetch.parts), version


def samples(places: Sequence[tuple[str, int]], size: int) -> list[bytes]:
    """Up to `size` bytes at each name and offset, once two fetches in a row agree on them."""

    async def sample(name: str, offset: int) -> bytes:
        last = None
        for _ in range(_MOST_FETCHES):
            data = b"".join((await _fetched(name, offset, size, None)).parts)[:size]
            if data == last:
                return data
            last = data
        with _about(name):
            raise errors.UnavailableError("The store sent other bytes each time.")

    return loop.wait(loop.all_of([sample(*place) for place in places]))


def upload(source: str, name: str) -> None:
    loop.wait(_request(name, lambda store, path: store.upload(path, source)))


def make_folders(name: str) -> None:
    loop.wait(_request(name, lambda store, path: store.make_folders(path)))


def remove(names: Sequence[str]) -> None:
    work = [_take_away(name, lambda store, path: store.remove(path)) for name in names]
    loop.wait(loop.all_of(work))


def remove_tree(name: str) -> None:
    loop.wait(_take_away(name, lambda store, path: store.remove_tree(path)))


def share_store(name: str, other: str) -> bool:
    async def store_of(store: Store, path: str) -> Store:
        return store

    return loop.wait(_request(name, store_of)) is loop.wait(_request(other, store_of))


def move(pairs: Sequence[tuple[str, str]], is_folder: bool = False) -> None:
    """Moves each name to its target, which must be in the same store."""

    async def move_one(name: str, target: str) -> None:
        url = clients.address_of(target).url()
        await _take_away(name, lambda store, path: store.move(path, store.path_of(url), is_folder))

    loop.wait(loop.all_of([move_one(*pair) for pair in pairs]))
