"""Where a function makes a data set of another that it made, gives the two one plan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from feedline._plan.node import Node, Parameter
from feedline._program.program import Call, Program, substitute


def inline_datasets(program: Program) -> Program:
    """Afterwards, what reads a data set that the program makes no longer needs that value."""
    makers: dict[int, Call] = {}
    types, calls = list(program.types), []
    for call in program.calls:
        if call.operation.name == "bind_plan":
            if not makers.keys().isdisjoint(call.inputs):
                call = _inlined(call, makers)
            makers[call.outputs[0]] = call
        elif call.operation.name == "window_length" and call.inputs[0] in makers:
            calls.append(makers[call.inputs[0]]._replace(outputs=(len(types),)))
            types.append(types[call.inputs[0]])
            call = call._replace(inputs=calls[-1].outputs)
        calls.append(call)
    return Program(types, program.inputs, program.constants, calls, program.outputs)


def _inlined(call: Call, makers: Mapping[int, Call]) -> Call:
    arguments = list(call.inputs)

    def visit(node: Node) -> Node:
        value = node.attrs["value"] if node.kind == "from_value" else None
        maker = makers.get(arguments[value.index]) if isinstance(value, Parameter) else None
        if maker is None or node.attrs["counter"] is not None:
            return node.replace(inputs=tuple(map(visit, node.inputs)))
        inner = _shifted(maker.operation.attrs["plan"], len(arguments))
        arguments.extend(maker.inputs)
        if node.attrs.get("same_keys"):
            return inner
        return Node("inlined", [inner], {}, node.spec, node.cardinality, orders=True)

    plan = visit(call.operation.attrs["plan"])
    return Call(call.operation.with_attrs(plan=plan), tuple(arguments), call.outputs)


def _shifted(node: Node, offset: int) -> Node:
    def shift(leaf: Any) -> Any:
        return Parameter(leaf.index + offset) if isinstance(leaf, Parameter) else leaf

    inputs = tuple(_shifted(each, offset) for each in node.inputs)
    return node.replace(inputs=inputs, attrs=substitute(node.attrs, shift))
