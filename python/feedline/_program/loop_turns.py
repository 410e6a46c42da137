"""Lets a seeded random operation draw anew in each turn of a Python loop over tensors.

Within one call of a function, operations with equal seeds draw alike. In TensorFlow that holds
for a loop over a list, which is unrolled, but not for one that a tensor or a dataset drives.
"""

from __future__ import annotations

from collections.abc import Hashable


class LoopTurns:
    """Belongs to one call of a function, or to one run of a body within it."""

    def __init__(self, outer: LoopTurns | None = None, *numbers: int) -> None:
        self._outer = outer
        self._numbers = numbers
        self._turn = 0
        self._draws = 0
        self._draws_at: dict[Hashable, int] = {}

    def draw(self) -> tuple[int, ...]:
        """The numbers that a seeded operation adds to its seed. Outside loops there are none."""
        self._draws += 1
        outer = () if self._outer is None else self._outer.draw()
        return (*outer, *self._numbers, *((self._turn,) if self._turn else ()))

    def reach(self, loop: Hashable) -> None:
        """Says that a tensor decides whether `loop` goes on. Loops that draw nothing are free."""
        self._turn += self._draws_at.get(loop, self._draws) < self._draws
        self._draws_at[loop] = self._draws
