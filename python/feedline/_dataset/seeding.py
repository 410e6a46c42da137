"""The seeds of the stages that choose at random."""

from __future__ import annotations

from typing import Any

from feedline._dataset.base import flag_setting
from feedline._plan.node import new_counter
from feedline._program import context, seeds as _seeds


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
