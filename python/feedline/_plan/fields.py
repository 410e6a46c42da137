"""The fields of a stage: who may see each, and how a user's argument becomes one.

A plain field is a setting: the core gets it, saved states and cache files compare it, and
`explain` shows it. `setting`, `hint` and `local` declare the exceptions.
"""

import dataclasses
import functools
import operator
import os
from dataclasses import MISSING
from typing import Any, ClassVar, Literal, Self, TypeAlias, dataclass_transform

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.urls import shown
from feedline._values.tensor import Eager, Symbolic, Tensor

Reader = Literal["core", "state", "cache", "explain"]

AUTOTUNE = -1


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

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        # The methods below serve every subclass. Generated ones take a millisecond for each.
        dataclasses.dataclass(init=False, eq=False, repr=False, match_args=False)(cls)

    def __init__(self, inputs: tuple[Any, ...] = (), **given: Any) -> None:
        given["inputs"] = inputs
        declared = dataclasses.fields(self)
        for field in declared:
            if field.default is not MISSING:
                given.setdefault(field.name, field.default)
            elif field.default_factory is not MISSING and field.name not in given:
                given[field.name] = field.default_factory()
        if wrong := given.keys() ^ {field.name for field in declared}:
            raise TypeError(f"{type(self).__name__} lacks or does not take the fields {wrong}.")
        vars(self).update(given)
        self.__post_init__()

    def __post_init__(self) -> None:
        """Fills in the fields that follow from the others."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise dataclasses.FrozenInstanceError(f"Use `replace` to change {name}.")

    def settings(self, reader: Reader = "core") -> dict[str, Any]:
        """The fields that `reader` may see, by name."""
        return {name: getattr(self, name) for name in self._names_for(reader)}

    @classmethod
    @functools.cache
    def _names_for(cls, reader: Reader) -> list[str]:
        return [each.name for each in dataclasses.fields(cls) if each.metadata.get(reader, True)]

    def replace(self, **fields: Any) -> Self:
        """As `dataclasses.replace`, which is too slow for the many copies that rewrites make."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **fields)
        if len(vars(twin)) > len(vars(self)):
            raise TypeError(f"{type(self).__name__} has no field {fields.keys() - vars(self)}.")
        return twin


class Parameter:
    """In the plan of a dataset that a function returns: the tensor that it is bound to."""

    def __init__(self, index: int) -> None:
        self.index = index


# In a function, a setting may be a tensor. It becomes a parameter when the function returns.
IntSetting: TypeAlias = int | Tensor | Parameter
FlagSetting: TypeAlias = bool | Tensor | Parameter


def integer_setting(value: Any, name: str) -> Any:
    """A stage's integer argument as an `int`, or as it is if it is symbolic."""
    if isinstance(value, Symbolic) and value.dtype.is_integer:
        return value
    try:
        return operator.index(value)
    except TypeError:
        raise DTypeError(f"{name} must be an integer, not {value!r}.") from None


def count_setting(value: Any, name: str, least: int = 1) -> Any:
    number = integer_setting(value, name)
    if isinstance(number, int) and number < least:
        raise ShapeError(f"{name} must be at least {least}, not {number}.")
    return number


def part_of(size: IntSetting, parts: int) -> IntSetting:
    """The size of each part of a buffer, rounded up. A negative size stands for no limit."""
    return -(-size // parts) if isinstance(size, int) and size > 0 else size


def flag_setting(value: Any) -> Any:
    return value if isinstance(value, Symbolic) else bool(value)


def by_leaf(spec: Any, given: Any, name: str, *, spread: bool) -> list[Any]:
    """What `given` has for each leaf of `spec`. With `spread`, one value serves for many."""
    try:
        return nest.flatten_up_to(spec, given, spread=spread)
    except (TypeError, ValueError) as error:
        kind = DTypeError if isinstance(error, TypeError) else ShapeError
        raise kind(f"{name} must be nested like an element, {spec}, but is {given!r}.") from None


def shown_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(shown_value, value))}]"
    if isinstance(value, Parameter):
        return "<from the element>"
    if not isinstance(value, Eager):
        return repr(value)
    if value.shape.num_elements() != 1 or not hasattr(value._array, "item"):
        return f"<{value.dtype.name} {value.shape.as_list()}>"
    item = value._array.item()
    return repr(shown(os.fsdecode(item)) if isinstance(item, bytes) else item)
