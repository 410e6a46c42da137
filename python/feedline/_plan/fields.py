"""Declares who may see each field of a stage.

A plain field is a setting: the core gets it, saved states and cache files compare it, and
`explain` shows it. The functions here declare the exceptions.
"""

from __future__ import annotations

import dataclasses
from dataclasses import MISSING
from typing import Any, ClassVar, Literal, Self, dataclass_transform, get_args

from feedline._plan.counters import counter_lock

Reader = Literal["core", "state", "cache", "explain"]


def setting(*, default: Any = MISSING, shown: bool = True, in_state: bool = True) -> Any:
    """A setting that `explain` leaves out, or that may differ when a state is restored."""
    return dataclasses.field(default=default, metadata={"explain": shown, "state": in_state})


def hint(*, default: Any = MISSING, default_factory: Any = MISSING) -> Any:
    """A field that the core needs, but that does not tell one pipeline from another."""
    readers = {"state": False, "cache": False, "explain": False}
    return dataclasses.field(default=default, default_factory=default_factory, metadata=readers)


def local(*, default: Any = MISSING, kw_only: bool = True) -> Any:
    """A field that only Python reads."""
    readers = {"core": False, "state": False, "cache": False, "explain": False}
    return dataclasses.field(default=default, kw_only=kw_only, metadata=readers)


@dataclass_transform(
    frozen_default=True,
    eq_default=False,
    kw_only_default=True,
    field_specifiers=(setting, hint, local),
)
class Frozen:
    """Each subclass is a frozen dataclass. Equal instances stay distinct, as two shuffles must."""

    _names: ClassVar[dict[Reader, list[str]]]  # of the fields that each reader may see

    def __new__(cls, *args: Any, **fields: Any) -> Self:
        # Each takes a millisecond to make, and a program uses only a few of the fifty.
        if "_names" not in vars(cls):
            with counter_lock:  # unlike a lock of its own, a fork leaves it free
                for each in reversed(cls.__mro__):
                    if issubclass(each, Frozen) and "_names" not in vars(each):
                        _make_dataclass(each)
        return super().__new__(cls)

    def replace(self, **fields: Any) -> Self:
        """As `dataclasses.replace`, which is too slow for the many copies that rewrites make."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **fields)
        if len(vars(twin)) > len(vars(self)):
            raise TypeError(f"{type(self).__name__} has no field {fields.keys() - vars(self)}.")
        return twin


def _make_dataclass(cls: Any) -> None:
    dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)
    cls._names = {
        reader: [each.name for each in dataclasses.fields(cls) if each.metadata.get(reader, True)]
        for reader in get_args(Reader)
    }
