"""The only element of a plan, as a value in a function."""

from __future__ import annotations

from typing import Any

from feedline._plan.effects import has_effects
from feedline._plan.node import Node
from feedline._plan.stages.nested import as_tensor
from feedline._program.program import Operation
from feedline._values import structure
from feedline._values.dispatch import apply_all


def single_element(source: Node) -> Any:
    kind = "single_element_in_turn" if has_effects(source) else "single_element"
    dataset = as_tensor(_without_counters(source))
    parts = apply_all(Operation(kind), [dataset], structure.component_types(source.spec))
    return structure.from_components(source.spec, parts)


def _without_counters(node: Node) -> Node:
    """Elements are reduced in any order, so their keys vary a shuffle, as passes otherwise do."""
    node = node.replace(inputs=tuple(map(_without_counters, node.inputs)))
    if node.attrs.get("counter") is None:
        return node
    return node.with_attrs(counter=None, filled=None, keyed=node.attrs.get("reshuffle", False))
