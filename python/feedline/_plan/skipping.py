"""Tells stages how they may pass over elements, which is how a position is restored."""

from __future__ import annotations

from feedline._plan.node import INFINITE, Counter, Node
from feedline._plan.passes import counters_of, inner_plans, shared_counters


def prepare(plan: Node, first_slot: int) -> tuple[Node, int]:
    """The plan with these settings, and the number of slots that its pass marks take.

    The slots follow the counters in an iteration's passes; `first_slot` is the number of counters.
    """
    slots = 0

    def visit(node: Node, once: bool, shared: frozenset[Counter]) -> Node:
        nonlocal slots
        if node.kind == "repeat" and not passes_once(node):
            counters = counters_of(node) if once else []
            if once and shared.isdisjoint(counters):
                node = node.with_attrs(marks={"slot": first_slot + slots, "counters": counters})
                slots += 2 * (2 + len(counters))
            once = False
        elif node.kind == "cache":
            once = False
        elif node.kind in ("shuffle", "zip", "choose"):
            order = None if node.kind == "shuffle" else _skip_order(node)
            node = node.with_attrs(endless=node.cardinality == INFINITE, skip_order=order)
        shared |= shared_counters(node)
        return node.replace(inputs=tuple(visit(each, once, shared) for each in node.inputs))

    return visit(plan, True, frozenset()), slots


def passes_once(repeat: Node) -> bool:
    """Whether it never gets past the first pass of its input."""
    count = repeat.attrs["count"]
    return (isinstance(count, int) and count in (0, 1)) or repeat.inputs[0].cardinality == INFINITE


def _skip_order(node: Node) -> list[int] | None:
    """An order in which the inputs can skip one after another, with the same passes begun."""
    if shared_counters(node):
        return None
    finite = [at for at, each in enumerate(node.inputs) if each.cardinality != INFINITE]
    if node.kind == "choose":
        return None if node.attrs["stop_on_empty"] else list(range(len(node.inputs)))
    # An input that is longer than another may skip beyond the end, and must begin no pass there.
    if len(finite) > 1 and any(_begins_passes_later(node.inputs[at]) for at in finite):
        return None
    return finite + [at for at in range(len(node.inputs)) if at not in finite]


def _begins_passes_later(plan: Node) -> bool:
    return any(
        node.kind in ("repeat", "concatenate", "cache") or any(map(counters_of, inner_plans(node)))
        for node in plan.walk()
    )
