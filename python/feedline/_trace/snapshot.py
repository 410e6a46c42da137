"""Lets a function that runs later see its surroundings as a trace of it would have seen them.

The function runs on the user's own objects for as long as nothing else changes what it reads from
them. After that it gets copies of the changed ones, and of those that lead to them. What it changes
itself stays shared, as it does that to be seen from outside.
"""

from __future__ import annotations

import itertools
import operator
import os
import threading
import time
from collections.abc import Callable, Iterator
from types import CellType, FunctionType
from typing import Any

from feedline._base import errors
from feedline._trace import holders
from feedline._trace.callables import name_of
from feedline._trace.holders import ATOMS, MISSING, Entries, Holder
from feedline._trace.reachable import Overrides, Reachable

_MOST_QUICK_HOLDERS = 32
# After a check of a large or distant object, the next one waits this many times as long as it took.
_REST = 50
_latest_iteration = object()
_lock = threading.RLock()
# A child must not inherit it from another thread, which would never release it there.
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


def note_new_iteration() -> None:
    """Makes every snapshot check its large objects too, before its function is next called."""
    global _latest_iteration
    _latest_iteration = object()


class Snapshot:
    """`overrides` has the entries that were recorded in another process."""

    def __init__(self, function: Any, overrides: Overrides | None = None) -> None:
        self._function = self._current = function
        self._reach = Reachable(function, overrides or {})
        self._copies: list[tuple[Holder, Any, Entries]] = []
        self._outdated = False
        self._begun = self._ended = self._calls_at_quick_check = 0
        self._quick: list[Holder] = []
        self._slow: list[tuple[Holder, bool]] = []  # each with whether it is checked less often
        for number, holder in enumerate(self._reach.holders.values()):
            if number < _MOST_QUICK_HOLDERS and not holder.is_large() and holder.getters():
                self._quick.append(holder)
            elif holder.is_large() or holder.getters() != []:
                self._slow.append((holder, number >= _MOST_QUICK_HOLDERS))
        self._prepare_quick_check()
        self._iteration: object = None
        self._environment = self._reach.environment()

    def call(self, run: Callable[[Any], Any]) -> Any:
        """`run(function)`, which is repeated if another thread has changed what it read."""
        while True:
            with _lock:
                thorough = self._iteration is not _latest_iteration
                self._iteration = _latest_iteration
                if self._environment:
                    self._require_same_environment()
                self._check(thorough, is_between_iterations=thorough)
                if self._outdated:
                    self._copy_changed()
                function, copies = self._current, self._copies
                self._begun += 1
            try:
                result = run(function)
            finally:
                with _lock:
                    self._write_back(copies)
                    self._ended += 1
                    if self._environment:  # The function may have set some itself.
                        self._environment = {key: os.environ.get(key) for key in self._environment}
                    found_change = self._check(thorough)
            if not found_change:
                return result

    def _require_same_environment(self) -> None:
        for name, value in self._environment.items():
            if os.environ.get(name) != value:
                raise errors.FailedPreconditionError(
                    f"{name_of(self._function)} runs in Python, and reads the environment variable "
                    f"{name}, which was changed after the function was given to the dataset. Read "
                    "it outside the function, or call that through numpy_function."
                )

    def _check(self, thorough: bool, *, is_between_iterations: bool = False) -> bool:
        """Finds the changes. Returns whether other code has made one that was not yet known."""
        found_change = False
        if thorough or not all(map(operator.is_, self._read_quickly(), self._quick_values)):
            for holder in self._quick:
                found_change |= self._compare(holder, self._calls_at_quick_check)
            self._prepare_quick_check()
        self._calls_at_quick_check = self._ended
        for holder, is_distant in self._slow:
            started = time.monotonic()
            if (thorough or started >= holder.due) and not holder.is_all_own():
                # A change by the function would have shown during its last iteration.
                is_settled = is_between_iterations and not holder.own
                found_change |= self._compare(holder, self._ended if is_settled else holder.calls)
                holder.calls = self._ended
                if is_distant or holder.is_large():
                    holder.due = started + _REST * (time.monotonic() - started)
        return found_change

    def _read_quickly(self) -> Iterator[Any]:
        return map(operator.call, self._getters, self._keys, itertools.repeat(MISSING))

    def _prepare_quick_check(self) -> None:
        """Lets one loop tell that nothing has changed in most objects, which is the usual case."""
        self._slow += [(each, True) for each in self._quick if each.is_large()]
        self._quick = [each for each in self._quick if not each.is_large()]
        pairs = [pair for holder in self._quick for pair in holder.getters() or ()]
        self._getters, self._keys = [get for get, _ in pairs], [key for _, key in pairs]
        self._quick_values = list(self._read_quickly())
        if any(each.differences(each.seen, each.read(each.value)) for each in self._quick):
            self._quick_values = [
                object()
            ]  # Another thread came in between, so check again next time.

    def _compare(self, holder: Holder, calls_at_last_check: int) -> bool:
        before, holder.seen = holder.seen, holder.read(holder.value)
        was_running = calls_at_last_check < self._begun
        keys = holder.differences(before, holder.seen)
        return sum(self._note_change(holder, key, was_running=was_running) for key in keys) > 0

    def _note_change(self, holder: Holder, key: Any, *, was_running: bool) -> bool:
        if key in holder.pinned:
            return False
        if key in holder.own:
            self._outdated |= bool(self._copies) and not was_running
            return False
        # The first call is made while the dataset is built, so the user's thread is waiting.
        is_own = was_running and (self._begun == 1 or key in holder.settings)
        if isinstance(holder, (holders.Named, holders.Cell)):
            is_own |= self._reach.assigns(key)
        else:
            is_own |= was_running and self._reach.changes_items()
        (holder.own if is_own else holder.pinned).add(key)
        self._outdated |= bool(self._copies) or not is_own
        return not is_own

    def _write_back(self, copies: list[tuple[Holder, Any, Entries]]) -> None:
        """Only the function has the copies, so it has made any change to them."""
        for holder, copy, entries in copies:
            if holder.is_large() and time.monotonic() < holder.due:
                continue
            now = holder.read(copy)
            for key in holder.differences(entries, now):
                old, entries[key] = entries.get(key, MISSING), now.get(key, MISSING)
                holder.write_back(key, old, entries[key])
                self._outdated |= key in holder.pinned
                holder.pinned.discard(key)
                holder.own.add(key)

    def _copy_changed(self) -> None:
        changed = [holder.value for holder in self._reach.holders.values() if holder.pinned]
        copier = _Copier(self._reach, self._reach.leading_to(changed))
        try:
            self._current = copier.copy(self._function)
        except (TypeError, AttributeError, ValueError) as error:
            raise errors.FailedPreconditionError(
                f"{name_of(self._function)} runs in Python, and reads an object that was changed "
                "after the function was given to the dataset. Give it an object of its own, or "
                "call it through numpy_function if it is meant to see changes."
            ) from error
        self._copies, self._outdated = copier.holders, False

    def __reduce__(self) -> tuple[Any, ...]:
        # The function is pickled with its present surroundings, or by name. Another process may
        # never have run the lines that set its globals, so plain values go along too.
        overrides = {}
        for holder in self._reach.holders.values():
            keys = holder.differences(holder.then, holder.read(holder.value))
            if not holder.is_large():
                keys += [key for key, entry in holder.then.items() if type(entry) in ATOMS]
            keys = [key for key in keys if key not in holder.own]
            overrides[holder.path] = {key: holder.then.get(key, MISSING) for key in keys}
        return Snapshot, (self._function, overrides)


class _Copier:
    """Copies the objects whose identities are `wanted`, with the entries that they had."""

    def __init__(self, reach: Reachable, wanted: set[int]) -> None:
        self._reach = reach
        self._wanted = wanted
        self._copies: dict[int, Any] = {}
        self.holders: list[tuple[Holder, Any, Entries]] = []

    def copy(self, value: Any) -> Any:
        if id(value) not in self._wanted:
            return value
        if id(value) not in self._copies:
            holder = self._reach.holders.get(id(value))
            if holder is not None:
                self._fill(holder)
            elif type(value) is FunctionType:
                self._copy_function(value)
            else:
                parts, assemble = self._reach.wrappers[id(value)]
                self._copies[id(value)] = assemble(*map(self.copy, parts))
        return self._copies[id(value)]

    def _blank(self, holder: Holder) -> Any:
        if id(holder.value) not in self._copies:
            is_instance = isinstance(holder, holders.Attributes)
            classes = [self.copy(type(holder.value))] if is_instance else []
            self._copies.setdefault(id(holder.value), holder.blank_copy(*classes))
        return self._copies[id(holder.value)]

    def _fill(self, holder: Holder) -> None:
        copy, present = self._blank(holder), holder.read(holder.value)
        for key in {**holder.then, **present}:
            entry = (present if key in holder.own else holder.then).get(key, MISSING)
            is_items = isinstance(holder, holders.Items)
            holder.write(copy, key, tuple(map(self.copy, entry)) if is_items else self.copy(entry))
        self.holders.append((holder, copy, holder.read(copy)))

    def _copy_function(self, function: FunctionType) -> None:
        # Its variables are filled in last, as they may lead back to it.
        variables = [function.__globals__, *(function.__closure__ or ())]
        fresh = [
            self._reach.holders[id(each)]
            for each in variables
            if id(each) in self._wanted and id(each) not in self._copies
        ]
        for holder in fresh:
            self._blank(holder)
        namespace, *cells = map(self.copy, variables)
        closure: tuple[CellType, ...] = tuple(cells)
        copy = FunctionType(function.__code__, namespace, function.__name__, None, closure)
        self._copies[id(function)] = copy
        copy.__defaults__ = self.copy(function.__defaults__)
        copy.__kwdefaults__ = self.copy(function.__kwdefaults__)
        copy.__dict__ = function.__dict__
        for holder in fresh:
            self._fill(holder)
