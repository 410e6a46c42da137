"""The session that `eval` and `run` use when they are given none."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Stack(threading.local):
    def __init__(self) -> None:
        self.sessions: list[Any] = []  # innermost first


_stack = _Stack()


@contextmanager
def default_session(session: Any) -> Iterator[Any]:
    sessions = _stack.sessions
    sessions.insert(0, session)
    try:
        yield session
    finally:
        sessions.remove(session)  # An InteractiveSession may end before those within it.


def get_default_session() -> Any:
    """The session that `eval` and `Operation.run` use on this thread, or None."""
    return next(iter(_stack.sessions), None)


def session_or_default(session: Any, argument: str = "session") -> Any:
    if session is None and not _stack.sessions:
        raise ValueError(
            f"There is no default session. Pass one as `{argument}`, or use `with Session():`."
        )
    return get_default_session() if session is None else session
