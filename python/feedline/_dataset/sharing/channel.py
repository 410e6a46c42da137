"""The key-value store that a job's ranks share, if they have one. No call waits for a rank."""

from __future__ import annotations

import os
import sys
from datetime import timedelta
from functools import cache
from typing import Any, NamedTuple

from feedline._base import ranks
from feedline._base.framework_internals import jax_store, torch_store

_TIMEOUT = timedelta(seconds=5)


class Address(NamedTuple):
    """A rank, and where its process group's `TCPStore` listens."""

    rank: int
    world_size: int
    host: str
    port: int


class Channel:
    """Its calls raise `RuntimeError` once the store is gone, as when the first rank has exited."""

    def __init__(self, rank: int, world_size: int, store: Any) -> None:
        self.rank = rank
        self.world_size = world_size
        self._store = store
        # torchrun's store outlives the ranks that it restarts.
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        self._prefix = f"feedline/{attempt}/{world_size}/"

    def put(self, key: str, value: str) -> None:
        self._store.set(self._prefix + key, value)

    def get(self, key: str) -> str | None:
        key = self._prefix + key
        return self._store.get(key).decode() if self._store.check([key]) else None


class _JaxChannel(Channel):
    def put(self, key: str, value: str) -> None:
        self._store.key_value_set(self._prefix + key, value, allow_overwrite=True)

    def get(self, key: str) -> str | None:
        try:
            return str(self._store.key_value_try_get(self._prefix + key))
        except RuntimeError as error:
            if "NOT_FOUND" not in str(error):
                raise
            return None


class _Process:
    inherited: Address | None = None
    is_fork = False


os.register_at_fork(after_in_child=lambda: setattr(_Process, "is_fork", True))


def inherit(address: Address) -> None:
    _Process.inherited = address


def open_channel() -> Channel | None:
    """None if this process is alone, or cannot reach the others."""
    worker = ranks.loader_worker()
    if worker is not None and worker.id != 0:
        return None  # the first worker speaks for its rank
    if (address := torch_address()) is not None:
        return _connect(address, os.getpid())
    if (group := torch_store()) is not None:
        return Channel(*group)
    if (found := jax_store()) is None or worker is not None or _Process.is_fork:
        return None  # JAX's client does not survive a fork
    return _JaxChannel(*found)


def torch_address() -> Address | None:
    group = torch_store()
    if group is None:
        return None if ranks.loader_worker() is None else _Process.inherited
    if not isinstance(group.store, sys.modules["torch.distributed"].TCPStore):
        return None
    return Address(group.rank, group.world_size, group.store.host, group.store.port)


@cache
def _connect(address: Address, process: int) -> Channel | None:
    """Each process has a connection of its own, since a forked one would share its parent's."""
    from torch.distributed import TCPStore  # type: ignore[attr-defined]

    try:
        store = TCPStore(address.host, address.port, timeout=_TIMEOUT)
    except RuntimeError:
        return None
    return Channel(address.rank, address.world_size, store)
