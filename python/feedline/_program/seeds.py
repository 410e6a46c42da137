"""Seeds: TensorFlow's for shuffles and ordinary calls, and our own for operations in functions."""

from __future__ import annotations

import copy
import functools
import itertools
import operator
import os
import random
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from feedline._program.context import current, entered, is_eager
from feedline._program.draws import (
    Drawn,
    Draws,
    LoopTurns,
    Root,
    Seed,
    VaryingSeed,
    derive,
    derive_varying,
)

_LARGEST = 2**31 - 1
_DEFAULT_GLOBAL_SEED = 87654321


class _Global:
    seed: int | None = None
    op_seeds: random.Random | None = None
    # TensorFlow takes both kinds from one stream. Here a draw must not change a later shuffle.
    eager_seeds: random.Random | None = None


class _Stream:
    """How far the ordinary calls of one operation with one seed have got."""

    def __init__(self) -> None:
        self.block = 0
        self.lock = threading.Lock()


@functools.lru_cache(maxsize=1 << 16)
def _eager_stream(operation: Hashable) -> _Stream:
    return _Stream()


@functools.lru_cache(maxsize=1 << 16)
def _eager_calls(caller: Hashable) -> Iterator[int]:
    """Counts the calls, outside pipelines, with one seed or of one function."""
    return itertools.count()


def set_seed(seed: Any) -> None:
    """Makes repeatable every shuffle and random operation that is built from now on.

    Args:
        seed: An integer. None makes operations without a seed of their own random again.

    Raises:
        TypeError: If `seed` is neither.
    """
    _Global.seed = None if seed is None else operator.index(seed)
    _Global.op_seeds = None if seed is None else random.Random(_Global.seed)
    _Global.eager_seeds = copy.copy(_Global.op_seeds)
    _eager_calls.cache_clear()
    _eager_stream.cache_clear()


def current_seed() -> int | None:
    return _Global.seed


def fixed_seed(seed: Seed) -> int:
    """One number for all elements, which still depends on the seed that the program began with."""
    if not isinstance(seed, VaryingSeed):
        return seed
    return functools.reduce(derive, [number for number, _ in seed.steps], seed.root)


def fresh_seed() -> int:
    """Inside a function it comes from that one's seed, as the function may run many times."""
    if current.draws is not None:
        return fixed_seed(current.draws.next_seed())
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


def function_draws(depth: int) -> Draws:
    """The numbering for a function that is given to a dataset of `depth` stages."""
    if current.draws is not None:
        return current.draws.nested()
    seed = _Global.seed
    return Draws(fresh_seed() if seed is None else Drawn.of(derive(seed, depth)), seed)


def operation_seed(seed: Any) -> Seed:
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
        return _for_turns(chosen, current.turns.draw())
    return chosen if current.graph is not None else derive(chosen, next(_eager_calls(chosen)))


def eager_state(
    seed: Any, kind: Hashable, blocks: Callable[[], int]
) -> tuple[int, int, int] | None:
    """The block, stream and key at which TensorFlow starts an ordinary call that takes `blocks`.

    None in a function, and where the call is not repeatable.
    """
    if not is_eager() or current.turns is not None:
        return None
    if seed is None:
        if _Global.eager_seeds is None:
            return None
        key, number = _reduced(_Global.eager_seeds.randint(0, _LARGEST))
        return 0, number, key
    key, number = _reduced(operator.index(seed))
    stream, taken = _eager_stream((kind, key, number)), blocks()
    with stream.lock:
        stream.block += taken
        return stream.block - taken, number, key


def _for_turns(seed: Seed, turns: tuple[Any, ...]) -> Seed:
    for turn in turns:  # That of a traced loop is a tensor.
        seed = derive_varying(seed, *((turn, None) if isinstance(turn, int) else (0, turn)))
    return seed


def function_call(function: Hashable) -> entered:
    """For one call of the `function` that this names. Within it, equal seeds draw alike."""
    if current.turns is not None or current.graph is not None:
        return entered()
    return entered(turns=LoopTurns(None, next(_eager_calls(function))))
