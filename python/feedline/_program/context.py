"""What the current thread is in the middle of: a trace, or a call for one element."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any, NoReturn, TypeVar

from feedline._base.failures import user_line
from feedline._program.draws import Draws, LoopTurns

_Item = TypeVar("_Item")


class NeedsPython(Exception):
    """Ends a trace: the function has to run in Python for each element.

    `error` is an exception that ended the trace, and that may just be a mistake in the function.
    """

    def __init__(
        self, reason: str, line: tuple[str, int] | None = None, error: Exception | None = None
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line or user_line()
        self.error = error


class _Context(threading.local):
    def __init__(self) -> None:
        self.graph: Any = None  # the `Graph` that records operations; None when they run at once
        self.demands: list[NeedsPython] | None = None  # noted here, as the function may catch them
        self.caller: FrameType | None = None  # the frame that traces the user's function
        self.draws: Draws | None = None  # set inside a pipeline's function, traced or not
        self.key: int | None = None  # of the element that a function runs for in Python
        self.call = 0  # the number of that call, if seeded operations draw from it
        self.turns: LoopTurns | None = None  # set wherever equal seeds draw alike


current = _Context()


class entered:
    """Sets fields of `current` for the length of a `with` block."""

    __slots__ = ("_before", "_state")

    def __init__(self, **state: Any) -> None:
        self._state = state

    def __enter__(self) -> None:
        fields = current.__dict__
        self._before = fields.copy()
        fields.update(self._state)

    def __exit__(self, *exception: object) -> None:
        current.__dict__.update(self._before)


def running(
    draws: Draws | None, key: int | None, call: int = 0, turns: LoopTurns | None = None
) -> entered:
    """For code that runs in Python for the element with that key, and counts `draws` afresh."""
    if draws is not None:
        draws, turns = draws.copy(), turns or LoopTurns()
    return entered(
        graph=None, demands=None, caller=None, draws=draws, key=key, call=call, turns=turns
    )


def turn_by_turn(items: Iterable[_Item]) -> Iterator[_Item]:
    """The items of a loop over a tensor."""
    loop = object()
    for item in items:
        if current.turns is not None:
            current.turns.reach(loop)
        yield item


def is_tracing() -> bool:
    return current.graph is not None


def in_function() -> bool:
    """Whether a pipeline's function is running, traced or in Python."""
    return current.draws is not None


def is_eager() -> bool:
    """Whether this is ordinary code, outside any trace and any pipeline's function."""
    return current.graph is None and current.draws is None


def needs_python(reason: str) -> NoReturn:
    """Gives up the current trace. `reason` completes "It cannot be traced, because ..."."""
    if current.demands is None:
        raise TypeError(
            "This tensor belongs to a traced function, and has no value outside it. "
            "Return it from that function instead of keeping it."
        )
    demand = NeedsPython(reason)
    current.demands.append(demand)
    raise demand
