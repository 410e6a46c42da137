"""The columns of a plan's elements, which rewrites change while the elements' specs stay."""

from __future__ import annotations

from collections.abc import Sequence

from feedline._plan.bad_elements import GUARDS
from feedline._plan.node import Node
from feedline._program.program import Program
from feedline._values.spec import TensorSpec, TensorType
from feedline._values.structure import component_types


def types_of(node: Node) -> list[TensorType]:
    """The dtype and static shape of each column that a stage gives."""
    if node.kind in ("map", "filter"):
        program: Program = node.attrs["program"]
        columns = program.outputs if node.kind == "map" else program.outputs[:-1]
        return [program.types[slot] for slot in columns]
    if node.orders or node.kind in ("prefetch", "ignore_errors", "zip", *GUARDS):
        return [each for source in node.inputs for each in types_of(source)]
    return list(component_types(node.spec))


def spec_of(types: Sequence[TensorType]) -> tuple[TensorSpec, ...]:
    """A spec for a stage whose columns are no longer those that were written."""
    return tuple(TensorSpec(shape, dtype) for dtype, shape in types)


def identity(types: Sequence[TensorType]) -> Program:
    return Program(types, range(len(types)), {}, [], range(len(types)))


def mapped(source: Node, program: Program, names: Sequence[str]) -> Node:
    """A map that the planner adds. `names` are those of the functions that it is part of."""
    attrs = {
        "program": program,
        "captures": [],
        "names": list(names),
        "parallel_calls": None,
        "depth": 0,
        "in_turn": source.attrs.get("in_turn", False),
    }
    spec = spec_of([program.types[slot] for slot in program.outputs])
    return Node("map", [source], attrs, spec, source.cardinality)
