"""How far an iteration has come."""

from collections.abc import Sequence
from typing import NamedTuple

from feedline import _core


class Progress(NamedTuple):
    """What an iteration has delivered, as the core counts it."""

    elements: int = 0  # failed ones included
    faults: int = 0  # errors that belonged to no element, such as a cut file
    last_faults: int = 0  # those since the last element
    ended: bool = False
    losses: Sequence[int] = ()  # what each ignore_errors dropped before the last element or the end
    position: _core.Position | None = None  # without one, a restore passes over the elements
