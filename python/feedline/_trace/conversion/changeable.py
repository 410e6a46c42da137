"""Finds the objects that the blocks of a branch or a loop have the means to change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count, cycle, islice
from types import FunctionType
from typing import Any

from feedline._trace import holders
from feedline._trace.conversion.session import session
from feedline._trace.holders import Holder
from feedline._trace.reachable import Path, Reachable
from feedline._values.tensor import Tensor

_FEWEST_IN_A_TABLE = 1000
_CONSTRUCTORS = ("__init__", "__post_init__")


class Changeable(Reachable):
    """Looks further than a snapshot does, since a change that it misses reaches every element."""

    def takes_from_a_source(self) -> bool:
        """An endless one counts too, as each element must find it where Python would."""
        is_endless = any(type(value) in (count, cycle) for value, _ in self._found)
        return (is_endless and "next" in self._names) or super().takes_from_a_source()

    def _children(self, value: Any, path: Path) -> Iterator[tuple[Any, Any]]:
        if _is_table(value):
            session().watch(value)
            return
        yield from super()._children(value, path)
        if type(value) is FunctionType and vars(value):
            yield "__dict__", vars(value)
        match self.holders.get(id(value)):
            case holders.Class():
                is_named = isinstance(path[-1], str) and path[-1] != "__class__"
                yield from _special_methods(value, with_constructors=is_named)
            case holders.Dict() | holders.Items() if len(value) < _FEWEST_IN_A_TABLE:
                later = islice(enumerate(_items_of(value)), holders.MOST_ITEMS, None)
                yield from (each for each in later if not isinstance(each[1], Tensor))

    def _holder(self, value: Any, path: Path) -> Holder | None:
        holder = super()._holder(value, path)
        if isinstance(holder, holders.Named) and holder.settings:
            holder.names = sorted(self._names)  # A package's object may set itself up.
        is_constant = isinstance(holder, holders.Numbers) and not value.flags.writeable
        return None if is_constant else holder


def _is_table(value: Any) -> bool:
    """Whether it is a long container of plain values, such as a vocabulary."""
    if not issubclass(type(value), dict | list | set) or len(value) < _FEWEST_IN_A_TABLE:
        return False
    return holders.ATOMS.issuperset(map(type, islice(_items_of(value), holders.MOST_ITEMS)))


def _items_of(container: Any) -> Iterable[Any]:
    items: Iterable[Any] = container.values() if isinstance(container, dict) else container
    return items


def _special_methods(cls: type, *, with_constructors: bool) -> Iterator[tuple[str, Any]]:
    """Python calls these without naming them, as for `a[k] = v` or `with a`."""
    for base in cls.__mro__:
        for name, member in vars(base).items():
            is_special = name.startswith("__") and type(member) is FunctionType
            if is_special and (with_constructors or name not in _CONSTRUCTORS):
                yield name, member
