"""The lines of the user's code that made an operation."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from types import FrameType
from typing import NamedTuple

from feedline._base.failures import is_ours
from feedline._base.printable import printable


class Line(NamedTuple):
    function: str
    filename: str
    number: int
    start: int  # The function's first line, which tells two lambdas apart.

    def __str__(self) -> str:
        return printable(f"{self.function} ({self.filename}, line {self.number})")


# The calls that led to an operation, innermost first. Empty for one that this package made alone.
Source = tuple[Line, ...]


@dataclass(frozen=True)
class Site:
    """An operation in the user's code, as `stats` tells them apart."""

    title: str
    source: Source


def current_source(boundary: FrameType | None) -> Source:
    """The user's calls that are under way within `boundary`, or without one, the innermost."""
    lines: list[Line] = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame is not boundary:
        code = frame.f_code
        # The body of a converted `if` or loop runs in a frame of its own, with its function's name.
        is_repeated = bool(lines) and lines[-1][:2] == (code.co_name, code.co_filename)
        if is_repeated:
            lines[-1] = lines[-1]._replace(start=code.co_firstlineno)
        elif not is_ours(code.co_filename):
            lines.append(Line(code.co_name, code.co_filename, frame.f_lineno, code.co_firstlineno))
            if boundary is None:
                break
        frame = frame.f_back
    return tuple(lines)


def describe(source: Source) -> str:
    return ", called by ".join(map(str, source))


def without_source(message: str) -> str:
    """An error's message without its last sentence, if the core has named the source there."""
    return message.partition(" The operation is in ")[0]
