"""Stages that choose and order elements without looking at them."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from feedline._base import failures
from feedline._base.failures import ShapeError
from feedline._dataset.base import DatasetBase, dataset_of, integer_setting
from feedline._dataset.seeding import seed_attrs
from feedline._dataset.selections import safely_selected
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._program import seeds as _seeds

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset


class Ordering(DatasetBase):
    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """Draws each element at random from a buffer of the next `buffer_size`.

        With `seed`, or after `random.set_seed`, the order is TensorFlow's, pass for pass. A size of
        `UNKNOWN_CARDINALITY` holds everything. Records wait in the buffer as references into their
        files, even if a `map` comes first, so a large buffer is cheap.

        Each pass has a new order unless `reshuffle_each_iteration` is false. Only such a fixed
        order can be split with `take` and `skip`. For any other they raise `ValueError`, since the
        parts would leak into each other.
        """
        size = integer_setting(buffer_size, "buffer_size")
        if isinstance(size, int) and size < 1 and size != UNKNOWN:
            raise ShapeError(f"buffer_size must be at least 1 or UNKNOWN_CARDINALITY, not {size}.")
        seeds = _seeds.seed_pair(None if seed is None else integer_setting(seed, "seed"))
        attrs = seed_attrs(seeds, reshuffle_each_iteration)
        return self._ordered("shuffle", self._node.cardinality, buffer_size=size, **attrs)

    def repeat(self, count: Any = None, name: str | None = None) -> Dataset:
        """`count` passes, or passes without end if it is None or negative.

        Repeating nothing for ever ends at once, with a warning.
        """
        count = INFINITE if count is None else integer_setting(count, "count")
        length = self._node.cardinality
        if not isinstance(count, int):
            length = UNKNOWN
        elif count == 0 or length == 0:
            length = 0
        elif count < 0:
            length = INFINITE
        elif length > 0:
            length *= count
        on_empty = _EmptyWarning(*failures.user_line())
        return self._ordered("repeat", length, count=count, on_empty=on_empty)

    def take(self, count: Any, name: str | None = None) -> Dataset:
        """The first `count` elements, or all if it is negative."""
        count = integer_setting(count, "count")
        length = self._node.cardinality
        if not isinstance(count, int):
            length = UNKNOWN
        elif count >= 0 and length != UNKNOWN:
            length = count if length == INFINITE else min(count, length)
        return self._part("take", length, count)

    def skip(self, count: Any, name: str | None = None) -> Dataset:
        """All but the first `count` elements, or none if it is negative.

        Skipped records are neither verified nor parsed.
        """
        count = integer_setting(count, "count")
        length = self._node.cardinality
        if not isinstance(count, int):
            length = UNKNOWN
        elif length >= 0:
            length = 0 if count < 0 else max(0, length - count)
        return self._part("skip", length, count)

    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> Dataset:
        """Every `num_shards`-th element, starting with number `index`.

        The shards of different processes are disjoint, even after an unseeded shuffle such as that
        of `list_files`. A seed that all processes share then chooses the members, in each epoch
        anew, except that a shard of `list_files` always has the same files. Each shard of a dataset
        counts its own epochs, so one process may read them all. Other shards' records are neither
        verified nor parsed.
        """
        shards, index = integer_setting(num_shards, "num_shards"), integer_setting(index, "index")
        length = self._node.cardinality
        if isinstance(shards, int) and isinstance(index, int):
            if not 0 <= index < shards:
                raise ShapeError(f"shard needs 0 <= index < num_shards, not {index} of {shards}.")
            length = length if length < 0 else len(range(index, length, shards))
        else:
            length = UNKNOWN
        shard = self._ordered("shard", length, num_shards=shards, index=index)
        return dataset_of(safely_selected(shard._node))

    def prefetch(self, buffer_size: Any, name: str | None = None) -> Dataset:
        """A hint to keep `buffer_size` elements ready. Every pipeline reads ahead without it."""
        size = integer_setting(buffer_size, "buffer_size")
        if isinstance(size, int) and size < -1:
            raise ShapeError(f"buffer_size must be AUTOTUNE or at least 0, not {size}.")
        node = self._node
        attrs = {"depth": max(size, 0) if isinstance(size, int) else 0}
        return dataset_of(Node("prefetch", [node], attrs, node.spec, node.cardinality))

    def _part(self, kind: str, length: int, count: Any) -> Dataset:
        part = self._ordered(kind, length, count=count)
        return dataset_of(safely_selected(part._node))


class _EmptyWarning:
    """Called from the pool, so it remembers the line to blame."""

    def __init__(self, filename: str, line: int) -> None:
        self._place = filename, line

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        message = "repeat() ends at once, because its input has no elements. Are the files empty?"
        warnings.warn_explicit(message, UserWarning, *self._place)
        return []
