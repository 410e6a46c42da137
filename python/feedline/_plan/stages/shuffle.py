"""Stages that put elements into a random order."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import ShapeError
from feedline._plan.node import UNKNOWN, Node
from feedline._plan.positions import by_position
from feedline._plan.stages.arguments import integer_setting, ordered, seed_attrs
from feedline._program import seeds as _seeds


def shuffle(
    source: Node, buffer_size: Any, seed: Any, reshuffle_each_iteration: bool | None = True
) -> Node:
    size = integer_setting(buffer_size, "buffer_size")
    if isinstance(size, int) and size < 1 and size != UNKNOWN:
        raise ShapeError(f"buffer_size must be at least 1 or UNKNOWN_CARDINALITY, not {size}.")
    seeds = _seeds.seed_pair(None if seed is None else integer_setting(seed, "seed"))
    attrs = seed_attrs(seeds, reshuffle_each_iteration)
    return ordered("shuffle", source, source.cardinality, buffer_size=size, **attrs)


def global_shuffle(source: Node, seed: Any, reshuffle_each_iteration: bool | None) -> Node:
    # The global seed is left out of a given one, since ranks often differ in it.
    seeds = _seeds.seed_pair(None) if seed is None else (0, _seed_setting(seed))
    source = by_position(source, "global_shuffle", shuffled=True)
    attrs = seed_attrs(seeds, reshuffle_each_iteration)
    return Node("global_shuffle", [source], attrs, source.spec, source.cardinality)


def _seed_setting(seed: Any) -> Any:
    number = integer_setting(seed, "seed")
    return number % 2**63 if isinstance(number, int) else number
