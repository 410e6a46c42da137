"""Seeds: TensorFlow's for shuffles, and our own for random operations."""

from __future__ import annotations

import functools
import itertools
import operator
import os
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

from feedline._program.context import current, entered
from feedline._program.loop_turns import LoopTurns

if TYPE_CHECKING:
    import random

_LARGEST = 2**31 - 1
_DEFAULT_GLOBAL_SEED = 87654321
_WORD = 2**64 - 1


class _Global:
    seed: int | None = None
    op_seeds: random.Random | None = None


@functools.lru_cache(maxsize=1 << 16)
def _eager_calls(caller: Hashable) -> Iterator[int]:
    """Counts the calls, outside pipelines, with one seed or of one function."""
    return itertools.count()


def set_seed(seed: Any) -> None:
    """Makes repeatable every shuffle and random operation that is built from now on.

    `None` makes those without a seed of their own random again.
    """
    import random

    _Global.seed = None if seed is None else operator.index(seed)
    _Global.op_seeds = None if seed is None else random.Random(_Global.seed)
    _eager_calls.cache_clear()


def current_seed() -> int | None:
    return _Global.seed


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


def fresh_seed() -> int:
    """Inside a function it comes from that one's seed, as the function may run many times."""
    if current.draws is not None:
        return current.draws.next_seed()
    seed = int.from_bytes(os.urandom(8), "little") >> 1
    return Drawn.of(seed, Root(seed, differs_by_process=True))


def seed_pair(seed: Any) -> tuple[Any, Any] | None:
    """The two seeds that TensorFlow gives a stage, or None if it would be random.

    A symbolic `seed` is passed through, and the stage reduces it.
    """
    if seed is None:
        if _Global.op_seeds is None:
            return None
        draws = current.draws
        if draws is None:
            first, second = _reduced(_Global.op_seeds.randint(0, _LARGEST))
            return first, Drawn.of(second)
        seed = next(draws.stages)
    return _reduced(seed)


def without_global_seed(seeds: Any) -> tuple[Any, Any]:
    """The pair that a stage with these `seeds` would have got before any `set_seed`."""
    return _DEFAULT_GLOBAL_SEED, seeds[1]


def _reduced(seed: Any) -> tuple[Any, Any]:
    first = _DEFAULT_GLOBAL_SEED if _Global.seed is None else _Global.seed % _LARGEST
    if not isinstance(seed, int):
        return first, seed % _LARGEST
    return (0, _LARGEST) if first == 0 and seed % _LARGEST == 0 else (first, seed % _LARGEST)


class Draws:
    """Numbers a function's random operations as they are written.

    A branch or a loop body takes one number and counts on beneath it, so an operation gets the
    same seed whether all branches are traced or only one is run in Python.
    """

    def __init__(self, salt: int, global_seed: int | None) -> None:
        self.salt = salt
        self.global_seed = global_seed
        self.ordinal = 0
        self.stages = itertools.count()

    @classmethod
    def for_function(cls, depth: int) -> Draws:
        """For a function given to a data set that is `depth` stages long."""
        if current.draws is not None:
            return current.draws.nested()
        seed = _Global.seed
        return cls(fresh_seed() if seed is None else Drawn.of(derive(seed, depth)), seed)

    def next_seed(self) -> int:
        self.ordinal += 1
        return derive(self.salt, self.ordinal)

    def nested(self) -> Draws:
        return Draws(self.next_seed(), self.global_seed)

    def copy(self) -> Draws:
        twin = Draws(self.salt, self.global_seed)
        twin.ordinal = self.ordinal
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return Draws, (self.salt, self.global_seed), {"ordinal": self.ordinal}


def operation_seed(seed: Any) -> int:
    """The seed for a keyed operation, which draws from this and its element's key.

    As in TensorFlow, operations in one function that are given the same seed draw alike, and
    eager calls with one seed differ from each other until `set_seed` starts them over.
    """
    draws = current.draws
    global_seed = _Global.seed if draws is None else draws.global_seed
    if seed is None:
        if draws is not None:
            return draws.next_seed()
        chosen = fresh_seed() if global_seed is None else global_seed
        return derive(chosen, next(_eager_calls(None)))
    base = _DEFAULT_GLOBAL_SEED if global_seed is None else global_seed
    chosen = derive(derive(base, -2), operator.index(seed))
    if current.turns is not None:
        return functools.reduce(derive, current.turns.draw(), chosen)
    return chosen if current.graph is not None else derive(chosen, next(_eager_calls(chosen)))


def function_call(function: Hashable) -> entered:
    """For one call of the `function` that this names. Within it, equal seeds draw alike."""
    if current.turns is not None or current.graph is not None:
        return entered()
    return entered(turns=LoopTurns(None, next(_eager_calls(function))))
