"""Elements by their position."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Iterable
from typing import Any

from feedline import _core
from feedline._base.settings import size_pool_for_worker
from feedline._plan import planner
from feedline._plan.lowering import Lowering
from feedline._plan.stage import Stage
from feedline._plan.stages import lookups
from feedline._plan.stages.positions import by_position, indexes_of
from feedline._program import seeds as _seeds
from feedline._program.draws import derive, derive_key
from feedline._values import structure

_IMPORTED_IN = os.getpid()


class Access:
    """Fetches elements on the caller's thread, since other loaders bring their own workers."""

    def __init__(self, source: Stage) -> None:
        plan = by_position(source, "ds[i]")
        self._length = plan.cardinality
        physical = planner.plan(plan, planner.Target.LOOKUP)
        self._lookup = _core.Lookup(Lowering().attrs(lookups.describe(physical.root)))
        self._build = structure.builder(source.spec, plain=False)

    def fetch(self, indices: Iterable[Any]) -> list[Any]:
        positions = [self._position(index) for index in indices]
        if not positions:
            return []
        size_pool_for_worker()
        first = _access_key()
        keys = [derive_key(first, turn) for turn in range(len(positions))]
        return [self._build(each) for each in self._lookup.fetch(positions, keys)]

    def _position(self, index: Any) -> int:
        try:
            position = operator.index(index)
        except TypeError:
            raise TypeError(
                f"A dataset's index must be an integer, not {index!r}. For several elements, use "
                "__getitems__, or skip and take."
            ) from None
        if not -self._length <= position < self._length:
            raise IndexError(f"Index {position} is out of range for {self._length} elements.")
        return position % self._length


def _access_key() -> int:
    """A random key that is new at each call and in each worker.

    In the main process, `set_seed` makes it repeatable.
    """
    key = _seeds.fixed_seed(_seeds.operation_seed(None))
    torch_data, children = sys.modules.get("torch.utils.data"), sys.modules.get("multiprocessing")
    if torch_data is not None and (worker := torch_data.get_worker_info()) is not None:
        return derive(key, worker.seed)
    is_child = children is not None and children.parent_process() is not None
    return _seeds.fresh_seed() if is_child or os.getpid() != _IMPORTED_IN else key


def describe_index(plan: Stage) -> str:
    """For `repr`, which Grain compares to know a source again in another process or folder."""
    files = [file for index in indexes_of(plan) for file in index.files]
    if not files:
        return ""
    records, size = sum(file.records for file in files), sum(file.size for file in files)
    first = os.path.basename(files[0].path)
    return f" of {records} records, {size} bytes, in {len(files)} file(s) from {first!r} on"
