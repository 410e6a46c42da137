"""What feedline must know of a job, and training frameworks have no public way to tell.

Nothing here imports a framework. When one of these private parts changes, a test fails in
test_ranks.py, check_keras.py or test_distribute.py.
"""

from __future__ import annotations

import sys
import traceback
from typing import Any, NamedTuple

_LOADERS = {"accelerate.data_loader", "keras.src.trainers.data_adapters.torch_data_loader_adapter"}


class Loader(NamedTuple):
    """A framework's loader, which divides a dataset's elements among the ranks itself."""

    framework: str
    rank: int
    world_size: int
    all_ranks_read: bool  # or else the first reads for all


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


def calling_loader() -> Loader | None:
    """The loader on the call stack, if there is one."""
    if not any(name in sys.modules for name in _LOADERS):
        return None
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__") in _LOADERS:
            caller: Any = frame.f_locals.get("self")
            match type(caller).__name__:
                case "DataLoaderDispatcher":
                    state = sys.modules["accelerate"].PartialState()
                    return Loader("Accelerate", state.process_index, state.num_processes, False)
                case "IterableDatasetShard":
                    return Loader("Accelerate", caller.process_index, caller.num_processes, True)
                case "ShardedIterableDataset":
                    return Loader("Keras", caller.data_shard_id, caller.num_data_shards, True)
    return None
