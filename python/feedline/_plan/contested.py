"""Finds the stages that must not read ahead, because a shuffle's passes are counted across them.

In a mixture of `s.repeat()` and `s.map(f).repeat()`, each new pass takes the next number of one
counter, whichever branch needs it first. A stage that reads ahead counts in a copy, so both would
use the same number.
"""

from __future__ import annotations

from collections import Counter as Tally

from feedline._plan.node import Counter, Node
from feedline._plan.passes import counts_apart, inner_plans


def mark_contested(node: Node, contested: frozenset[Counter] = frozenset()) -> Node:
    """Sets "in_turn" on each stage whose pulls may begin a pass that another branch also counts."""
    if len(node.inputs) > 1 and node.kind != "concatenate" and not counts_apart(node):
        branches = Tally(counter for each in node.inputs for counter in _counters(each))
        contested |= {counter for counter, count in branches.items() if count > 1}
    node = node.replace(inputs=tuple(mark_contested(each, contested) for each in node.inputs))
    if contested and contested & _begun_while_running(node):
        return node.with_attrs(in_turn=True)
    return node


def _counters(plan: Node) -> set[Counter]:
    """Those whose numbers decide an order, rather than only keys."""
    found: set[Counter] = set()
    for node in plan.walk():
        if "reshuffle" in node.attrs and node.attrs["counter"] is not None:
            found.add(node.attrs["counter"])
        found.update(*map(_counters, inner_plans(node)))
    return found


def _begun_while_running(plan: Node) -> set[Counter]:
    found: set[Counter] = set()
    for node in plan.walk():
        restarted = node.inputs if node.kind in ("repeat", "concatenate") else ()
        found.update(*map(_counters, [*restarted, *inner_plans(node)]))
    return found
