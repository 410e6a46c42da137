"""The variables, items and attributes that a traced branch or loop may change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

from feedline._base import errors
from feedline._program import context
from feedline._trace import bytecode, holders
from feedline._trace.conversion import jumps, layouts
from feedline._trace.conversion.aliases import note_copy
from feedline._trace.conversion.changeable import Changeable
from feedline._trace.conversion.layouts import Fixed, Layout, Mismatch
from feedline._trace.conversion.session import Slot, session
from feedline._trace.holders import MISSING
from feedline._values.graph import Graph

LOST = Fixed(MISSING)
# What walks a program later on must stay within Python's limit on recursion.
_MOST_LEVELS = 50


class State(Changeable):
    """All that the blocks can reach, as it is before any of them runs."""

    def __init__(self, first: Callable[..., Any], *others: Callable[..., Any]) -> None:
        if _depth(context.current.graph) > _MOST_LEVELS:
            context.needs_python(f"its branches are nested more than {_MOST_LEVELS} deep")
        super().__init__(partial(first, *others), {})
        # These take long to read, so they are looked at only once after each block.
        self._large = [
            self.holders.pop(identity)
            for identity, holder in list(self.holders.items())
            if isinstance(holder, holders.Data) and holder.is_large()
        ]
        blocks: list[Any] = [getattr(each, "func", each) for each in (first, *others)]
        variables = (x for block in blocks for x in bytecode.closure_of(block).values())
        if self.takes_from_a_source() or any(isinstance(each, Iterator) for each in variables):
            context.needs_python("a tensor decides how much it takes from an iterator")

    def changes(self) -> dict[Slot, Any]:
        """The entries that differ from what they were, with their present values."""
        for holder in self._large:
            if holder.differences(holder.then, holder.read(holder.value)):
                with suppress(errors.FailedPreconditionError):  # There is only its checksum.
                    holder.restore()
                _refuse_change((holder, "items"))
        return self._quick_changes()

    def _quick_changes(self) -> dict[Slot, Any]:
        changes = {}
        for holder in self.holders.values():
            now = holder.read(holder.value)
            for key in holder.differences(holder.then, now):
                changes[holder, key] = now.get(key, MISSING)
        return changes

    @contextmanager
    def trial(self, changes: Iterable[tuple[Slot, Any]] = ()) -> Iterator[None]:
        """Makes `changes` for the length of a block, and then undoes them and the block's own."""
        try:
            for (holder, key), value in changes:
                holder.write(holder.value, key, value)
            yield
        except Exception as error:
            session().escaped = error
            raise
        finally:
            for holder in {holder for holder, _ in self._quick_changes()}:
                holder.restore()


def _depth(graph: Graph | None) -> int:
    return 0 if graph is None else 1 + _depth(graph.parent)


def value_at(slot: Slot) -> Fixed:
    holder, key = slot
    if isinstance(holder, holders.Data) or isinstance(holder.value, set | bytearray):
        _refuse_change(slot)
    return layouts.fixed(holder.read(holder.value).get(key, MISSING))


def _refuse_change(slot: Slot) -> NoReturn:
    context.needs_python(f"a tensor decides whether it changes {_name_of(slot)}")


def common(slot: Slot, layout: Layout, value: Fixed) -> Layout:
    """`layouts.common`. A variable for which there is none loses its value: few are read again."""
    try:
        return layouts.common(layout, value)
    except Mismatch as mismatch:
        reason = f"a tensor decides what {_name_of(slot)} is, and {mismatch}"
        if not isinstance(slot[0], holders.Cell):
            context.needs_python(reason)
        if layout is not LOST:
            session().lost[slot[1]] = reason
        return LOST


def assign(slot: Slot, layout: Layout, tensors: Iterator[Any], origins: Iterable[Fixed]) -> None:
    value = layouts.built(layout, tensors)
    session().write(slot, value)
    note_copy(value, origins, is_result=slot[1] == jumps.RESULT)


def _name_of(slot: Slot) -> str:
    holder, key = slot
    if isinstance(holder, holders.Cell | holders.Named):
        return "the result" if key == jumps.RESULT else repr(key)
    kind = type(holder.value).__name__
    return f"the item {key!r} of a {kind}" if isinstance(holder, holders.Dict) else f"a {kind}"
