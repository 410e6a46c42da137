"""A look at the first element on one rank must not put that rank an epoch ahead of the others.

So an iteration that was asked for one element is a peek, and the next iteration of that share has
the same epoch. That holds once in a row, so `next(iter(ds))` at each step still moves on.
"""

from __future__ import annotations

# The pass or epoch of each peek since the last loop, for at most two.
Peeks = list[int]


def after_peek(peeks: Peeks | None, number: int) -> Peeks:
    return [*(peeks or ()), number][-2:]


def number_for_share(peeks: Peeks | None, next_number: int) -> int:
    """The pass or epoch that an iteration of a share begins with."""
    return peeks[0] if peeks and len(peeks) == 1 else next_number
