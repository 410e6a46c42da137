"""Moves pure maps as late in a plan as they can go, and merges them as they meet.

A whole map passes the stages that only order elements, and leaves the data sets of an interleave.
Other stages let only its decoding pass: see `crossing`.
"""

from __future__ import annotations

from feedline._plan import crossing
from feedline._plan.early_maps import may_shrink, moved_past
from feedline._plan.inlining import inline_datasets
from feedline._plan.inner_maps import hoist_inner_map
from feedline._plan.node import Node
from feedline._plan.passes import may_follow
from feedline._program.deferral import spread_laziness

# Besides those that order elements: the stages through which a shuffle may get encoded values.
_PERMEABLE = {*crossing.KINDS, "prefetch", "interleave", "unbatch"} - {"ignore_errors"}


def sink_maps(node: Node, shuffled: bool = False) -> Node:
    """`shuffled` says that the stage's elements will wait in a shuffle, so they should be small."""
    before_shuffle = node.kind == "shuffle" or (
        shuffled and (node.orders or node.kind in _PERMEABLE)
    )
    node = node.replace(inputs=tuple(sink_maps(each, before_shuffle) for each in node.inputs))
    if node.attrs.get("in_turn") and node.kind in ("repeat", "interleave"):
        return node  # below it, a map can still read ahead
    if node.kind == "interleave":
        return hoist_inner_map(node, lambda inner: _last_map_apart(inner, shuffled))
    if len(node.inputs) == 1 and crossing.is_pure_map(before := node.inputs[0]):
        if node.kind == "prefetch":  # a pure map reads ahead anyway, wherever it ends up
            return before.with_attrs(depth=max(node.attrs["depth"], before.attrs["depth"]))
        if node.orders and may_follow(before, node):
            # A hint for the depth counted the elements at its own place.
            moved = moved_past(before, node).replace(inputs=(node.replace(inputs=before.inputs),))
            return moved if node.kind == "options" else moved.with_attrs(depth=0)
        if node.kind in ("map", "filter") and node.attrs["program"].pure:
            node = _merged(before, node)
    return crossing.with_decoding_after(node, shuffled)


def _merged(first: Node, second: Node) -> Node:
    program = first.attrs["program"].then(second.attrs["program"])
    return second.replace(inputs=first.inputs).with_attrs(
        program=inline_datasets(spread_laziness(program)),
        captures=[*first.attrs["captures"], *second.attrs["captures"]],
        names=[*first.attrs["names"], *second.attrs["names"]],
    )


def _last_map_apart(inner: Node, shuffled: bool) -> tuple[Node, list[Node]]:
    inner = sink_maps(inner, shuffled)
    if crossing.is_pure_map(inner) and (
        inner.attrs["captures"] or may_shrink(inner.attrs["program"])
    ):
        # It has to stay beside what it captures, or behind a shuffle that may take it back.
        whole, inner = inner, crossing.in_two(inner)
        if inner is whole:
            return inner, []
    if crossing.is_pure_map(inner) and not inner.attrs["captures"]:
        return inner.inputs[0], [inner]
    return inner, []
