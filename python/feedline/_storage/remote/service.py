"""What the core calls, from any thread (see `cpp/bindings/stores.cc`)."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from feedline._base import errors
from feedline._base.urls import with_access
from feedline._storage.remote import clients, direct, loop
from feedline._storage.remote.fetch import Dropped, Fetch, Version
from feedline._storage.remote.uploads import whole_file

if TYPE_CHECKING:
    from feedline._core import Order
    from feedline._storage.remote.routes import Route
    from feedline._storage.remote.store import Store


def start(orders: list[tuple[Any, ...]]) -> None:
    """Each has the arguments of `_serve`."""
    loop.start([_serve(*order) for order in orders])


def write(name: bytes, access: str, contents: bytes) -> None:
    with whole_file(os.fsdecode(with_access(name, access))) as file:
        file.write(contents)


async def _serve(
    order: Order,
    name: bytes,
    access: str,
    offset: int,
    size: int,
    expected: tuple[int, int] | None,
    failed_try: tuple[Any, ...] | None,
) -> None:
    fetch = Fetch(offset, size, Version(*expected) if expected else None, order.is_dropped)
    is_first_try = True

    async def read(store: Store, path: str) -> Route | None:
        nonlocal is_first_try
        if is_first_try:
            is_first_try = False
            tried = direct.Tried(*failed_try) if failed_try else None
            if route := await direct.next_route(store, path, fetch, tried):
                return route
        await clients.read_rest(store, path, fetch)
        return None

    try:
        if route := await clients.request(os.fsdecode(with_access(name, access)), read, fetch):
            order.try_directly(route)
        else:
            order.complete(fetch.parts, *fetch.version)
    except Dropped:
        pass
    except errors.OpError as error:
        order.fail(error.error_code, error.message.encode(errors="backslashreplace"))
    except BaseException as error:  # the core would wait for ever
        code = errors.RESOURCE_EXHAUSTED if isinstance(error, MemoryError) else errors.INTERNAL
        order.fail(code, f"The request ended with {type(error).__name__}.".encode())
        if not isinstance(error, Exception):
            raise
