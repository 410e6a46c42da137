"""Numbers the calls of each function that has a random operation with a `seed=` of its own.

As in TensorFlow, such an operation draws from its seed and the number of the call, so that equal
seeds give equal draws in any two datasets. A "number" stage before the function puts that number
on each element, where it stays however far the planner then moves the function.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from feedline._plan.inner_maps import hoist_inner_map
from feedline._plan.node import Node
from feedline._plan.passes import counts_apart, has_seeded_draws, with_inner_plans, with_operations
from feedline._plan.positions import ONE_TO_ONE
from feedline._program.program import Operation


class _Place(NamedTuple):
    """What lies between a stage and the repeats that follow it."""

    # How many of its elements make one of theirs: None before no repeat, and 0 if it is not known.
    scale: int | None = None
    is_cut: bool = False  # by a take

    def before(self, node: Node) -> _Place:
        if node.kind == "cache":  # it reads its input once
            return _Place()
        if node.kind == "repeat":
            return _Place(int(self.scale in (None, 1)))
        if not self.scale or node.kind in (*ONE_TO_ONE, "zip"):
            return self
        if node.kind == "batch" and isinstance(size := node.attrs["size"], int):
            return self._replace(scale=self.scale * size)
        if node.kind == "take":
            return self._replace(is_cut=True)
        return self if node.kind == "shuffle" and not self.is_cut else _Place(0)


def numbered(plan: Node) -> Node:
    """`plan` with its "number" stages. If it has some, it is returned as it is."""
    if any(node.kind == "number" for node in plan.walk()):
        return plan
    return _numbered(plan, _Place(), is_wanted=False)


def element_keyed(plan: Node) -> Node:
    """`plan`, with every draw made from its element's key, and no zip that lines its inputs up."""
    if plan.kind == "number":
        return element_keyed(plan.inputs[0])
    plan = with_operations(with_inner_plans(plan, element_keyed), _unseeded)
    plan = plan.with_attrs(in_line=None) if counts_apart(plan) else plan
    return plan.replace(inputs=tuple(map(element_keyed, plan.inputs)))


def _unseeded(operation: Operation) -> Operation:
    return operation.with_attrs(seeded=False) if operation.attrs.get("seeded") else operation


def _numbered(node: Node, place: _Place, *, is_wanted: bool) -> Node:
    """`is_wanted` says that a function further on needs the numbers of this stage's elements."""
    if node.kind == "interleave" and has_seeded_draws(node.inputs[0]):
        # Their calls are counted across all inner datasets, however the files are cut.
        node = hoist_inner_map(node, _seeded_map_last)
    if is_wanted and node.kind not in ONE_TO_ONE:
        attrs = {"scale": place.scale or 0, "worker": 0, "workers": 1, "group": 1, **_share(node)}
        before = _numbered(node, place, is_wanted=False)
        return Node("number", [before], attrs, node.spec, node.cardinality, orders=True)
    if has_seeded_draws(node):
        node, is_wanted = with_inner_plans(node, numbered), True
    inputs = (_numbered(each, place.before(node), is_wanted=is_wanted) for each in node.inputs)
    return node.replace(inputs=tuple(inputs))


def _seeded_map_last(inner: Node) -> tuple[Node, list[Node]]:
    """The last maps of an inner dataset, from the first that has seeded draws."""
    node, maps = inner, list[Node]()
    result = inner, list[Node]()
    while node.kind in ONE_TO_ONE:
        if node.kind == "map":
            if node.attrs["captures"] or not node.attrs["program"].pure:
                break
            maps.insert(0, node)
            if has_seeded_draws(node):
                result = node.inputs[0], maps.copy()
        node = node.inputs[0]
    return result


def _share(node: Node) -> dict[str, Any]:
    """After `distribute`, calls are counted across the ranks, which would otherwise draw alike."""
    size = 1
    while node.kind != "distribute":
        if not node.inputs:
            return {"start": 0, "step": 1}
        if node.kind == "batch" and isinstance(node.attrs["size"], int):
            size *= node.attrs["size"]
        node = node.inputs[-1]
    start = node.attrs["rank"] + node.attrs.get("resumed_at", 0) // size
    return {"start": start, "step": node.attrs["world_size"]}
