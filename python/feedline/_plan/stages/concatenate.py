"""The stage that gives its inputs one after another."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import DTypeError
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._values import structure


def concatenate(first: Node, second: Node) -> Node:
    lengths = first.cardinality, second.cardinality
    length = INFINITE if INFINITE in lengths else UNKNOWN if UNKNOWN in lengths else sum(lengths)
    # A long chain of these stays one stage deep.
    inputs = [*first.inputs, second] if first.kind == "concatenate" else [first, second]
    spec, barren = common_spec([first, second]), first.barren and second.barren
    return Node("concatenate", inputs, {}, spec, length, barren=barren)


def common_spec(nodes: list[Node]) -> Any:
    """The spec that fits the elements of them all."""
    specs = [each.spec for each in nodes if not each.barren] or [()]
    try:
        return structure.common_specs(*specs)
    except (TypeError, ValueError) as error:
        raise DTypeError(f"The data sets' elements differ in more than shape. {error}") from None
