"""Notices when a dict or a list that a branch or a loop has replaced is still within reach."""

from __future__ import annotations

import itertools
import sys
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

from feedline._base.failures import is_ours
from feedline._program.context import current
from feedline._trace import bytecode, holders
from feedline._trace.conversion import jumps
from feedline._trace.conversion.layouts import Fixed
from feedline._trace.conversion.session import session


def note_copy(value: Any, origins: Iterable[Fixed], *, is_result: bool = False) -> None:
    """`value` stands for one of `origins`. Changes to a new container in it do not carry over.

    That matters if an original changes, or if the copy does while a variable leads to an original.
    No variable outlives its function's result.
    """
    if not (copies := list(_copies(value, list(origins)))):
        return
    held = _containers_in(_variables(has_returned=is_result))
    for duplicate, originals in copies:
        is_held = not held.isdisjoint(map(id, originals))
        session().require_unchanged(*originals, *([duplicate] if is_held else []))


def _copies(value: Any, origins: list[Fixed]) -> Iterator[tuple[Any, list[Any]]]:
    """The new dicts and lists in `value`, each with those that it stands for."""
    origins = [each for each in origins if each.items is not None]
    if not origins or not isinstance(value, dict | list | tuple) or value is origins[0].value:
        return
    if not isinstance(value, tuple):
        yield value, [each.value for each in origins]
    parts = [dict(zip(x.keys or itertools.count(), x.items or (), strict=False)) for x in origins]
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _copies(item, [each[key] for each in parts if key in each])


def _containers_in(values: Iterable[Any]) -> set[int]:
    """The identities of `values`, of their items and attributes, and so on."""
    pending, seen = list(values), set()
    for value in pending:
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, dict | list | tuple):
            items = value.values() if isinstance(value, dict) else value
            pending += itertools.islice(items, holders.MOST_ITEMS)
        elif not callable(value) and not type(value).__module__.startswith(
            ("feedline", "builtins")
        ):
            pending += vars(value).values() if type(value).__dictoffset__ else ()
    return seen


def _variables(*, has_returned: bool) -> Iterator[Any]:
    """The values that the user's running functions may still read."""
    stack = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    traced = itertools.takewhile(lambda frame: frame is not current.caller, stack)
    frames = (frame for frame in traced if not is_ours(frame.f_code.co_filename))
    # A function's blocks have frames of their own.
    functions = itertools.groupby(frames, lambda frame: frame.f_code.co_qualname)
    for depth, (_, group) in enumerate(functions):
        own = list(group)
        if depth or not has_returned:
            unread = _unread_after_call(own) if depth else ()
            yield from (
                x for each in own for name, x in each.f_locals.items() if name not in unread
            )


def _unread_after_call(frames: list[FrameType]) -> set[str]:
    """The variables that a function, which waits for a call, is done with."""
    assigned = bytecode.receiver_of_call(frames[0])
    if assigned == jumps.RESULT:
        names = {name for frame in frames for name in frame.f_locals}
        return names.difference(frames[-1].f_code.co_freevars)
    unread = bytecode.finished_variables(frames[0]) if len(frames) == 1 else set()
    return unread if assigned is None else unread | {assigned}
