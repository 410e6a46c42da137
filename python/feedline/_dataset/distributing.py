"""Shares a data set among the ranks of a training job."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from feedline._base.failures import ShapeError
from feedline._base.ranks import find_place
from feedline._dataset.base import DatasetBase, dataset_of, integer_setting
from feedline._dataset.sharing.seeds import safely_distributed
from feedline._dataset.sharing.workers import require_known_place
from feedline._plan.node import Node

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset


class Distributing(DatasetBase):
    def distribute(
        self, rank: Any = None, world_size: Any = None, remainder: str = "pad"
    ) -> Dataset:
        """This rank's elements: number i goes to rank i mod `world_size`.

        Other ranks' records are neither verified nor parsed, and a `map` is not called for them,
        unless a stage before this needs their values, as `filter` does. Every rank must build the
        same pipeline, so an unseeded shuffle before this raises `ValueError`. So does an unseeded
        random operation in or before a stage that looks at values, such as `filter`. Ranks that
        share a process group compare their pipelines, files, seeds and epochs as they iterate, and
        raise `FailedPreconditionError` if those differ.

        Args:
            rank: With `world_size`, by default that of torch.distributed or JAX if one has been
                initialised, or else what torchrun, MPI or srun put in the environment, or else 0 of
                1. If they say otherwise by the time of an iteration, that raises.
            world_size: The number of ranks.
            remainder: For when the elements do not divide evenly. "pad" repeats elements from the
                start and "drop" leaves out the last few, so that all ranks take equal steps. "keep"
                gives each element exactly once, for evaluation.
        """
        if remainder not in ("pad", "drop", "keep"):
            raise ShapeError(f"remainder must be 'pad', 'drop' or 'keep', not {remainder!r}.")
        place = find_place() if rank is None or world_size is None else None
        if place is not None:
            require_known_place(place)
            if place.source is None and rank is None and world_size not in (None, 1):
                raise ShapeError(
                    f"world_size is {world_size}, but no launcher names a rank. Pass it."
                )
            rank = place.rank if rank is None else rank
            world_size = place.world_size if world_size is None else world_size
        rank, size = integer_setting(rank, "rank"), integer_setting(world_size, "world_size")
        if not (isinstance(rank, int) and isinstance(size, int) and 0 <= rank < size < 2**31):
            raise ShapeError(f"distribute needs 0 <= rank < world_size, not {rank} of {size}.")
        node = self._node
        attrs = {"rank": rank, "world_size": size, "remainder": remainder}
        length = _share_length(node.cardinality, rank, size, remainder)
        shared = Node("distribute", [node], attrs, node.spec, length, orders=True)
        return dataset_of(safely_distributed(shared.replace(note=place)))


def _share_length(length: int, rank: int, size: int, remainder: str) -> int:
    if length < 0:
        return length
    rounds, left = divmod(length, size)
    return rounds + {"pad": left > 0, "drop": False, "keep": left > rank}[remainder]
