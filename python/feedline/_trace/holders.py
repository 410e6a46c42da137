"""The mutable things that a function reads from, each seen as a set of entries."""

from __future__ import annotations

import copy
import enum
import operator
import sys
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from types import CellType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from feedline._base import errors

Entries = dict[Any, Any]
# Functions like `dict.get`, each with its key.
Getters = list[tuple[Callable[[Any, Any], Any], Any]]
ATOMS = {type(None), bool, int, float, str, bytes}
MOST_ITEMS = 64  # of one container that are followed, since a longer one is data
_MOST_COPIED_BYTES = 1 << 20
_MOST_QUICK_ENTRIES = 256
_IS_PYTHON_CLASS = 1 << 9  # Py_TPFLAGS_HEAPTYPE


class _Absence(enum.Enum):
    MISSING = enum.auto()


MISSING: Any = _Absence.MISSING


class Holder:
    """One mutable object, `value`, which the function reaches along `path`.

    `then` has its entries as they were when the function was given to the dataset. The function
    is to go on seeing those, except for the entries that it changes itself.
    """

    def __init__(self, value: Any, path: tuple[Any, ...]) -> None:
        self.value = value
        self.path = path
        self.then: Entries = {}
        self.seen: Entries = {}  # the entries at the last check
        self.own: set[Any] = set()  # the keys of the entries that the function changes
        self.pinned: set[Any] = set()  # the keys of those that other code has changed
        self.settings: set[str] = set()  # the keys that only a package's code is taken to read
        self.calls = 0  # how many calls had ended at the last check
        self.due = 0.0  # when to check again, if a check takes long

    def read(self, value: Any) -> Entries:
        """The entries that `value`, or a copy of it, has now."""
        return dict(value)

    def write(self, value: Any, key: Any, entry: Any) -> None:
        if entry is MISSING:
            value.pop(key, None)
        else:
            value[key] = entry

    def restore(self) -> None:
        """Gives `value` the entries that it had `then`."""
        for key in self.differences(self.then, self.read(self.value)):
            self.write(self.value, key, self.then.get(key, MISSING))

    def children(self) -> Iterator[tuple[Any, Any]]:
        """The objects that it leads to, each with a key that is the same in every process."""
        for at, (key, entry) in islice(enumerate(self.then.items()), MOST_ITEMS):
            yield key if type(key) in ATOMS else at, entry

    def getters(self) -> Getters | None:
        """A quick way to read it, if there is one: while nothing changes, nor do their results."""
        return None

    def write_back(self, key: Any, old: Any, new: Any) -> None:
        """Repeats on `value` a change that was made to a copy."""
        present = self.read(self.value).get(key) if key in self.pinned else None
        before = 0 if old is MISSING else old
        if type(present) is type(before) is type(new) is int and new > before:
            new += present - before  # a count, to which another dataset's function has added
        self.write(self.value, key, new)

    def blank_copy(self) -> Any:
        """An object like `value`, to which `write` can give other entries."""
        duplicate = copy.copy(self.value)
        if getattr(self.value, "__dict__", None) is self.value:  # a dict with items as attributes
            duplicate.__dict__ = duplicate
        return duplicate

    def differences(self, first: Entries, second: Entries) -> list[Any]:
        """The keys whose entries are not the same objects."""
        if first.keys() == second.keys() and _are_same(first.values(), second.values()):
            return []
        keys = {**first, **second}
        return [key for key in keys if first.get(key, MISSING) is not second.get(key, MISSING)]

    def is_all_own(self) -> bool:
        return bool(self.own) and isinstance(self, (Items, Data))

    def is_large(self) -> bool:
        return len(self.seen) > _MOST_QUICK_ENTRIES


class Dict(Holder):
    def restore(self) -> None:
        self.value.clear()  # so that the keys keep their order
        super().restore()

    def getters(self) -> Getters | None:
        get = partial(dict.get, self.value)
        return [(lambda *_: len(self.value), None), *((get, key) for key in self.seen)]


class Named(Holder):
    """A namespace. Only the entries that the function's code names count."""

    names: Collection[str] | None = None

    def children(self) -> Iterator[tuple[Any, Any]]:
        yield from sorted(self.then.items(), key=lambda entry: str(entry[0]))

    def _named(self, entries: Mapping[str, Any]) -> Entries:
        if self.names is None:
            return dict(entries)
        return {name: entries[name] for name in self.names if name in entries}

    def _getters_of(self, *namespaces: Mapping[str, Any]) -> Getters | None:
        if self.names is None:
            return None
        return [(each.get, name) for each in namespaces for name in self.names]


class Globals(Named):
    def getters(self) -> Getters | None:
        return self._getters_of(self.value)

    def read(self, value: Any) -> Entries:
        return self._named(value)


class Attributes(Named):
    """An instance or a module."""

    def __init__(self, value: Any, path: tuple[Any, ...]) -> None:
        super().__init__(value, path)
        self._slots = {
            name: member
            for cls in type(value).__mro__
            if "__slots__" in vars(cls)
            for name, member in vars(cls).items()
            if type(member) is MemberDescriptorType
        }

    def read(self, value: Any) -> Entries:
        return self._named(self._all(value))

    def getters(self) -> Getters | None:
        return None if self._slots else self._getters_of(self._all(self.value))

    def children(self) -> Iterator[tuple[Any, Any]]:
        yield from (*super().children(), ("__class__", type(self.value)))

    def _all(self, value: Any) -> Entries:
        entries: Entries = vars(value) if type(value).__dictoffset__ else {}
        for name, member in self._slots.items():
            with suppress(AttributeError):
                entries = {**entries, name: member.__get__(value)}
        return entries

    def write(self, value: Any, key: Any, entry: Any) -> None:
        if key not in self._slots:
            super().write(vars(value), key, entry)
        elif entry is MISSING:
            self._slots[key].__delete__(value)
        else:
            self._slots[key].__set__(value, entry)

    def blank_copy(self, cls: Any = None) -> Any:
        """Made without the object's own code, which may leave out what cannot be pickled."""
        cls = cls or type(self.value)
        if hasattr(cls, "__del__"):  # which must not close what the original still uses
            cls = type(cls.__name__, (cls,), {"__del__": lambda self: None})
        native = next(each for each in cls.__mro__ if not each.__flags__ & _IS_PYTHON_CLASS)
        duplicate = native.__new__(cls)
        for key, entry in list(self._all(self.value).items()):
            self.write(duplicate, key, entry)
        return duplicate


class Class(Named):
    def children(self) -> Iterator[tuple[Any, Any]]:
        # The bases have the methods that super() finds.
        yield from (*super().children(), *enumerate(self.value.__bases__))

    def getters(self) -> Getters | None:
        return self._getters_of(*map(vars, self.value.__mro__[:-1]))

    def read(self, value: Any) -> Entries:
        entries: Entries = {}
        for cls in reversed(value.__mro__[:-1]):
            entries |= self._named(vars(cls))
        return entries

    def write(self, value: Any, key: Any, entry: Any) -> None:
        if entry is not MISSING:
            setattr(value, key, entry)
        elif key in vars(value):
            delattr(value, key)

    def blank_copy(self) -> Any:
        cls = self.value
        return type(cls)(cls.__name__, (cls,), {"__slots__": (), "__module__": cls.__module__})


class Cell(Holder):
    """A variable of an enclosing function. Its path ends in its name."""

    def getters(self) -> Getters | None:
        return [(lambda key, missing: self.read(self.value).get(key, missing), self.path[-1])]

    def read(self, value: Any) -> Entries:
        try:
            return {self.path[-1]: value.cell_contents}
        except ValueError:  # It is empty.
            return {}

    def write(self, value: Any, key: Any, entry: Any) -> None:
        if entry is not MISSING:
            value.cell_contents = entry
        else:
            del value.cell_contents

    def blank_copy(self) -> Any:
        return CellType()


class Items(Holder):
    """A list, a set or a deque, whose one entry is a tuple of its items."""

    def read(self, value: Any) -> Entries:
        return {"items": tuple(value)}

    def children(self) -> Iterator[tuple[Any, Any]]:
        return islice(enumerate(self.then["items"]), MOST_ITEMS)

    def write(self, value: Any, key: Any, entry: Any) -> None:
        value.clear()
        (value.update if isinstance(value, set) else value.extend)(entry)

    def write_back(self, key: Any, old: Any, new: Any) -> None:
        grew = len(new) > len(old) and _are_same(old, new[: len(old)])
        self.write(self.value, key, (*self.value, *new[len(old) :]) if grew else new)

    def differences(self, first: Entries, second: Entries) -> list[Any]:
        return [] if _are_same(first["items"], second["items"]) else ["items"]

    def is_large(self) -> bool:
        return len(self.value) > _MOST_QUICK_ENTRIES


class Objects(Items):
    """An array of objects."""

    def read(self, value: Any) -> Entries:
        return {"items": tuple(value.flat)}

    def write(self, value: Any, key: Any, entry: Any) -> None:
        value.flat = np.fromiter(entry, object)

    def is_large(self) -> bool:
        return bool(self.value.size > _MOST_QUICK_ENTRIES)


class Data(Holder):
    """Values that lead to no other object, and that take time to read."""


class Table(Data):
    """A pandas `DataFrame` or `Series`, whose one entry is a copy of it."""

    def read(self, value: Any) -> Entries:
        if self.seen and value.equals(self.seen["items"]):
            return dict(self.seen)
        # From version 3 on, pandas shares the memory until one of the two is changed.
        return {"items": value.copy(deep=int(sys.modules["pandas"].__version__.split(".")[0]) < 3)}

    def write(self, value: Any, key: Any, entry: Any) -> None:
        value.__init__(entry, copy=True)

    def differences(self, first: Entries, second: Entries) -> list[Any]:
        old, new = first["items"], second["items"]
        return [] if old is new or old.equals(new) else ["items"]

    def is_large(self) -> bool:
        return bool(self.value.size > _MOST_QUICK_ENTRIES)


class Numbers(Data):
    """An array, whose one entry is its bytes or, if there are many, their checksum."""

    def read(self, value: Any) -> Entries:
        if value.nbytes <= _MOST_COPIED_BYTES:
            return {"items": value.tobytes()}
        checksum, flags = 0, ["external_loop", "buffered"]
        for part in np.nditer(value, flags, buffersize=1 << 16):  # type: ignore[arg-type]
            checksum = zlib.crc32(part.tobytes(), checksum)  # type: ignore[attr-defined]
        return {"items": checksum}

    def write(self, value: Any, key: Any, entry: Any) -> None:
        if isinstance(entry, int):
            raise errors.FailedPreconditionError(
                f"A function that runs in Python reads the large array {self.path[-1]!r}, which "
                "was changed after the function was given to the dataset. Give it a copy, or call "
                "it through numpy_function if it is meant to see changes."
            )
        value[...] = np.frombuffer(entry, value.dtype).reshape(value.shape)

    def blank_copy(self) -> Any:
        return np.empty_like(self.value)

    def differences(self, first: Entries, second: Entries) -> list[Any]:
        return [] if first == second else ["items"]

    def is_large(self) -> bool:
        return bool(self.value.nbytes > 1 << 14)


def _are_same(first: Collection[Any], second: Collection[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def holder_for(value: Any, path: tuple[Any, ...]) -> Holder | None:
    """None for what cannot change, and for what keeps its state out of Python's sight."""
    cls = type(value)
    if cls is np.ndarray:
        kind = Objects if value.dtype == object else None if value.dtype.hasobject else Numbers
        return kind and kind(value, path)
    pandas = sys.modules.get("pandas")
    kinds: list[tuple[Any, type[Holder]]] = [
        (tuple(getattr(pandas, name, ()) for name in ("DataFrame", "Series")), Table),
        (dict, Dict),
        ((list, set, deque, bytearray), Items),
        (CellType, Cell),
        (type, Class),
        (ModuleType, Attributes),
    ]
    for bases, holder in kinds:
        if issubclass(cls, bases):
            return holder(value, path)
    is_plain = cls.__name__ == "SimpleNamespace" or all(
        each.__flags__ & _IS_PYTHON_CLASS for each in cls.__mro__[:-1]
    )
    return Attributes(value, path) if is_plain and cls is not object else None
