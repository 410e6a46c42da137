"""Finds and records the mutable objects that a user's function can read."""

from __future__ import annotations

import enum
import io
import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, cycle, islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from feedline._trace import bytecode, holders
from feedline._trace.callables import is_installed
from feedline._trace.holders import ATOMS, MISSING, MOST_ITEMS, Entries, Holder

Path = tuple[Any, ...]
Overrides = dict[Path, Entries]
# The parts of an immutable object, and what makes one of them.
Wrapper = tuple[tuple[Any, ...], Callable[..., Any]]

_MOST_OBJECTS = 2000
_CALLED_UNNAMED = {"__call__", "__getitem__", "__getattr__", "__contains__", "__len__", "__iter__"}
_READ_ANY_ATTRIBUTE = {"getattr", "setattr", "vars", "__dict__", "asdict", "astuple"}
_PLAIN_STANDARD_CLASSES = ("SimpleNamespace", "Namespace", "UserDict", "UserList", "ChainMap")
_MUTATORS = {
    name
    for mutable, fixed in [(list, tuple), (deque, tuple), (set, frozenset), (dict, frozenset)]
    for name in set(dir(mutable)) - set(dir(fixed)) - {"get", "items", "keys", "values"}
    if not name.startswith("__")
} | {"fill", "put", "shuffle", "heappush", "heappop"}


class Reachable:
    """Follows variables, items, and the attributes that the code on the way names.

    The code of installed packages is not followed, other than that of the function's own.
    """

    def __init__(self, function: Any, overrides: Overrides) -> None:
        self._overrides = overrides
        self._home = _package_of(function)
        self._names = set(_CALLED_UNNAMED)
        self._codes: set[CodeType] = set()
        self._globals_named: dict[int, set[str]] = defaultdict(set)
        known = None
        while known != len(self._codes):  # More code names more attributes.
            known = len(self._codes)
            self._walk(function)
        for holder in self.holders.values():
            if isinstance(holder, holders.Data):
                holder.then = holder.read(holder.value) | overrides.get(holder.path, {})
            holder.seen = holder.then

    def leading_to(self, values: Iterable[Any]) -> set[int]:
        """The identities of `values`, and of all the objects through which they are reached."""
        found = [id(value) for value in values]
        seen = set(found)
        for identity in found:
            found += self._parents[identity] - seen
            seen |= self._parents[identity]
        return seen

    def assigns(self, name: str) -> bool:
        """Whether the function's code assigns to a variable or an attribute of that name."""
        return any(name in bytecode.names_assigned(code) for code in self._codes)

    def changes_items(self) -> bool:
        """Whether the function's code has the means to change a container."""
        return any(map(bytecode.assigns_items, self._codes)) or not _MUTATORS.isdisjoint(
            self._names
        )

    def may_use_up_a_source(self) -> bool:
        """Whether the function finds an iterator or a queue, or finds a list and pops."""
        pops = not self._names.isdisjoint(("pop", "popleft", "popitem"))
        return "stdin" in self._names or any(
            _is_iterator(value) or _is_queue(value) or (pops and type(value) in (list, deque, set))
            for value, _ in self._found
        )

    def takes_from_a_source(self) -> bool:
        """Whether it plainly does: it calls `next` and finds an iterator, or `get` and a queue."""
        found = [value for value, _ in self._found]
        names = self._names | {each.__name__ for each in found if type(each) is FunctionType}
        gets = not names.isdisjoint(("get", "get_nowait", "recv"))
        return any(
            ("next" in names and _is_iterator(value) and type(value) not in (count, cycle))
            or (gets and _is_queue(value))
            for value in found
        )

    def environment(self) -> dict[str, str | None]:
        """The environment variables that the function's code may name."""
        if self._names.isdisjoint(("environ", "getenv")):
            return {}
        within = (inner for code in self._codes for inner in bytecode.code_within(code))
        texts = (each for code in within for each in code.co_consts if type(each) is str)
        return {text: os.environ.get(text) for text in texts if text.isidentifier()}

    def _walk(self, function: Any) -> None:
        self.holders: dict[int, Holder] = {}
        self.wrappers: dict[int, Wrapper] = {}
        self._parents: dict[int, set[int]] = defaultdict(set)
        self._found: list[tuple[Any, Path]] = [(function, ())]
        self._parents[id(function)] = set()
        for value, path in islice(self._found, _MOST_OBJECTS):
            for key, child in self._children(value, path):
                if type(child) in ATOMS:
                    continue
                if id(child) not in self._parents:
                    self._found.append((child, (*path, key)))
                self._parents[id(child)].add(id(value))

    def _children(self, value: Any, path: Path) -> Iterator[tuple[Any, Any]]:
        if type(value) is FunctionType:
            yield from self._variables(value)
        elif (wrapper := _unwrapped(value)) is not None:
            self.wrappers[id(value)] = wrapper
            yield from islice(enumerate(wrapper[0]), MOST_ITEMS)
        elif (holder := self._holder(value, path)) is not None:
            self.holders[id(value)] = holder
            if isinstance(holder, holders.Data):
                return  # It is read once, after the last walk.
            entries = holder.read(value)
            for key, entry in self._overrides.get(path, {}).items():
                present = entries.get(key, MISSING)
                if type(entry) not in ATOMS or type(entry) is not type(present) or entry != present:
                    entries[key] = entry
            holder.then = {key: entry for key, entry in entries.items() if entry is not MISSING}
            yield from holder.children()

    def _variables(self, function: FunctionType) -> Iterator[tuple[Any, Any]]:
        """Even a package's function may hold the user's objects, as a decorator's does."""
        cells = bytecode.cells_of(function)
        cells.pop("__class__", None)  # In a copy, super() must still start after the real class.
        yield from cells.items()
        if not self._is_foreign(function.__globals__.get("__name__")):
            names = bytecode.names_used(function.__code__)
            self._codes.add(function.__code__)
            self._names.update(names)
            self._globals_named[id(function.__globals__)].update(names)
            yield "__globals__", function.__globals__
            yield "__defaults__", function.__defaults__
            yield "__kwdefaults__", function.__kwdefaults__

    def _holder(self, value: Any, path: Path) -> Holder | None:
        holder: Holder | None
        if id(value) in self._globals_named:
            holder = holders.Globals(value, path)
            # One that is defined only after the function was given can only be meant as it is.
            defined = {*value, *self._overrides.get(path, ())}
            holder.names = sorted(self._globals_named[id(value)] & defined)
            return holder
        cls = type(value)
        if issubclass(cls, (type, ModuleType)):
            name = value.__module__ if issubclass(cls, type) else value.__name__
            if self._is_foreign(name) or issubclass(cls, enum.EnumMeta):
                return None
        holder = holders.holder_for(value, path)
        if isinstance(holder, holders.Named):
            holder.names = sorted(self._names)
        if isinstance(holder, holders.Attributes) and not issubclass(cls, ModuleType):
            if _changes_by_itself(cls):
                return None
            is_mapping = self._is_foreign(cls.__module__) and hasattr(cls, "keys")
            if is_mapping or not _READ_ANY_ATTRIBUTE.isdisjoint(self._names):
                holder.names = None
            elif self._is_foreign(cls.__module__) and cls.__dictoffset__:
                holder.settings = _settings_of(value) - self._names
                holder.names = sorted(self._names | holder.settings)
        return holder

    def _is_foreign(self, module: object) -> bool:
        return is_installed(module) and str(module).partition(".")[0] != self._home


def _changes_by_itself(cls: type) -> bool:
    """Such as a queue, a logger or a dataset, whose attributes are its state and not settings."""
    package = str(cls.__module__).partition(".")[0]
    is_standard = package in sys.stdlib_module_names and cls.__name__ not in _PLAIN_STANDARD_CLASSES
    return is_standard or package in ("feedline", "numpy") or issubclass(cls, enum.Enum)


def _settings_of(value: Any) -> set[str]:
    """What a package's object is taken to read: its public plain values, and its parts."""
    package = str(type(value).__module__).partition(".")[0]

    def is_setting(entry: Any) -> bool:
        if type(entry) in (list, tuple, dict) and 0 < len(entry) <= MOST_ITEMS:
            if type(entry) is tuple and ATOMS.issuperset(map(type, entry)):
                return True
            return all(map(is_part, entry.values() if type(entry) is dict else entry))
        return type(entry) in ATOMS or is_part(entry)

    def is_part(entry: Any) -> bool:
        return callable(entry) and str(type(entry).__module__).partition(".")[0] == package

    return {
        name
        for name, entry in list(vars(value).items())
        # PyTorch keeps a module's parts under a private name.
        if (not name.startswith("_") or name == "_modules") and is_setting(entry)
    }


def _is_iterator(value: Any) -> bool:
    if issubclass(type(value), io.IOBase):
        return not value.closed and bool(value.readable())
    return hasattr(type(value), "__next__")


def _is_queue(value: Any) -> bool:
    return hasattr(type(value), "get_nowait") or hasattr(type(value), "recv")


def _package_of(function: Any) -> str | None:
    module = getattr(getattr(function, "func", function), "__module__", None)
    package = str(module).partition(".")[0]
    return None if package == "feedline" or package in sys.stdlib_module_names else package


def _unwrapped(value: Any) -> Wrapper | None:
    cls = type(value)
    if cls is tuple or (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        return tuple(value), lambda *items: tuple.__new__(cls, items)
    if cls is MethodType:
        return (value.__func__, value.__self__), MethodType
    if cls is partial:
        parts = (value.func, value.args, value.keywords)
        return parts, lambda function, args, keywords: partial(function, *args, **keywords)
    if cls in (staticmethod, classmethod):
        return (value.__func__,), cls
    if cls is property:
        return (value.fget, value.fset, value.fdel), cls
    owner = getattr(value, "__self__", None) if cls is type(len) else None
    if type(owner) in (dict, list, set):  # such as `labels.get`
        return (owner,), lambda duplicate: getattr(duplicate, value.__name__)
    return None
