"""Stages that choose elements by their position. Each is checked, or changed, as it is added."""

from __future__ import annotations

import math

from feedline._base import errors
from feedline._dataset import splits
from feedline._dataset.probing import first_elements
from feedline._dataset.sharing import seeds
from feedline._dataset.sharing.shares import draws_by_key, share_at
from feedline._plan.node import HINTS, Node
from feedline._plan.stages.selection import take
from feedline._program import context
from feedline._program.program import Program


def safely_selected(node: Node) -> Node:
    """A new take, skip, shard, window or filter, such that no element leaks or is lost."""
    if node.barren:  # a filter of it is no stage at all
        return node
    if node.kind in ("take", "skip"):
        splits.refuse_leaking_range(node)
    elif (positions := _positions(node)) is not None:
        splits.refuse_leaking_pattern(node, positions)
        place = seeds.own_place()
        if node.kind == "filter" and positions == _every(place.world_size, place.rank):
            return seeds.divided_by_hand(node)
    if node.kind == "take":
        return seeds.safely_taken(seeds.divided_by_hand(node) if _is_ranks_block(node) else node)
    return seeds.safely_sharded(node) if node.kind == "shard" else node


def _is_ranks_block(stage: Node) -> bool:
    """Whether it ends `skip(rank * n).take(n)`."""
    if stage.inputs[0].kind != "skip":
        return False
    start, length = stage.inputs[0].attrs["count"], stage.attrs["count"]
    is_known = isinstance(start, int) and isinstance(length, int) and length > 0
    return is_known and math.floor(start / length + 0.5) == seeds.own_place().rank


def _every(step: int, first: int) -> list[int]:
    return list(range(first, splits.POSITIONS, step))


def _positions(node: Node) -> list[int] | None:
    """Those that a stage keeps of a random order's first, if the elements' values do not matter."""
    if context.in_function() or not any("seeds" in each.attrs for each in node.walk()):
        return None
    if (share := share_at(node)) is not None:
        return _every(share.total, share.number)
    if node.kind == "window":
        size, shift, stride = (node.attrs[name] for name in ("size", "shift", "stride"))
        if all(isinstance(each, int) for each in (size, shift, stride)) and stride == 1:
            return [at for at in range(splits.POSITIONS) if at % shift < size]
    return _kept_numbers(node) if node.kind == "filter" else None


def _kept_numbers(node: Node) -> list[int] | None:
    """Runs a filter that follows `enumerate` on the numbers alone, if it needs no more."""
    pairs = node.inputs[0]
    while pairs.kind in HINTS:
        pairs = pairs.inputs[0]
    if pairs.kind != "zip" or (numbers := pairs.inputs[0]).kind != "range" or draws_by_key(node):
        return None
    whole = node.attrs["program"]
    number, *others = whole.inputs
    outputs = number, whole.outputs[-1]
    program = Program(whole.types, [number], whole.constants, whole.calls, outputs)
    program = program.pruned(lambda _: False)
    if not program.pure or program.uses().keys() & set(others):
        return None
    first = take(numbers, splits.POSITIONS)
    kept = node.replace(inputs=(first,), spec=numbers.spec).with_attrs(program=program)
    try:
        values = [int(components[0]) for components in iter(first_elements(kept), None)]
    except errors.OpError:
        return None
    return [(value - numbers.attrs["start"]) // numbers.attrs["step"] for value in values]
