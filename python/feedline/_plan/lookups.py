"""From plans that can give an element by its position to the core's lookups."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from feedline._plan.choosing import with_maps_last
from feedline._plan.node import Node
from feedline._plan.positions import ONE_TO_ONE, SELECTIONS, selected
from feedline._program import fusion

Rewrite = Callable[[Node], Node]


def describe(node: Node, merge_maps: Rewrite | None) -> dict[str, Any]:
    """The attributes of a lookup, for a plan from `by_position`. Without a rewrite, as written."""

    def visit(node: Node) -> dict[str, Any]:
        if node.kind in ("held", "from_tensors"):
            return {"kind": "held", "plan": _uncounted(node.inputs[0] if node.inputs else node)}
        if node.kind == "records":
            return {"kind": "records", "table": node.note.table}
        inputs = [visit(each) for each in node.inputs]
        attrs: dict[str, Any] = {**node.attrs, "counter": None, "kind": node.kind, "inputs": inputs}
        if node.kind in SELECTIONS:
            kept = selected(node)
            attrs |= {"kind": "stride", "start": kept.start, "step": kept.step if kept[1:] else 1}
        elif node.kind == "concatenate":
            attrs["starts"] = [0, *accumulate(each.cardinality for each in node.inputs[:-1])]
        elif node.kind == "interleaved":
            counts = [file.records for file in next(node.walk()).note.files]
            attrs |= _stretches(counts, node.attrs["cycle_length"])
        elif node.kind == "picked":  # in each stretch, one file takes all the turns
            turns = np.arange(len(attrs["firsts"]) + 1, dtype=np.int64)
            attrs |= {"kind": "interleaved", "turns": turns}
        elif node.kind == "map":
            if merge_maps:
                attrs["program"] = fusion.tuned(attrs["program"])
        elif node.kind in ONE_TO_ONE:
            return inputs[0]
        return attrs

    return visit(merge_maps(node) if merge_maps else node)


def with_tickets(node: Node, merge_maps: Rewrite | None) -> Node:
    """Replaces each global shuffle with a source of tickets and the step that redeems them.

    The maps that came last go behind that step, where they can fuse with those that follow.
    """
    node = node.replace(inputs=tuple(with_tickets(each, merge_maps) for each in node.inputs))
    if node.kind != "global_shuffle":
        return node

    def redeemed(node: Node) -> Node:
        if node.kind != "global_shuffle":
            return node.replace(inputs=(redeemed(node.inputs[0]),))
        below = list(node.inputs[0].walk())
        tickets = node.replace(inputs=(), orders=False).with_attrs(
            length=node.cardinality, source_counter=below[0].attrs["counter"]
        )
        attrs = {
            "lookup": describe(node.inputs[0], merge_maps),
            "names": ["by position"],
            "impure": any(each.kind == "map" and not each.attrs["program"].pure for each in below),
            "parallel_calls": None,
        }
        return Node("fetch", [tickets], attrs, node.spec, node.cardinality)

    return redeemed(with_maps_last(node.replace(orders=True)))


def _stretches(counts: list[int], cycle_length: int) -> dict[str, Any]:
    """The order of interleaved files, as stretches of rounds in which the same files take turns.

    A file holds its slot for a round for each record, and one more in which it is found to end.
    """
    free = [(0, slot) for slot in range(min(cycle_length, len(counts)))]
    changes: dict[int, list[tuple[int, int | None]]] = defaultdict(list)
    for first, count in zip(accumulate(counts, initial=0), counts, strict=False):
        begins, slot = free[0]
        heapq.heapreplace(free, (begins + count + 1, slot))
        changes[begins].append((slot, first - begins))
        changes[begins + count].append((slot, None))
    starts, turns, firsts = [0], [0], []
    reading: dict[int, int] = {}  # each slot's record in round 0, had its file begun by then
    for begins, ends in pairwise(sorted(changes)):
        for slot, record in changes[begins]:
            if record is None:
                del reading[slot]
            else:
                reading[slot] = record
        firsts += [reading[slot] + begins for slot in sorted(reading)]
        starts.append(starts[-1] + (ends - begins) * len(reading))
        turns.append(len(firsts))
    tables = {"starts": starts, "turns": turns, "firsts": firsts}
    return {name: np.array(table, np.int64) for name, table in tables.items()}


def _uncounted(node: Node) -> Node:
    node = node.replace(inputs=tuple(map(_uncounted, node.inputs)))
    return node.with_attrs(counter=None)
