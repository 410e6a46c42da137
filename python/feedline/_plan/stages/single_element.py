"""The only element of a plan, as a value in a function."""

from __future__ import annotations

from typing import Any

from feedline._plan.binding import as_tensor
from feedline._plan.stage import Stage
from feedline._plan.stages.bases import Seeded
from feedline._plan.stages.cache import Cache
from feedline._program.program import Operation
from feedline._values import structure
from feedline._values.dispatch import apply_all


def single_element(source: Stage) -> Any:
    kind = "single_element_in_turn" if source.has_effects() else "single_element"
    dataset = as_tensor(source.transform(_without_counter))
    parts = apply_all(Operation(kind), [dataset], structure.component_types(source.spec))
    return structure.from_components(source.spec, parts)


def _without_counter(stage: Stage) -> Stage:
    """Elements are reduced in any order, so their keys vary a shuffle, as epochs otherwise do."""
    if stage.counter is None:
        return stage
    if isinstance(stage, Seeded):
        stage = stage.replace(keyed=stage.reshuffle)
    elif isinstance(stage, Cache):
        stage = stage.replace(filled=None)
    return stage.replace(counter=None)
