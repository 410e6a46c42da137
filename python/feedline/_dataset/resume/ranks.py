"""Pipelines whose position is one number that all ranks share, and so fits any world size."""

from __future__ import annotations

from typing import NamedTuple

from feedline._dataset.progress import Progress
from feedline._dataset.resume.state import malformed
from feedline._plan.stage import UNKNOWN, Stage
from feedline._plan.stages import Batch, Distribute, GlobalShuffle, Map, Repeat, Skip

_LARGEST = 2**63 - 1


class Shared(NamedTuple):
    """Of `global_shuffle`, `repeat`, `distribute`, maps and `batch`, those that a world sets."""

    distribute: Distribute
    batch: Batch | None

    @classmethod
    def of(cls, plan: Stage) -> Shared | None:
        """None if the plan has another form."""
        stage = _before_maps(plan)
        batch: Batch | None = None
        if isinstance(stage, Batch):
            batch, stage = stage, _before_maps(stage.inputs[0])
        if type(stage) is not Distribute:
            return None
        source = _before_maps(stage.inputs[0])
        if isinstance(source, Repeat):
            source = _before_maps(source.inputs[0])
        return cls(stage, batch) if isinstance(source, GlobalShuffle) else None

    @property
    def settings(self) -> list[tuple[Stage, str]]:
        """Those in which the saved pipeline may differ."""
        sizes = [] if self.batch is None else [(self.batch, "size")]
        return [(self.distribute, "rank"), (self.distribute, "world_size"), *sizes]

    def world(self, offset: int) -> list[int]:
        size = 1 if self.batch is None else self.batch.size
        assert isinstance(size, int)
        return [self.distribute.world_size, size, offset]

    def comparable(self, stages: list[str], world: list[int]) -> int:
        """A function of whole batches is traced with their size."""
        has_other_batches = self.batch is not None and world[:2] != self.world(0)[:2]
        return len(stages) - (has_other_batches and stages[-1].startswith("map("))

    def translate(self, world: list[int], progress: Progress) -> tuple[int, Progress]:
        """The elements to leave out before `distribute`, and what this rank then passes over."""
        if len(world) != 3:
            raise malformed("its 'world' is not three numbers")
        ranks, size, offset = world
        # In the same world, padding stays as it was. Without padding, ranks may be a step apart.
        if world == self.world(offset) and self.distribute.remainder != "keep":
            return offset, progress
        offset = min(offset + progress.elements * size * ranks, _LARGEST)
        return offset, progress._replace(elements=0, last_faults=progress.faults, position=None)

    def starting_at(self, plan: Stage, offset: int) -> Stage:
        """`plan` without the first `offset` elements of all ranks, and with no map to replay."""
        stage = plan.after(*[self.starting_at(each, offset) for each in plan.inputs])
        if plan is self.distribute and offset:
            return stage.after(
                Skip(stage.inputs, count=offset, cardinality=UNKNOWN), resumed_at=offset
            )
        return stage.replace(skippable=True) if isinstance(stage, Map) else stage


def _before_maps(stage: Stage) -> Stage:
    while stage.one_to_one:
        stage = stage.inputs[0]
    return stage
