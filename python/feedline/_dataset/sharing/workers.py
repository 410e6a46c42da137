"""What the workers of PyTorch's `DataLoader` must learn from the process that starts them.

A worker gets a copy of each data set, so its counters would stand at the same pass in every epoch.
A ledger that it inherits says how many sets of workers have had each counter before.
"""

from __future__ import annotations

import os
import sys
import weakref
import zlib
from typing import TYPE_CHECKING, Any

from feedline._base import errors, ranks
from feedline._dataset.sharing.shares import deciding_counters, divisions
from feedline._plan.node import Counter, Node

if TYPE_CHECKING:
    from feedline._dataset.sharing.channel import Address
    from feedline._dataset.sharing.epochs import Epochs

# Far more passes than one worker will make.
_PASSES_APART = 2**32

_moved_on: weakref.WeakSet[Counter] = weakref.WeakSet()


class _Inherited:
    launches: Epochs | None = None


def _launches() -> Epochs | None:
    if _Inherited.launches is None and "torch.utils.data" in sys.modules:
        from feedline._dataset.sharing.epochs import Epochs

        _Inherited.launches = Epochs()
    return _Inherited.launches


os.register_at_fork(before=_launches)


def move_on(counters: list[Counter]) -> None:
    """In a worker, takes the counters that it inherited past those of all earlier workers."""
    if _Inherited.launches is None or ranks.loader_worker() is None:
        return
    for counter in counters:
        if counter.process != os.getpid() and counter not in _moved_on:
            _moved_on.add(counter)
            counter.peeks = None
            counter.begun += _Inherited.launches.about(counter.name).begin() * _PASSES_APART


def count_as_inherited(plan: Node, use: str) -> None:
    """Lets the epochs of a plan with common seeds go on, although each worker builds it anew."""
    if ranks.loader_worker() is not None:
        outline = zlib.crc32(repr([(node.kind, node.cardinality) for node in plan.walk()]).encode())
        for at, counter in enumerate(deciding_counters(plan)):
            if counter.process == os.getpid():
                counter.process, counter.name = 0, f"{use}-{outline}-{at}"


def epochs_of_inherited(counter: Counter) -> Epochs | None:
    """In a worker, the count that goes on from earlier workers that had this counter."""
    if _Inherited.launches is None or ranks.loader_worker() is None:
        return None
    is_inherited = counter.process != os.getpid()
    return _Inherited.launches.about(f"adapter-{counter.name}") if is_inherited else None


def require_known_place(place: ranks.Place) -> None:
    """A spawned worker cannot see the process group of the rank that it works for."""
    if place.source is not None or "torch.distributed" not in sys.modules:
        return
    is_job = os.environ.get("WORLD_SIZE", "" if "MASTER_ADDR" in os.environ else "1") != "1"
    if is_job and ranks.loader_worker() is not None:
        raise errors.FailedPreconditionError(
            "distribute() was called in a DataLoader's worker that cannot find its rank, although "
            "WORLD_SIZE or MASTER_ADDR says that there are several. Build the data set before the "
            "workers start, or pass rank and world_size."
        )


class Handover:
    """Pickled with a data set, it gives a spawned process what a forked one would inherit."""

    def __init__(self, plan: Node) -> None:
        self._plan = plan

    def __reduce__(self) -> tuple[Any, ...]:
        from multiprocessing.context import get_spawning_popen

        if get_spawning_popen() is None:
            return _take_over, (None, None)
        for node in self._plan.walk():
            if isinstance(node.note, ranks.Place):
                node.note.confirm()
        from feedline._dataset.sharing.channel import torch_address

        return _take_over, (_launches(), torch_address() if divisions(self._plan) else None)


def _take_over(launches: Epochs | None, address: Address | None) -> None:
    _Inherited.launches = _Inherited.launches or launches
    if address is not None:
        from feedline._dataset.sharing.channel import inherit

        inherit(address)
