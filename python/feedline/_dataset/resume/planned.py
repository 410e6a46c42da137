"""What saved states need to know of a `Compiled`, which imports them and so cannot be named."""

from typing import Protocol

from feedline._plan.counters import EpochCounter
from feedline._plan.stage import Stage


class Planned(Protocol):
    node: Stage
    optimise: bool
    counters: list[EpochCounter]
    layout: str
