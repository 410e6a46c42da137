"""Whether running a plan does anything but give its elements."""

from __future__ import annotations

from feedline._plan.node import Node
from feedline._plan.passes import inner_plans
from feedline._program.program import Program, find


def has_effects(plan: Node) -> bool:
    """Whether it calls Python or writes anything, so that two runs of it may differ."""
    for node in plan.walk():
        pure = all(each.pure for each in find(node.attrs, Program))
        if node.kind == "generator" or not pure or any(map(has_effects, inner_plans(node))):
            return True
    return False
