"""What `as_tensorflow` gives for the names that only models need.

A file often defines a model beside its input pipeline. It can then be imported, because it only
mentions those names until the model is built.
"""

from __future__ import annotations

import inspect
import re
import sys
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
_CONSTRUCTOR = re.compile(r"(\.[A-Z]\w*|(initializ|regulariz)ers?(\.\w+)?)$")


class Placeholder(ModuleType):
    """A module, class or function that can be imported, named in a hint or derived from.

    Calling it, or a class that derives from it, raises. So nothing is an instance of it. Outside
    functions, a class can be called too, and gives another placeholder.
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

    def __call__(self, *args: Any, **kwargs: Any) -> Placeholder:
        # Modules make such objects for constants and defaults. Only using one has any effect.
        is_in_function = sys._getframe(1).f_code.co_flags & inspect.CO_OPTIMIZED
        if is_in_function or not _CONSTRUCTOR.search(self.__name__):
            self._refuse()
        return type(self)(f"{self.__name__}()", self.__doc__ or "")

    def _refuse_use(self, *args: Any) -> NoReturn:
        self._refuse()

    __enter__ = __exit__ = __iter__ = __array__ = __float__ = __index__ = _refuse_use
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse_use

    def __eq__(self, other: object) -> bool:
        # It may stand for a constant, and a quiet False could then take the wrong branch.
        if isinstance(other, str | bytes | int | float):
            self._refuse()
        return self is other

    __hash__ = ModuleType.__hash__

    def __instancecheck__(self, instance: object) -> bool:
        return False

    def __subclasscheck__(self, subclass: object) -> bool:
        # Modules assert this of the classes that they wrap, none of which can be used anyway.
        return isinstance(subclass, Placeholder)

    def __or__(self, other: object) -> Any:
        return Any

    __ror__ = __or__

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        members = {"__new__": lambda *_, **__: self._refuse()}
        return (type(self.__name__, (), members),)

    def __repr__(self) -> str:
        return f"<placeholder for {self.__name__}>"
