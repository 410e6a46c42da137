"""What the current thread is in the middle of: a trace, or a call for one element."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from feedline._failures import user_line

if TYPE_CHECKING:
    from feedline._seeds import Draws
    from feedline._trace.graph import Graph


class NeedsPython(Exception):
    """Ends a trace: the function has to run in Python for each element."""

    def __init__(self, reason: str, line: tuple[str, int] | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line or user_line()


class _Context(threading.local):
    graph: Graph | None = None  # where operations are recorded; None when they run at once
    demands: list[NeedsPython] | None = None  # noted here too, since the function may catch them
    draws: Draws | None = None  # set inside a pipeline's function, traced or not
    key: int | None = None  # of the element that a function runs for in Python


current = _Context()


@contextmanager
def entered(**state: Any) -> Iterator[None]:
    """Sets fields of `current` for the length of a `with` block."""
    before = {name: getattr(current, name) for name in state}
    vars(current).update(state)
    try:
        yield
    finally:
        vars(current).update(before)


def is_tracing() -> bool:
    return current.graph is not None


def in_function() -> bool:
    """Whether a pipeline's function is running, traced or in Python."""
    return current.draws is not None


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
