"""The `RemoteFileSystem`. Each operation waits for its result."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from feedline._base import errors
from feedline._storage.remote import clients, loop, transfers, uploads
from feedline._storage.remote.store import Store
from feedline._storage.status import Status

T = TypeVar("T")

require_client = clients.require_client
reader, samples, version = transfers.reader, transfers.samples, transfers.version
writer, whole_file = uploads.Upload, uploads.whole_file
_request = clients.request_about


def _ask_all(names: Sequence[str], action: Callable[[Store, str], Awaitable[T]]) -> list[T | None]:
    """The result for each name, or None if it does not exist."""

    async def ask(name: str) -> T | None:
        try:
            return await _request(name, action)
        except errors.NotFoundError:
            return None

    return loop.wait(loop.all_of(list(map(ask, names))))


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


def statuses(names: Sequence[str]) -> list[Status | None]:
    return _ask_all(names, lambda store, path: store.status(path))


def listings(folders: Sequence[str]) -> list[dict[str, bool]]:
    """What is no folder has no names."""
    return [found or {} for found in _ask_all(folders, lambda store, path: store.listing(path))]


def listing(folder: str) -> dict[str, bool]:
    return listings([folder])[0]


def sync_folder(name: str) -> None:
    """What a store has accepted is safe."""


def make_folders(name: str, sync: bool = False) -> None:
    loop.wait(_request(name, lambda store, path: store.make_folders(path)))


def abort_uploads(start: str) -> list[str]:
    return loop.wait(
        _request(start, lambda store, path: store.abort_uploads(path, start[-1] == "/"))
    )


def remove(names: Sequence[str]) -> None:
    work = [_take_away(name, lambda store, path: store.remove(path)) for name in names]
    loop.wait(loop.all_of(work))


def remove_tree(name: str) -> None:
    loop.wait(_take_away(name, lambda store, path: store.remove_tree(path)))


def move(pairs: Sequence[tuple[str, str]], is_folder: bool = False) -> None:
    async def move_one(name: str, target: str) -> None:
        async def act(store: Store, path: str) -> None:
            address = clients.address_of(target)
            if await clients.store_at(address) is not store:
                raise errors.UnimplementedError(
                    f"{target} is in another file system. Copy, and then remove."
                )
            await store.move(path, store.path_of(address.url()), is_folder)

        await _take_away(name, act)

    loop.wait(loop.all_of([move_one(*pair) for pair in pairs]))
