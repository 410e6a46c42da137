"""Lets traced branches and loops number their random operations as Python would run them.

The count is `Draws.ordinal` plus `Draws.offset`. The first follows the code as it is traced, and
the second is a tensor that makes up for what each element skips or repeats.
"""

from __future__ import annotations

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._program.context import current
from feedline._program.draws import Draws
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

OFFSET = (dtypes.int64, TensorShape(()))


def forked_draws() -> Draws:
    """For a block that counts on from here."""
    assert current.draws is not None
    draws = current.draws.copy()
    draws.stages = current.draws.stages
    return draws


def offset_from(draws: Draws, ordinal: int) -> Tensor:
    """What must be added to `ordinal` to give the count of `draws`."""
    difference = convert(draws.ordinal - ordinal, dtypes.int64)
    if draws.offset is None:
        return difference
    offset: Tensor = draws.offset + difference if draws.ordinal != ordinal else draws.offset
    return offset


def go_on_from(ordinal: int, offset: Tensor) -> None:
    """After a branch or a loop. If it has no random operation, nothing changes."""
    assert current.draws is not None
    if ordinal != current.draws.ordinal:
        current.draws.ordinal, current.draws.offset = ordinal, offset
