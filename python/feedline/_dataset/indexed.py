"""Elements by their position: one at a time, or all in a random order."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from feedline import _core
from feedline._base.settings import size_pool_for_worker
from feedline._dataset.base import DatasetBase, dataset_of, integer_setting
from feedline._dataset.seeding import seed_attrs
from feedline._plan import planner
from feedline._plan.lowering import Lowering
from feedline._plan.node import Node
from feedline._plan.positions import by_position, indexes_of
from feedline._program import seeds as _seeds
from feedline._values import structure

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset

_IMPORTED_IN = os.getpid()


class Indexed(DatasetBase):
    _access: _Access | None = None

    def global_shuffle(
        self, seed: Any = None, reshuffle_each_iteration: bool | None = True
    ) -> Dataset:
        """All elements in a random order, without a buffer.

        It works on uncompressed TFRecord files and TFDS splits, which it indexes now if need be,
        and on `range` and `from_tensor_slices`. `map`, `take`, `skip`, `shard`, `zip` and
        `concatenate` may come between. With a `seed`, the order depends only on that, the length
        and the pass. Each pass has a new one unless `reshuffle_each_iteration` is false.
        """
        # The global seed is left out of a given one, since ranks often differ in it.
        seeds = _seeds.seed_pair(None) if seed is None else (0, _seed_setting(seed))
        source = by_position(self._node, "global_shuffle", shuffled=True)
        attrs = seed_attrs(seeds, reshuffle_each_iteration)
        return dataset_of(Node("global_shuffle", [source], attrs, source.spec, source.cardinality))

    def __getitem__(self, index: Any) -> Any:
        """The element at `index`, as iteration yields it. Files must be opened with `indexed=True`.

        Random operations in a `map` draw afresh at each access.
        """
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Iterable[Any]) -> list[Any]:
        """The element at each index. They are read and parsed together."""
        if self._access is None:
            self._access = _Access(self._node)
        return self._access.fetch(indices)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_access": None}

    def __repr__(self) -> str:
        # Grain compares this to know a source again, in another process or folder.
        files = [file for index in indexes_of(self._node) for file in index.files]
        if not files:
            return super().__repr__()
        records, size = sum(file.records for file in files), sum(file.size for file in files)
        first = os.path.basename(files[0].path)
        return (
            f"{super().__repr__()[:-1]} of {records} records, {size} bytes, in {len(files)} "
            f"file(s) from {first!r} on>"
        )


def _seed_setting(seed: Any) -> Any:
    number = integer_setting(seed, "seed")
    return number % 2**63 if isinstance(number, int) else number


class _Access:
    """Reads on the caller's thread, which suits the workers that other loaders bring."""

    def __init__(self, node: Node) -> None:
        plan = by_position(node, "ds[i]")
        self._length = plan.cardinality
        self._lookup = _core.Lookup(Lowering().attrs(planner.plan_lookup(plan)))
        self._build = structure.builder(node.spec, plain=False)

    def fetch(self, indices: Iterable[Any]) -> list[Any]:
        positions = [self._position(index) for index in indices]
        if not positions:
            return []
        size_pool_for_worker()
        first = _access_key()
        keys = [_seeds.derive_key(first, turn) for turn in range(len(positions))]
        return [self._build(each) for each in self._lookup.fetch(positions, keys)]

    def _position(self, index: Any) -> int:
        try:
            position = operator.index(index)
        except TypeError:
            raise TypeError(
                f"A data set's index must be an integer, not {index!r}. For several elements, use "
                "__getitems__, or skip and take."
            ) from None
        if not -self._length <= position < self._length:
            raise IndexError(f"Index {position} is out of range for {self._length} elements.")
        return position % self._length


def _access_key() -> int:
    """New at each call and in each worker. In the main process, `set_seed` makes it repeatable."""
    key = _seeds.operation_seed(None)
    torch_data, children = sys.modules.get("torch.utils.data"), sys.modules.get("multiprocessing")
    if torch_data is not None and (worker := torch_data.get_worker_info()) is not None:
        return _seeds.derive(key, worker.seed)
    is_child = children is not None and children.parent_process() is not None
    return _seeds.fresh_seed() if is_child or os.getpid() != _IMPORTED_IN else key
