"""The stage that keeps one rank's share of the elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._base.failures import ShapeError
from feedline._base.ranks import Place, find_place
from feedline._plan.node import Node
from feedline._plan.stages.arguments import integer_setting


def distribute(
    source: Node,
    rank: Any,
    world_size: Any,
    remainder: str,
    require_known_place: Callable[[Place], None],
) -> Node:
    if remainder not in ("pad", "drop", "keep"):
        raise ShapeError(f"remainder must be 'pad', 'drop' or 'keep', not {remainder!r}.")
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
    attrs = {"rank": rank, "world_size": size, "remainder": remainder}
    length = _share_length(source.cardinality, rank, size, remainder)
    shared = Node("distribute", [source], attrs, source.spec, length, orders=True)
    return shared.replace(note=place)


def _share_length(length: int, rank: int, size: int, remainder: str) -> int:
    if length < 0:
        return length
    rounds, left = divmod(length, size)
    return rounds + {"pad": left > 0, "drop": False, "keep": left > rank}[remainder]
