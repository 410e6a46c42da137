"""How the seed of each random operation is derived from that of its function."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import Any, NamedTuple

_WORD = 2**64 - 1


class Root:
    """One number that was drawn. It is known by its identity, since two may be equal by chance."""

    def __init__(self, value: int, *, differs_by_process: bool = False) -> None:
        self.value = value
        self.differs_by_process = differs_by_process


class Drawn(int):
    """A seed that the user did not choose: `root`, derived by each of `steps` in turn.

    A saved state holds the roots, from which another process can make the same seeds.
    """

    root: Root
    steps: tuple[int, ...]

    @classmethod
    def of(cls, value: int, root: Root | None = None, steps: tuple[int, ...] = ()) -> Drawn:
        seed = cls(value)
        seed.root, seed.steps = root or Root(int(value)), steps
        return seed

    def from_root(self, root: Root) -> int:
        seed: int = Drawn.of(root.value, root)
        for step in self.steps:
            seed = derive(seed, step)
        return seed


class VaryingSeed(NamedTuple):
    """A seed that differs between elements, as their branches and loops have led to other counts.

    The core derives it from `root`, by each of `steps` in turn. A step is a number, and a traced
    tensor to add to it or else None.
    """

    root: int
    steps: tuple[tuple[int, Any], ...]


Seed = int | VaryingSeed


def derive_varying(parent: Seed, number: int, offset: Any) -> Seed:
    """`derive(parent, number + offset)`, where `offset` is a traced tensor or None."""
    if isinstance(parent, VaryingSeed):
        return VaryingSeed(parent.root, (*parent.steps, (number, offset)))
    return derive(parent, number) if offset is None else VaryingSeed(parent, ((number, offset),))


def derive(parent: int, number: int) -> int:
    """A well-spread 63-bit number, which depends on both arguments."""
    seed = derive_key(parent, number) >> 1
    if isinstance(parent, Drawn):
        return Drawn.of(seed, parent.root, (*parent.steps, number))
    return seed


def derive_key(parent: int, number: int) -> int:
    """The core's `derive_key`."""
    key = (parent + (number + 1) * 0x9E3779B97F4A7C15) & _WORD
    key = ((key ^ key >> 30) * 0xBF58476D1CE4E5B9) & _WORD
    key = ((key ^ key >> 27) * 0x94D049BB133111EB) & _WORD
    return key ^ key >> 31


class Draws:
    """Numbers a function's random operations as they are written.

    A branch or a loop body takes one number and counts on beneath it, so an operation gets the
    same seed whether all branches are traced or only one is run in Python. Python's own `if` and
    loops cannot be told to do that. Where they are traced, `offset` is a tensor that corrects the
    count for each element.
    """

    def __init__(self, salt: Seed, global_seed: int | None) -> None:
        self.salt = salt
        self.global_seed = global_seed
        self.ordinal = 0
        self.offset: Any = None
        self.stages = itertools.count()

    def next_seed(self) -> Seed:
        self.ordinal += 1
        return derive_varying(self.salt, self.ordinal, self.offset)

    def nested(self) -> Draws:
        return Draws(self.next_seed(), self.global_seed)

    def copy(self) -> Draws:
        duplicate = Draws(self.salt, self.global_seed)
        duplicate.ordinal, duplicate.offset = self.ordinal, self.offset
        return duplicate

    def __reduce__(self) -> tuple[Any, ...]:
        return Draws, (self.salt, self.global_seed), {"ordinal": self.ordinal}


class LoopTurns:
    """Lets a seeded operation draw anew in each turn of a Python loop over tensors.

    Within one call of a function, operations with equal seeds draw alike. In TensorFlow that holds
    for a loop over a list, which is unrolled, but not for one that a tensor or a dataset drives.
    An instance belongs to one call of a function, or to one run of a body within it.
    """

    def __init__(self, outer: LoopTurns | None = None, *numbers: Any) -> None:
        self._outer = outer
        self._numbers = numbers
        self._turn = 0
        self._draws = 0
        self._draws_at: dict[Hashable, int] = {}

    def draw(self) -> tuple[Any, ...]:
        """The numbers that a seeded operation adds to its seed. Outside loops there are none."""
        self._draws += 1
        outer = () if self._outer is None else self._outer.draw()
        return (*outer, *self._numbers, *((self._turn,) if self._turn else ()))

    def reach(self, loop: Hashable) -> None:
        """Says that a tensor decides whether `loop` goes on. Loops that draw nothing are free."""
        self._turn += self._draws_at.get(loop, self._draws) < self._draws
        self._draws_at[loop] = self._draws
