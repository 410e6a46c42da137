"""Checks of the arguments that many stages take."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.stage import Stage
from feedline._program import context, seeds as _seeds
from feedline._program.program import find
from feedline._values.tensor import Symbolic

AUTOTUNE = -1


def integer_setting(value: Any, name: str) -> Any:
    """A stage's integer argument as an `int`, or as it is if it is symbolic."""
    if isinstance(value, Symbolic) and value.dtype.is_integer:
        return value
    try:
        return operator.index(value)
    except TypeError:
        raise DTypeError(f"{name} must be an integer, not {value!r}.") from None


def count_setting(value: Any, name: str, least: int = 1) -> Any:
    number = integer_setting(value, name)
    if isinstance(number, int) and number < least:
        raise ShapeError(f"{name} must be at least {least}, not {number}.")
    return number


def flag_setting(value: Any) -> Any:
    return value if isinstance(value, Symbolic) else bool(value)


def seed_settings(seeds: tuple[Any, Any] | None, reshuffle: Any) -> dict[str, Any]:
    """Those of a `Seeded`. Without `seeds` it draws some, and in a function varies by element."""
    reshuffle = reshuffle is None or flag_setting(reshuffle)
    return {
        "seeds": seeds or (_seeds.fresh_seed(), _seeds.fresh_seed()),
        "seeded": seeds is not None,
        "keyed": seeds is None and context.in_function() and reshuffle,
        "reshuffle": reshuffle,
    }


def require_known(stages: Iterable[Stage], user: str) -> None:
    """Refuses settings that are symbolic. `user` is what cannot work with them."""
    if list(find([each.settings() for each in stages], Symbolic)):
        raise TypeError(
            f"{user} needs files and lengths that are known when the dataset is built, not ones "
            "that depend on a function's arguments."
        )


def by_leaf(spec: Any, given: Any, name: str, *, spread: bool) -> list[Any]:
    """What `given` has for each leaf of `spec`. With `spread`, one value serves for many."""
    try:
        return nest.flatten_up_to(spec, given, spread=spread)
    except (TypeError, ValueError) as error:
        kind = DTypeError if isinstance(error, TypeError) else ShapeError
        raise kind(f"{name} must be nested like an element, {spec}, but is {given!r}.") from None
