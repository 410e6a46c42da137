"""The seeds of the stages that choose at random."""

from __future__ import annotations

from typing import Any

from feedline import _seeds
from feedline._data.base import flag_setting
from feedline._plan.node import Node, new_counter
from feedline._plan.passes import inner_plans, operations_of
from feedline._trace import context

# What these give, or how many, depends on the values that reach them.
_LOOK_AT_VALUES = {"filter", "take_while", "unique", "group", "interleave", "unbatch", "choose"}


def seed_attrs(seeds: tuple[Any, Any] | None, reshuffle: Any) -> dict[str, Any]:
    """A stage's settings. Without `seeds` it draws some, and in a function varies by element."""
    reshuffle = reshuffle is None or flag_setting(reshuffle)
    return {
        "seeds": seeds or (_seeds.fresh_seed(), _seeds.fresh_seed()),
        "seeded": seeds is not None,
        "keyed": seeds is None and context.in_function() and reshuffle,
        "reshuffle": reshuffle,
        "counter": new_counter(),
    }


def unseeded_stage(plan: Node) -> str | None:
    """What to call a stage that chooses otherwise in each process, if there is one."""
    for node in plan.walk():
        if node.attrs.get("seeded") is False:
            return "random choice" if node.kind == "random" else node.kind
        if node.kind in _LOOK_AT_VALUES and (_draws(node) or _has_drawn(node.inputs[0])):
            return "random operation that may decide which elements there are"
        for inner in inner_plans(node):
            if (found := unseeded_stage(inner)) is not None:
                return found
    return None


def _draws(node: Node) -> bool:
    seeds = (each.attrs.get("seed") for each in operations_of(node))
    return any(isinstance(each, _seeds.Drawn) and each.root.differs_by_process for each in seeds)


def _has_drawn(plan: Node) -> bool:
    """Whether an unseeded random operation may have had a part in its elements."""
    inner = inner_plans(plan.inputs[0]) if plan.kind == "interleave" else []
    return _draws(plan) or any(map(_has_drawn, [*plan.inputs, *inner]))
