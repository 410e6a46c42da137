"""Takes the maps at the end of an interleave's inner datasets out of it."""

from __future__ import annotations

from collections.abc import Callable

from feedline._plan.columns import spec_of, types_of
from feedline._plan.inlining import inline_datasets
from feedline._plan.node import Node
from feedline._program.program import Call, Program


def hoist_inner_map(interleave: Node, split: Callable[[Node], tuple[Node, list[Node]]]) -> Node:
    """`split` gives the inner plan that stays, and the maps without captures that followed it."""
    maker = interleave.inputs[0]
    if maker.kind != "map":
        return interleave
    program = inline_datasets(maker.attrs["program"])
    bind = next((call for call in program.calls if call.outputs == program.outputs), None)
    if bind is None or bind.operation.name != "bind_plan":
        return interleave
    inner, maps = split(bind.operation.attrs["plan"])
    # A call of its own, since the data set as it was may have other readers.
    call = Call(bind.operation.with_attrs(plan=inner), bind.inputs, (len(program.types),))
    types = [*program.types, program.types[bind.outputs[0]]]
    calls = [*program.calls, call]
    program = Program(types, program.inputs, program.constants, calls, call.outputs)
    program = program.pruned(lambda operation: not operation.droppable)
    node = interleave.replace(inputs=(maker.with_attrs(program=program),))
    if maps:
        node = node.replace(spec=spec_of(types_of(inner)))
    for each in maps:
        node = each.replace(inputs=(node,), cardinality=node.cardinality).with_attrs(depth=0)
    return node
