"""Declares who may see each field of a stage.

A plain field is a setting: the core gets it, saved states and cache files compare it, and
`explain` shows it. The functions here declare the exceptions.
"""

from __future__ import annotations

import dataclasses
from dataclasses import MISSING
from typing import Any, ClassVar, Literal, dataclass_transform, get_args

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
    """Makes each subclass a frozen dataclass. Equal ones stay distinct, as two shuffles must."""

    _names: ClassVar[dict[Reader, list[str]]]  # of the fields that each reader may see

    def __init_subclass__(cls) -> None:
        made: Any = dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)
        cls._names = {
            reader: [f.name for f in dataclasses.fields(made) if f.metadata.get(reader, True)]
            for reader in get_args(Reader)
        }
