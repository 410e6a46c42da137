"""Splits a plan among processes that each run it, and whose elements are then taken in turn.

Worker i of n gives elements i, i + n and so on. The stage that picks them goes as early as it can,
so that a worker does no work on the others' elements.
"""

from __future__ import annotations

from feedline._plan.choosing import on_demand, with_maps_last
from feedline._plan.contested import mark_contested
from feedline._plan.effects import has_effects
from feedline._plan.node import Node
from feedline._plan.numbering import numbered

# Each element that these give is made of a fixed run of each input's.
_IN_STEP = {"map", "prefetch", "options", "batch", "zip", "number"}


def can_split(node: Node) -> bool:
    """Whether all workers are sure to agree on which elements there are, and on their order."""
    if node.orders or node.kind in _IN_STEP or node.kind == "concatenate":
        return all(map(can_split, node.inputs))
    return not has_effects(node)


def share_of(node: Node, worker: int, workers: int) -> Node:
    """The plan for one worker. If it cannot be split, the first worker takes it all."""
    if workers == 1 or (worker == 0 and not can_split(node)):
        return node
    if not can_split(node):
        return Node("take", [node], {"count": 0}, node.spec, 0, orders=True)
    return _split(mark_contested(numbered(node)), {"worker": worker, "workers": workers}, 1)


def _split(node: Node, turn: dict[str, int], group: int) -> Node:
    node = with_maps_last(node)
    # Branches that count the same passes must be pulled in the same order in every worker.
    if node.kind not in _IN_STEP or (node.kind == "zip" and node.attrs.get("in_turn")):
        attrs = {**turn, "group": group}
        return Node("take_turns", [on_demand(node)], attrs, node.spec, orders=True)
    if node.kind == "number":
        node = node.with_attrs(**turn, group=group)
    group *= node.attrs["size"] if node.kind == "batch" else 1
    return node.replace(inputs=tuple(_split(each, turn, group) for each in node.inputs))
