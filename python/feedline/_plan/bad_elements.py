"""Keeps `ignore_errors` from changing more than which bad elements are dropped."""

from __future__ import annotations

from feedline._plan.node import Node
from feedline._plan.passes import inner_plans, operations_of, with_inner_plans, with_operations
from feedline._program.program import Operation

GUARDS = ("throw_refused", "require_good")

# Their elements are not data that another input's could belong to.
_NUMBER_SOURCES = ("range", "random", "from_tensors")


def guard_skipping(node: Node, skipper: Node | None = None) -> Node:
    """`skipper` is the `ignore_errors` that will drop this stage's bad elements.

    Before one, `take` and `skip` count only elements that are not refused. They must agree, or
    the parts of a split would overlap. Each input of a mixture must have some good element.
    """
    if node.kind == "ignore_errors":
        node = node.with_attrs(fewest_bad=_fewest_bad(node))
        skipper = None if node.attrs.get("first_release") else node
    elif node.kind in ("zip", "global_shuffle"):
        skipper = None  # there a bad element must hold its place
    inputs = [guard_skipping(each, skipper) for each in node.inputs]
    if node.kind == "zip":
        node = node.with_attrs(pairs_data=sum(map(_has_data, inputs)) > 1)
    elif skipper and node.kind in ("take", "skip"):
        inputs = [_guarded("throw_refused", each, skipper) for each in inputs]
    elif skipper and node.kind in ("concatenate", "choose"):
        inputs = [_guarded("require_good", each, skipper) for each in inputs]
    return node.replace(inputs=tuple(inputs))


def skipping_as_first_release(node: Node) -> Node:
    """The plan that finds and counts what 0.1.0 did, for the rest of an iteration saved there."""
    node = with_operations(with_inner_plans(node, skipping_as_first_release), _of_any_size)
    node = node.replace(inputs=tuple(map(skipping_as_first_release, node.inputs)))
    has_changed = node.kind in ("ignore_errors", "records")
    return node.with_attrs(first_release=True) if has_changed else node


def _of_any_size(operation: Operation) -> Operation:
    if not operation.attrs.get("of_tfds"):
        return operation
    return operation.with_attrs(shape=[-1] * len(operation.attrs["shape"]))


def _guarded(kind: str, node: Node, skipper: Node) -> Node:
    if not _may_refuse(node):
        return node
    attrs = {"max_errors": skipper.attrs["max_errors"], "fewest_bad": max(_fewest_bad(node), 2)}
    return Node(kind, [node], attrs, node.spec, node.cardinality)


def _fewest_bad(plan: Node) -> int:
    """How many bad elements, without a good one, show that the program is wrong."""
    may_drop_good = any(node.kind in ("filter", "skip", "shard") for node in plan.walk())
    return 10 if may_drop_good else 1


def _may_refuse(node: Node) -> bool:
    if node.kind in ("ignore_errors", "throw_refused"):
        return False
    # A wrong checksum is damage, and a data set that is only made cannot fail yet.
    failing = {each.name for each in operations_of(node) if each.can_fail} - {"unseal", "bind_plan"}
    return bool(failing) or any(map(_may_refuse, (*node.inputs, *inner_plans(node))))


def _has_data(plan: Node) -> bool:
    return any(
        inner_plans(node) or not (node.inputs or node.kind in _NUMBER_SOURCES)
        for node in plan.walk()
    )
