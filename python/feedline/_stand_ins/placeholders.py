"""What `as_tensorflow` gives for the names that only models need.

A file often defines a model beside its input pipeline. It can then be imported, because it only
mentions those names until the model is built.
"""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn


def _unregistered(*args: Any, **kwargs: Any) -> Callable[[Any], Any]:
    return lambda decorated: decorated


# What is used before any model is built, by the end of its name.
_WORKING: dict[str, Any] = {
    ".ModeKeys.TRAIN": "train",
    ".ModeKeys.EVAL": "eval",
    ".ModeKeys.PREDICT": "infer",
    ".register_keras_serializable": _unregistered,
    ".deprecation.deprecated": _unregistered,
    ".deprecation.deprecated_args": _unregistered,
}


class Placeholder(ModuleType):
    """A module, class or function that can be imported, named in a hint or derived from.

    Calling it, or a class that derives from it, raises. So nothing is an instance of it.
    """

    def __init__(self, name: str, advice: str) -> None:
        super().__init__(name, advice)
        self.__path__ = []

    def _refuse(self) -> NoReturn:
        raise NotImplementedError(f"feedline cannot stand in for {self.__name__}. {self.__doc__}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"{self.__name__} has no attribute {name!r}.")
        inner = f"{self.__name__}.{name}"
        for ending, value in _WORKING.items():
            if inner.endswith(ending):
                return value
        return vars(self).setdefault(name, type(self)(inner, self.__doc__ or ""))

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._refuse()

    def __eq__(self, other: object) -> bool:
        # It may stand for a constant, and a quiet False could then take the wrong branch.
        if isinstance(other, str | bytes | int | float):
            self._refuse()
        return self is other

    __hash__ = ModuleType.__hash__

    def __instancecheck__(self, instance: object) -> bool:
        return False

    __subclasscheck__ = __instancecheck__

    def __or__(self, other: object) -> Any:
        return Any

    __ror__ = __or__

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        members = {"__new__": lambda *_, **__: self._refuse()}
        return (type(self.__name__, (), members),)

    def __repr__(self) -> str:
        return f"<placeholder for {self.__name__}>"
