"""How a group of options checks, merges, compares and freezes its fields."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")
_Group = TypeVar("_Group", bound="OptionGroup")


class Field(Generic[_T]):
    """An option that accepts values of one type. It reads as `default()` until it is set."""

    def __init__(self, value_type: type, default: Callable[[], _T]) -> None:
        self.value_type = value_type
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, group: OptionGroup | None, owner: type | None = None) -> _T:
        value: Any = self if group is None else vars(group)[self.name]
        return value  # type: ignore[no-any-return]

    def __set__(self, group: OptionGroup, value: _T) -> None:
        if not isinstance(value, self.value_type):
            raise TypeError(
                f"{type(group).__name__}.{self.name} must be of type "
                f"{self.value_type.__name__}, not {value!r}."
            )
        vars(group)[self.name] = value


def option(value_type: type[_T]) -> Field[_T | None]:
    """A field that is None until it is set."""
    return Field(value_type, lambda: None)


def subgroup(group_type: type[_Group]) -> Field[_Group]:
    """A field that holds another group."""
    return Field(group_type, group_type)


def alias(field: Field[_T]) -> Any:
    """Another name for a field of the same group."""
    return property(field.__get__, field.__set__, doc="The older spelling of another option.")


class OptionGroup:
    """A fixed set of `Field`s."""

    _frozen = False

    def __init__(self) -> None:
        vars(self).update((field.name, field.default()) for field in self._fields())

    @classmethod
    def _fields(cls) -> list[Field[Any]]:
        members = (member for base in cls.__mro__ for member in vars(base).values())
        return [member for member in members if isinstance(member, Field)]

    def _changes(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = vars(self)
        return {f.name: values[f.name] for f in self._fields() if values[f.name] != f.default()}

    def _update(self, other: OptionGroup) -> None:
        for name, value in other._changes().items():
            if isinstance(value, OptionGroup):
                getattr(self, name)._update(value)
            else:
                setattr(self, name, copy.copy(value) if isinstance(value, list) else value)

    def _copy(self: _Group) -> _Group:
        result = type(self)()
        result._update(self)
        return result

    def _frozen_copy(self: _Group) -> _Group:
        """An independent copy that refuses assignment, as do its subgroups."""
        result = self._copy()
        for name, value in vars(result).items():
            if isinstance(value, OptionGroup):
                vars(result)[name] = value._frozen_copy()
        vars(result)["_frozen"] = True
        return result

    def __setattr__(self, name: str, value: object) -> None:
        if self._frozen:
            raise ValueError(
                "The options of a dataset cannot be changed. Set the field on a new Options(), "
                "and pass that to with_options()."
            )
        if not isinstance(getattr(type(self), name, None), (Field, property)):
            known = ", ".join(field.name for field in self._fields())
            raise AttributeError(f"{type(self).__name__} has no option {name!r}. It has: {known}.")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._changes() == other._changes()

    def __repr__(self) -> str:
        changes = ", ".join(f"{name}={value!r}" for name, value in self._changes().items())
        return f"{type(self).__name__}({changes})"
