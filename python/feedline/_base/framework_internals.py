"""What feedline must know of a job, and training frameworks have no public way to tell.

Nothing here imports a framework. The jobs in tests/adapters/test_ranks.py, and the test of JAX in
tests/dataset/test_distribute.py, fail when one of these private parts changes.
"""

from __future__ import annotations

import sys
from typing import Any, NamedTuple


class Store(NamedTuple):
    """A rank, and the key-value store that it shares with the others."""

    rank: int
    world_size: int
    store: Any


def jax_has_started() -> bool:
    """Whether JAX's back ends run. Its public functions would start them."""
    bridge = sys.modules.get("jax._src.xla_bridge")
    return bool(getattr(bridge, "backends_are_initialized", bool)())


def jax_store() -> Store | None:
    """The store of JAX's job, if it has joined one."""
    state = getattr(sys.modules.get("jax._src.distributed"), "global_state", None)
    if state is None or state.client is None:
        return None
    return Store(state.process_id, state.num_processes, state.client)


def torch_store() -> Store | None:
    """The innermost store of PyTorch's process group, if that has several ranks."""
    c10d = getattr(sys.modules.get("torch.distributed"), "distributed_c10d", None)
    if c10d is None or not c10d.is_initialized() or c10d.get_world_size() == 1:
        return None
    store = c10d._get_default_store()
    while hasattr(store, "underlying_store"):
        store = store.underlying_store
    return Store(c10d.get_rank(), c10d.get_world_size(), store)
