"""Whether running a plan does anything but give its elements."""

from __future__ import annotations

from feedline._plan.node import Node
from feedline._trace.program import Program, find


def has_effects(plan: Node) -> bool:
    """Whether it calls Python or writes anything, so that two runs of it may differ."""
    for node in plan.walk():
        programs = list(find(node.attrs, Program))
        inner = find([call.operation.attrs for each in programs for call in each.calls], Node)
        pure = all(each.pure for each in programs) and not any(map(has_effects, inner))
        if node.kind == "generator" or not pure:
            return True
    return False
