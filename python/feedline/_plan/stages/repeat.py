"""The stage that reads its input again and again."""

from __future__ import annotations

import warnings
from typing import Any

from feedline._base import failures
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._plan.stages.arguments import integer_setting, ordered


def repeat(source: Node, count: Any) -> Node:
    count = INFINITE if count is None else integer_setting(count, "count")
    length = source.cardinality
    if not isinstance(count, int):
        length = UNKNOWN
    elif count == 0 or length == 0:
        length = 0
    elif count < 0:
        length = INFINITE
    elif length > 0:
        length *= count
    on_empty = _EmptyWarning(*failures.user_line())
    return ordered("repeat", source, length, count=count, on_empty=on_empty)


class _EmptyWarning:
    """Called from the pool, so it remembers the line to blame."""

    def __init__(self, filename: str, line: int) -> None:
        self._place = filename, line

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        message = "repeat() ends at once, because its input has no elements. Are the files empty?"
        warnings.warn_explicit(message, UserWarning, *self._place)
        return []
