"""Pipelines whose position is one number that all ranks share, and so fits any world size."""

from __future__ import annotations

from typing import NamedTuple

from feedline._dataset.resume.state import Progress, malformed
from feedline._plan.node import UNKNOWN, Node
from feedline._plan.positions import ONE_TO_ONE

_LARGEST = 2**63 - 1


class Shared(NamedTuple):
    """Of `global_shuffle`, `repeat`, `distribute`, maps and `batch`, those that a world sets."""

    distribute: Node
    batch: Node | None

    @classmethod
    def of(cls, plan: Node) -> Shared | None:
        """None if the plan has another form."""
        node, batch = _before_maps(plan), None
        if node.kind == "batch":
            node, batch = _before_maps(node.inputs[0]), node
        if node.kind != "distribute":
            return None
        source = _before_maps(node.inputs[0])
        if source.kind == "repeat":
            source = _before_maps(source.inputs[0])
        return cls(node, batch) if source.kind == "global_shuffle" else None

    @property
    def settings(self) -> list[tuple[Node, str]]:
        """Those in which the saved pipeline may differ."""
        sizes = [] if self.batch is None else [(self.batch, "size")]
        return [(self.distribute, "rank"), (self.distribute, "world_size"), *sizes]

    def world(self, offset: int) -> list[int]:
        size = 1 if self.batch is None else self.batch.attrs["size"]
        return [self.distribute.attrs["world_size"], size, offset]

    def has_other_batches(self, world: list[int]) -> bool:
        return world[:2] != self.world(0)[:2]

    def translate(self, world: list[int], progress: Progress) -> tuple[int, Progress]:
        """The elements to leave out before `distribute`, and what this rank then passes over."""
        if len(world) != 3:
            raise malformed("its 'world' is not three numbers")
        ranks, size, offset = world
        # In the same world, padding stays as it was. Without padding, ranks may be a step apart.
        if world == self.world(offset) and self.distribute.attrs["remainder"] != "keep":
            return offset, progress
        offset = min(offset + progress.elements * size * ranks, _LARGEST)
        return offset, progress._replace(elements=0, last_faults=progress.faults)

    def starting_at(self, plan: Node, offset: int) -> Node:
        """`plan` without the first `offset` elements of all ranks, and with no map to replay."""
        inputs = [self.starting_at(each, offset) for each in plan.inputs]
        if plan is self.distribute and offset:
            inputs = [Node("skip", inputs, {"count": offset}, plan.spec, UNKNOWN, orders=True)]
            plan = plan.with_attrs(resumed_at=offset)
        plan = plan.replace(inputs=tuple(inputs))
        return plan.with_attrs(skippable=True) if plan.kind == "map" else plan


def _before_maps(node: Node) -> Node:
    while node.kind in ONE_TO_ONE:
        node = node.inputs[0]
    return node
