"""Lets a shuffle take back the maps that were moved behind it, where they shrink its elements.

Only the data can tell whether they do. So the shuffle gets their calls as the first half of the
function that they have become part of, and that function gets a program for the second half.
"""

from __future__ import annotations

from feedline._plan.node import Node
from feedline._plan.passes import may_follow
from feedline._program import fusion
from feedline._program.deferral import cut
from feedline._program.program import Program


def moved_past(function: Node, stage: Node) -> Node:
    """The map, with a note on its calls if the stage that it now follows is a shuffle."""
    program = function.attrs.get("program")
    if stage.kind != "shuffle" or program is None:
        return function
    calls = [call._replace(operation=call.operation.past_shuffle()) for call in program.calls]
    return function.with_attrs(program=program.with_calls(calls))


def may_shrink(program: Program) -> bool:
    """Whether it has calls from before a shuffle that do more than verify checksums."""
    return any(
        call.operation.before_shuffle and call.operation.name != "unseal" for call in program.calls
    )


def offer_to_shuffles(node: Node) -> Node:
    node = node.replace(inputs=tuple(map(offer_to_shuffles, node.inputs)))
    if node.kind not in ("map", "filter") or not node.attrs["program"].pure:
        return node
    program = fusion.drop_unused(node.attrs["program"])
    if not may_shrink(program) and program.uses().keys() >= set(program.inputs):
        return node
    first, second = cut(node.attrs["program"], _later_calls(node.attrs["program"]))
    source = _offered(node.inputs[0], node.with_attrs(program=first))
    if source is None:
        return node
    return node.replace(inputs=(source,)).with_attrs(second_half=fusion.tuned(second))


def _later_calls(program: Program) -> set[int]:
    """The places from the first call on that was not written before a shuffle."""
    early = [call.operation.before_shuffle for call in program.calls]
    return set(range([*early, False].index(False), len(early)))


def _offered(stage: Node, half: Node) -> Node | None:
    """The ordering stages up to `stage`, whose shuffles may do `half`. None if there are none."""
    if not stage.orders or not may_follow(half, stage):
        return None
    source = _offered(stage.inputs[0], half)
    if source is not None:
        stage = stage.replace(inputs=(source,))
    if stage.kind != "shuffle":
        return None if source is None else stage
    program, captures = fusion.tuned(half.attrs["program"]), half.attrs["captures"]
    return stage.with_attrs(early_map={"program": program, "captures": captures})
