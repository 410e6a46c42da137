"""Stages that keep one process's share of the elements."""

from collections.abc import Callable
from typing import Any

from feedline._base.failures import ShapeError
from feedline._base.ranks import Place, find_place
from feedline._plan.fields import FlagSetting, IntSetting, hint, integer_setting, local
from feedline._plan.stage import Handover, Ordering, Share, Stage


class Distribute(Ordering):
    """Keeps one rank's elements.

    Attributes:
        group: With `drop_remainder`, the settings of the batch that it was moved ahead of.
        costly: The elements that it passes over are work to make.
        place: Where the launcher said that this process is, unless the user said so.
        resumed_at: How many elements of all ranks a restored state has left out before it.
    """

    rank: int
    world_size: int
    remainder: str
    group: IntSetting | None = None
    drop_remainder: FlagSetting | None = None
    costly: bool = hint(default=False)
    place: Place | None = local(default=None)
    resumed_at: int = local(default=0)

    name = "distribute"
    core_name = "shard"

    def length(self) -> int:
        if (length := self.inputs[0].cardinality) < 0:
            return length
        return len(range(self.rank, self.evened(length, self.world_size), self.world_size))

    def evened(self, length: int, shares: int) -> int:
        """How many of `length` elements are given in all, in rounds that have that many shares."""
        left = length % shares
        return length + {"drop": -left, "keep": 0}.get(self.remainder, -left % shares)

    @property
    def share(self) -> Share:
        return Share(self.rank, self.world_size)

    @property
    def cursor_form(self) -> str:
        return "shard" if self.group is None else "shard of batches"

    def lower(self, handover: Handover) -> dict[str, Any]:
        return super().lower(handover) | {"index": self.rank, "num_shards": self.world_size}


class TakeTurns(Ordering):
    """Keeps the elements of one of a loader's workers, which take `group` each in turn."""

    worker: int
    workers: int
    group: int

    name = "take_turns"
    core_name = "shard"

    def lower(self, handover: Handover) -> dict[str, Any]:
        share = {"index": self.worker, "num_shards": self.workers}
        return super().lower(handover) | share | {"costly": True}


def distribute(
    source: Stage,
    rank: Any,
    world_size: Any,
    remainder: str,
    require_known_place: Callable[[Place], None],
) -> Distribute:
    if remainder not in ("pad", "drop", "keep", "mask"):
        raise ShapeError(f"remainder must be 'pad', 'drop', 'keep' or 'mask', not {remainder!r}.")
    place = find_place() if rank is None or world_size is None else None
    if place is not None:
        require_known_place(place)
        if place.source is None and rank is None and world_size not in (None, 1):
            raise ShapeError(f"world_size is {world_size}, but no launcher names a rank. Pass it.")
        rank = place.rank if rank is None else rank
        world_size = place.world_size if world_size is None else world_size
    rank, size = integer_setting(rank, "rank"), integer_setting(world_size, "world_size")
    if not (isinstance(rank, int) and isinstance(size, int) and 0 <= rank < size < 2**31):
        raise ShapeError(f"distribute needs 0 <= rank < world_size, not {rank} of {size}.")
    return Distribute((source,), rank=rank, world_size=size, remainder=remainder, place=place)
