"""What the current thread is in the middle of: a trace, or a call for one element."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any, NoReturn, TypeVar

from feedline._base.failures import user_line
from feedline._program.draws import Draws, LoopTurns

_Item = TypeVar("_Item")

# The most turns of a loop over a tensor that are traced one by one, if there is a choice. The
# second is for all its runs together, since loops within loops multiply.
_MOST_UNROLLED = 64
_MOST_UNROLLED_IN_ALL = 256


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


class NeedsConversion(NeedsPython):
    """The same, unless the function can be traced once its control flow has been converted."""


class NeedsForks(NeedsConversion):
    """The same. Tracing the function as it is written, along each of its paths, may serve too."""


class _Context(threading.local):
    def __init__(self) -> None:
        self.graph: Any = None  # the `Graph` that records operations; None when they run at once
        self.demands: list[NeedsPython] | None = None  # noted here, as the function may catch them
        self.caller: FrameType | None = None  # the frame that traces the user's function
        self.draws: Draws | None = None  # set inside a pipeline's function, traced or not
        self.key: int | None = None  # of the element that a function runs for in Python
        self.call = 0  # the number of that call, if seeded operations draw from it
        self.turns: LoopTurns | None = None  # set wherever equal seeds draw alike
        self.conversion: Any = None  # the `Session`, while control flow is converted
        self.forks = True  # whether a truth test may make the tracer run the function again
        self.unrolled: Counter[tuple[str, int]] = Counter()  # this trace's turns, by their line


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


def converted(function: _Item) -> _Item:
    """What to call in the place of a user's function."""
    return function if current.conversion is None else current.conversion.callee(function)


def is_worth_unrolling(count: int) -> bool:
    """For a loop over a tensor, which starts at the user's present line."""
    return count <= _MOST_UNROLLED and current.unrolled[user_line()] < _MOST_UNROLLED_IN_ALL


def turn_by_turn(items: Iterable[_Item], count: int) -> Iterator[_Item]:
    """The `count` items of a loop over a tensor."""
    if is_tracing():
        if not (current.forks or current.conversion or is_worth_unrolling(count)):
            needs_python("it loops over a long tensor", kind=NeedsForks)
        current.unrolled[user_line()] += count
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


def needs_python(
    reason: str, line: tuple[str, int] | None = None, kind: type[NeedsPython] = NeedsPython
) -> NoReturn:
    """Gives up the current trace. `reason` completes "It cannot be traced, because ..."."""
    if current.demands is None:
        raise TypeError(
            "This tensor belongs to a traced function, and has no value outside it. "
            "Return it from that function instead of keeping it."
        )
    demand = kind(reason, line)
    current.demands.append(demand)
    raise demand
