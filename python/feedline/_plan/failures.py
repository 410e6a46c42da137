"""Keeps `take` and `skip` from counting the elements that a later `ignore_errors` drops."""

from __future__ import annotations

from feedline._plan.node import INFINITE, UNKNOWN, Node

# Before these, an element's position must not depend on the contents of the others.
_BY_POSITION = ("distribute", "global_shuffle")


def count_good_elements(node: Node, *, is_ignored: bool = False) -> Node:
    """As in TensorFlow, `take` then gives as many as it was asked for. `skip` has to agree with it.

    The functions before such a stage have to run before it, so it no longer only orders elements.
    """
    is_ignored = node.kind == "ignore_errors" or (is_ignored and node.kind not in _BY_POSITION)
    inputs = tuple(count_good_elements(each, is_ignored=is_ignored) for each in node.inputs)
    if inputs != node.inputs:
        length = INFINITE if node.cardinality == INFINITE else UNKNOWN
        node = node.replace(inputs=inputs, cardinality=length)
    if is_ignored and node.kind in ("take", "skip") and _may_fail(node.inputs[0]):
        length = INFINITE if node.cardinality == INFINITE else UNKNOWN
        return node.with_attrs(good_only=True).replace(orders=False, cardinality=length)
    return node


def _may_fail(node: Node) -> bool:
    """Whether a function may fail for one of its elements. A damaged record keeps its place."""
    if node.kind in ("map", "filter") and any(
        call.operation.can_fail and call.operation.name != "unseal"
        for call in node.attrs["program"].calls
    ):
        return True
    return node.kind not in ("ignore_errors", *_BY_POSITION) and any(map(_may_fail, node.inputs))
