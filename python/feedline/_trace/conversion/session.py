"""What one run of a converted function has to remember until it ends."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from feedline._base import failures
from feedline._program import context
from feedline._program.context import current
from feedline._trace.conversion.syntax import RUNTIME
from feedline._trace.holders import MISSING, Holder, holder_for
from feedline._trace.mistakes import is_typo
from feedline._values.tensor import Symbolic

Slot = tuple[Holder, Any]  # an object, and the key of one of its entries


class Session:
    """`callee` gives the converted form of a function."""

    def __init__(self, callee: Callable[[Any], Any]) -> None:
        self.callee = callee
        self.has_stand_ins = False  # whether a tensor stands for a number or a text of Python's
        self.lost: dict[str, str] = {}  # variables that were left without a value, and why
        self.escaped: Exception | None = None  # from a traced branch or loop
        self._constant: list[tuple[Any, list[Any]]] = []  # containers, with their items
        self._originals: dict[tuple[int, Any], tuple[Slot, Any]] = {}
        self._tables: dict[int, Holder] = {}

    def write(self, slot: Slot, value: Any) -> None:
        """Changes an entry until the session ends, as the object may outlive the trace."""
        holder, key = slot
        self._originals.setdefault((id(holder.value), key), (slot, holder.then.get(key, MISSING)))
        holder.write(holder.value, key, value)

    def undo(self) -> None:
        for (holder, key), value in self._originals.values():
            holder.write(holder.value, key, value)
        for table in self._changed_tables():
            table.restore()

    def watch(self, table: Any) -> None:
        """Checks at the end that a container has not changed, if it is too long for each branch."""
        if id(table) not in self._tables and (holder := holder_for(table, ())) is not None:
            holder.then = holder.read(table)
            self._tables[id(table)] = holder

    def _changed_tables(self) -> list[Holder]:
        return [x for x in self._tables.values() if x.differences(x.then, x.read(x.value))]

    def check(self, error: BaseException | None) -> None:
        """Gives up if the function might not raise `error` in Python."""
        if isinstance(error, NameError):
            for name, reason in self.lost.items():
                if repr(name) in str(error):
                    context.needs_python(reason, _line_of(error))
        elif self.has_stand_ins and isinstance(error, TypeError | ValueError | AttributeError):
            # What a tensor lacks, the value that it stands for may have.
            if is_typo(error) and not isinstance(getattr(error, "obj", None), Symbolic):
                return
            demand = context.NeedsPython(f"it raised {error!r}", _line_of(error), error)
            assert current.demands is not None
            current.demands.append(demand)
            raise demand

    def note_text(self, frame: FrameType) -> None:
        """`frame` makes text of a scalar. Only converted code is taken to compute with that."""
        if self.has_stand_ins and RUNTIME in frame.f_code.co_freevars:
            context.needs_python("it asks for the value of a tensor")

    def require_unchanged(self, *containers: Any) -> None:
        """From now until `require_faithful`."""
        self._constant += [(each, _items_of(each)) for each in containers]

    def require_faithful(self) -> None:
        """Gives up if the trace may not mean what the function does in Python."""
        for container, items in self._constant:
            if list(map(id, _items_of(container))) != list(map(id, items)):
                kind = type(container).__name__
                context.needs_python(f"a tensor decides which {kind} it changes")
        for table in self._changed_tables():
            context.needs_python(f"it changes a {type(table.value).__name__} of very many items")
        if self.escaped is not None:
            reason = f"it catches {self.escaped!r}, which only some elements raise"
            context.needs_python(reason, _line_of(self.escaped))


def _items_of(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)


def _line_of(error: BaseException) -> tuple[str, int] | None:
    steps = traceback.walk_tb(error.__traceback__)
    lines = [(frame.f_code.co_filename, line) for frame, line in steps]
    return next((each for each in reversed(lines) if not failures.is_ours(each[0])), None)


def session() -> Session:
    assert isinstance(current.conversion, Session)
    return current.conversion


def is_traced(value: Any) -> bool:
    """Whether it is a tensor without a value, and conversion is on."""
    return isinstance(value, Symbolic) and current.conversion is not None
