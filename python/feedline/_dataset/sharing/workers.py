"""What the workers of PyTorch's `DataLoader` must learn from the process that starts them.

A worker gets a copy of each dataset, so its counters would stand at the same number in every epoch.
A count that it inherits says how many sets of workers have had each counter before.
"""

from __future__ import annotations

import os
import sys
import weakref
import zlib
from typing import TYPE_CHECKING, Any

from feedline._base import errors, ranks
from feedline._dataset.sharing import channel
from feedline._dataset.sharing.seeds import has_common_seed, with_common_seeds
from feedline._dataset.sharing.shares import (
    deciding,
    deciding_counters,
    divisions,
    reshuffles,
    stage_roots,
    unseeded_choice,
)
from feedline._plan.counters import EpochCounter
from feedline._plan.stages import Distribute, Stage

if TYPE_CHECKING:
    from feedline._dataset.sharing.epochs import Epochs

# Far more epochs than one worker will begin.
_EPOCHS_APART = 2**32

_moved_on = weakref.WeakSet[EpochCounter]()
_of_adapters: weakref.WeakKeyDictionary[EpochCounter, Epochs] = weakref.WeakKeyDictionary()


class _Inherited:
    launches: Epochs | None = None


def _new_epochs() -> Epochs:
    from feedline._dataset.sharing.epochs import Epochs  # keeps `import feedline` fast

    return Epochs()


def _launches() -> Epochs | None:
    if _Inherited.launches is None and "torch.utils.data" in sys.modules:
        _Inherited.launches = _new_epochs()
    return _Inherited.launches


os.register_at_fork(before=_launches)


def _launches_with(counter: EpochCounter, use: str = "") -> Epochs | None:
    """In a worker that has inherited the counter, the count of the workers that had it before."""
    if _Inherited.launches and ranks.loader_worker() and counter.process != os.getpid():
        return _Inherited.launches.about(use + counter.name)
    return None


def epochs_of(plan: Stage) -> Epochs:
    """Plans with the same last shuffle share a count, so rebuilding a loader does not reset it."""
    shuffles = [stage.counter for stage in plan.walk() if reshuffles(stage) and stage.counter]
    for counter in [*reversed(shuffles), *plan.counters()]:
        known = _of_adapters.get(counter) or _launches_with(counter, "adapter ")
        return known or _of_adapters.setdefault(counter, _new_epochs())
    return _new_epochs()


def move_on(counters: list[EpochCounter]) -> None:
    """In a worker, takes the counters that it inherited past those of all earlier workers."""
    for counter in counters:
        if (launches := _launches_with(counter)) and counter not in _moved_on:
            _moved_on.add(counter)
            counter.move_to(counter.begun + launches.begin() * _EPOCHS_APART)


def count_as_inherited(plan: Stage, use: str) -> None:
    """Lets the epochs of a plan with common seeds go on, although each worker builds it anew."""
    if ranks.loader_worker() and any(map(has_common_seed, deciding(plan))):
        outline = zlib.crc32(repr([(x.name, x.cardinality) for x in plan.walk()]).encode())
        for at, counter in enumerate(deciding_counters(plan)):
            if counter.process == os.getpid():
                counter.process, counter.name = 0, f"{use}-{outline}-{at}"


def same_in_all_workers(plan: Stage) -> Stage:
    """For a plan that a `DataLoader`'s workers will divide, and that each may have built itself."""
    counters = (stage.counter for stage in deciding(plan) if stage_roots(stage) and stage.counter)
    is_own = ranks.loader_worker() and any(each.process == os.getpid() for each in counters)
    if is_own and unseeded_choice(plan):
        plan = with_common_seeds(plan, "to_torch in a DataLoader's worker", in_job=False)
        count_as_inherited(plan, "to_torch")
    return plan


def places_of(plan: Stage) -> list[ranks.Place]:
    """Where the launcher said that this process is, at each `distribute` that asked it."""
    return [stage.place for stage in plan.walk() if isinstance(stage, Distribute) and stage.place]


def require_known_place(place: ranks.Place) -> None:
    """A spawned worker cannot see the process group of the rank that it works for."""
    if place.source is not None or "torch.distributed" not in sys.modules:
        return
    is_job = os.environ.get("WORLD_SIZE", "" if "MASTER_ADDR" in os.environ else "1") != "1"
    if is_job and ranks.loader_worker() is not None:
        raise errors.FailedPreconditionError(
            "distribute() was called in a DataLoader's worker that cannot find its rank, although "
            "WORLD_SIZE or MASTER_ADDR says that there are several. Build the dataset before the "
            "workers start, or pass rank and world_size."
        )


class Inheritance:
    """Pickled with a dataset, it gives a spawned process what a forked one would inherit."""

    def __init__(self, plan: Stage) -> None:
        self._plan = plan

    def __reduce__(self) -> tuple[Any, ...]:
        from multiprocessing.context import get_spawning_popen  # keeps `import feedline` fast

        if get_spawning_popen() is None:
            return _inherit, (None, None)
        for place in places_of(self._plan):
            place.confirm()
        return _inherit, (_launches(), channel.torch_address() if divisions(self._plan) else None)


def _inherit(launches: Epochs | None, address: channel.Address | None) -> None:
    _Inherited.launches = _Inherited.launches or launches
    if address is not None:
        channel.inherit(address)
