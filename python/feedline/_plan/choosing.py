"""Moves the stages that choose elements ahead of the work on them."""

from __future__ import annotations

from feedline._plan.early_maps import moved_past
from feedline._plan.node import Node
from feedline._plan.passes import may_follow


def with_maps_last(node: Node) -> Node:
    """Moves maps behind the ordering stages at the end of a plan, also those that run in Python."""
    if not node.orders:
        return node
    before = with_maps_last(node.inputs[0])
    if before.kind not in ("map", "prefetch") or not may_follow(before, node):
        return node.replace(inputs=(before,))
    moved = with_maps_last(node.replace(inputs=before.inputs, spec=before.inputs[0].spec))
    before = moved_past(before, node)
    # A hint for the depth counted the elements at its own place.
    return before.replace(inputs=(moved,), cardinality=node.cardinality).with_attrs(depth=0)


def on_demand(node: Node) -> Node:
    """Stops the stages that can skip elements from making them ahead, as in `batch().repeat()`."""
    passes_skips_on = node.orders or node.kind in ("zip", "concatenate")
    works = node.kind in ("fetch", "map", "batch", "prefetch")
    if node.kind == "shuffle" or not (passes_skips_on or works):
        return node
    node = node.replace(inputs=tuple(map(on_demand, node.inputs)))
    return node.with_attrs(in_turn=True, skippable=True) if works else node


def distribute_early(node: Node) -> Node:
    """Moves each `distribute` ahead of maps and of a batch, so that a rank makes only its own."""
    node = node.replace(inputs=tuple(map(distribute_early, node.inputs)))
    return _earlier(with_maps_last(node)) if node.kind == "distribute" else node


def _earlier(node: Node) -> Node:
    before = node.inputs[0]
    if node.kind != "distribute":
        return node.replace(inputs=(_earlier(before),))
    if before.kind == "options":
        return _earlier(node.replace(inputs=before.inputs))
    if before.kind == "batch" and "group" not in node.attrs:
        grouped = node.replace(inputs=before.inputs, spec=before.inputs[0].spec).with_attrs(
            group=before.attrs["size"], drop_remainder=before.attrs["drop_remainder"]
        )
        return before.replace(inputs=(_earlier(with_maps_last(grouped)),))
    while before.orders:
        before = before.inputs[0]
    if before.kind not in ("batch", "zip", "concatenate"):
        return node
    return node.replace(inputs=(on_demand(node.inputs[0]),)).with_attrs(costly=True)


def sink_fetches(node: Node) -> Node:
    """Lets the ordering stages after a global shuffle handle its tickets, not its elements."""
    node = node.replace(inputs=tuple(map(sink_fetches, node.inputs)))
    if not node.orders or node.attrs.get("in_turn"):
        return node
    fetch = node.inputs[0]
    if fetch.kind != "fetch" or fetch.attrs["impure"]:
        return node
    return fetch.replace(inputs=(node.replace(inputs=fetch.inputs),), cardinality=node.cardinality)
