"""Stages that keep some elements: by their position, or the first of each value."""

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.fields import IntSetting, integer_setting
from feedline._plan.stage import INFINITE, UNKNOWN, Ordering, Share, Stage
from feedline._values.spec import TensorSpec


class Selection(Ordering):
    """Keeps a slice of its input's elements."""

    def kept(self) -> slice | None:
        """None if it depends on a function's arguments."""
        raise NotImplementedError

    def length(self) -> int:
        length, kept = self.inputs[0].cardinality, self.kept()
        if kept is None:
            return UNKNOWN
        if length < 0:
            return length
        start, stop, step = kept.indices(length)  # `len` of a range stops at 2**63
        return max(0, -((start - stop) // step))


class Cut(Selection):
    """Keeps the elements on one side of position `count`. A negative one lies beyond the end."""

    count: IntSetting


class Take(Cut):
    """Keeps the first elements."""

    name = "take"

    def kept(self) -> slice | None:
        if not isinstance(self.count, int):
            return None
        return slice(self.count if self.count >= 0 else None)

    def length(self) -> int:
        is_endless = self.inputs[0].cardinality == INFINITE
        if is_endless and isinstance(self.count, int) and self.count >= 0:
            return self.count
        return super().length()

    @property
    def never_ends(self) -> bool:
        return self.kept() == slice(None) and super().never_ends


class Skip(Cut):
    """Keeps all but the first elements."""

    name = "skip"
    drops_elements = True

    def kept(self) -> slice | None:
        if not isinstance(self.count, int):
            return None
        return slice(self.count, None) if self.count >= 0 else slice(0)


class Shard(Selection):
    """Keeps every `num_shards`-th element."""

    num_shards: IntSetting
    index: IntSetting

    name = "shard"
    drops_elements = True

    def kept(self) -> slice | None:
        is_known = isinstance(self.index, int) and isinstance(self.num_shards, int)
        return slice(self.index, None, self.num_shards) if is_known else None

    @property
    def share(self) -> Share | None:
        kept = self.kept()
        return Share(kept.start, kept.step) if kept and kept.step > 1 else None


def take(source: Stage, count: Any) -> Stage:
    return Take((source,), count=integer_setting(count, "count"))


def skip(source: Stage, count: Any) -> Stage:
    return Skip((source,), count=integer_setting(count, "count"))


def shard(source: Stage, num_shards: Any, index: Any) -> Stage:
    shards, index = integer_setting(num_shards, "num_shards"), integer_setting(index, "index")
    if isinstance(shards, int) and isinstance(index, int) and not 0 <= index < shards:
        raise ShapeError(f"shard needs 0 <= index < num_shards, not {index} of {shards}.")
    return Shard((source,), num_shards=shards, index=index)


class Unique(Stage):
    """Gives each element the first time that it appears."""

    name = "unique"
    replays_because = "it holds all the elements that it has given"


def unique(source: Stage) -> Stage:
    spec = source.spec
    comparable = (dtypes.int32, dtypes.int64, dtypes.string)
    if not source.only_fails and not (type(spec) is TensorSpec and spec.dtype in comparable):
        raise DTypeError(f"unique takes one int32, int64 or string tensor, not {spec}.")
    return Unique((source,))
