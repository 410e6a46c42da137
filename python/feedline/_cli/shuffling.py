"""A uniform shuffle of any number of records, in bounded memory.

What does not fit in memory is dealt at random into piles on disk. Each pile is shuffled in the same
way, and the piles follow one another. Every order is then equally likely.
"""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO, NamedTuple

import numpy as np

from feedline import _core
from feedline._values.tensor import Array

MEMORY_BYTES = 128 << 20
_PILES = 64
_PIECE_BYTES = 2 << 20


class Frames(NamedTuple):
    """Framed records, end to end, and where each ends."""

    data: Array
    ends: Array

    def take(self, rows: Array) -> Frames:
        return Frames(*_core.take_frames(self.data, self.ends, rows))


def _next_load(pieces: Iterator[Frames]) -> tuple[Frames, bool]:
    """As much as memory takes, and whether that was all."""
    data, ends = [np.empty(0, np.uint8)], [np.empty(0, np.int64)]
    size = count = 0
    is_all = False
    for piece in pieces:
        data.append(piece.data)
        ends.append(piece.ends + size)
        size, count = size + len(piece.data), count + len(piece.ends)
        if size > MEMORY_BYTES and count > 1:
            break
    else:
        is_all = True
    return Frames(np.concatenate(data), np.concatenate(ends)), is_all


def _in_pieces(load: Frames, rows: Array) -> Iterator[Frames]:
    step = max(1, _PIECE_BYTES * len(load.ends) // max(1, len(load.data)))
    return (load.take(rows[first : first + step]) for first in range(0, len(rows), step))


def _deal(load: Frames, piles: list[IO[bytes]], random: np.random.Generator) -> None:
    # One draw for each record, so the order does not depend on how the input was cut into pieces.
    choices = (random.random(len(load.ends)) * _PILES).astype(np.uint8)
    for number, pile in enumerate(piles):
        for piece in _in_pieces(load, np.flatnonzero(choices == number)):
            pickle.dump(piece, pile, pickle.HIGHEST_PROTOCOL)


def _read_pile(pile: IO[bytes]) -> Iterator[Frames]:
    with pile:  # closing it gives its space back
        end = pile.tell()
        pile.seek(0)
        while pile.tell() < end:
            yield pickle.load(pile)


def shuffled(
    pieces: Iterable[Frames], random: np.random.Generator, folder: str
) -> Iterator[Frames]:
    """It yields nothing until it has all of `pieces`. The piles are nameless files in `folder`."""
    pieces = iter(pieces)
    load, is_all = _next_load(pieces)
    if is_all:
        yield from _in_pieces(load, random.permutation(len(load.ends)))
        return
    with ExitStack() as stack:
        piles: list[IO[bytes]] = [
            stack.enter_context(tempfile.TemporaryFile(dir=folder)) for _ in range(_PILES)
        ]
        while len(load.ends):
            _deal(load, piles, random)
            del load
            load = _next_load(pieces)[0]
        for pile in piles:
            yield from shuffled(_read_pile(pile), random, folder)
