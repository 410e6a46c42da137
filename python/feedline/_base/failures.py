"""Errors in the user's program, exceptions for failures in the core, and warnings."""

from __future__ import annotations

import os
import sys
import warnings
from types import FrameType

from feedline._base import errors, urls
from feedline._base.errors import DTypeError as DTypeError, ShapeError as ShapeError
from feedline._base.paths import with_shards_advice
from feedline._base.printable import printable, printable_lines

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep

# A shape or a dtype that cannot be right. While tracing, these are raised at once.
PROGRAM_ERRORS = (ShapeError, DTypeError)


def known_place(record: int, offset: int) -> tuple[int | None, int | None]:
    """The core's numbers, with None for one that it does not know."""
    return (record if record >= 0 else None), (offset if offset >= 0 else None)


def place_text(record: int | None, offset: int | None) -> str:
    """What follows a path in a message."""
    if offset is None:
        return ""
    return f", {'the record' if record is None else f'record {record}'} at offset {offset}"


def from_core(
    code: int, message: bytes, path: bytes, record: int, offset: int, raised: BaseException | None
) -> BaseException:
    """The exception for an error in the core. `raised` is one that a Python function raised."""
    if isinstance(raised, StopIteration):  # it would end the consumer's loop without a word
        error = RuntimeError("A function in the pipeline raised StopIteration.")
        error.__cause__ = raised
        return error
    if raised is None:
        raised = errors.exception_type_from_error_code(code)(_readable(message))
    if not path:
        return raised
    path = os.fsencode(urls.shown(os.fsdecode(path)))
    numbers = known_place(record, offset)
    place = printable(_readable(path)) + place_text(*numbers)
    if not isinstance(raised, errors.OpError):
        note = f"Raised for {place}."
        if note not in getattr(raised, "__notes__", ()):
            raised.add_note(note)
    elif raised.path is None:
        raised.path = os.fsdecode(path)
        if offset >= 0:
            raised.record, raised.offset = numbers
        raised.message = f"{place}: {raised.message}"
        if isinstance(raised, errors.NotFoundError) and record < 0:
            raised.message = printable_lines(with_shards_advice(raised.message, raised.path))
        raised.args = (raised.message,)
    return raised


def named(name: str, error: Exception) -> Exception:
    """`error`, with its message made to begin with `name`, unless that is empty."""
    if name:
        error.args = (f"{printable(name)}: {error}",)
        if isinstance(error, errors.OpError):
            error.message = str(error)
    return error


def _readable(text: bytes) -> str:
    return text.decode("utf-8", "backslashreplace")


def user_line() -> tuple[str, int]:
    """The file and line, outside this package, that led to the current call."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back is not None and is_ours(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def is_ours(filename: str) -> bool:
    return filename.startswith(_PACKAGE_FOLDER)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the user's line, however deep in this package the call is."""
    frame: FrameType | None = sys._getframe(1)
    level = 2
    while frame is not None and is_ours(frame.f_code.co_filename):
        frame, level = frame.f_back, level + 1
    warnings.warn(printable_lines(urls.without_handles(message)), category, stacklevel=level)
