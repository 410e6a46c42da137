"""What `as_tensorflow` gives for the names that only models need.

A file often defines a model beside its input pipeline. It can then be imported, because it only
mentions those names until the model is built.
"""

from __future__ import annotations

import abc
import re
from collections.abc import Callable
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
# Calls that only make something: classes, initializers, and decorators of a model's functions.
_MAKER = re.compile(
    r"(\.[A-Z]\w*|(initializ|regulariz)ers?(\.\w+)?|activations\.get"
    r"|\.Register\w+\(\)|\.custom_gradient|\.with_name_scope)$"
)


class Placeholder(abc.ABCMeta):
    """The type of a class that stands for a module, class, function or object of any other kind.

    It can be imported, named in a hint or derived from. Where a call only makes something, the
    result is another placeholder. Any other use raises, as does a call of a derived class.
    """

    _name: str
    _advice: str

    @classmethod
    def named(mcs, name: str, advice: str) -> Placeholder:
        members: dict[str, Any] = {
            "_name": name,
            "_advice": advice,
            "__path__": [],
            "__spec__": None,
        }
        return mcs(name, (), members)

    def _is_derived(cls) -> bool:
        return "_advice" not in vars(cls)

    def _refuse(cls, *args: Any) -> NoReturn:
        raise NotImplementedError(f"feedline cannot stand in for {cls._name}. {cls._advice}")

    __enter__ = __exit__ = __iter__ = __array__ = __float__ = __index__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") or cls._is_derived():
            raise AttributeError(f"{cls.__name__} has no attribute {name!r}.")
        inner = f"{cls._name}.{name}"
        for ending, value in _WORKING.items():
            if inner.endswith(ending):
                return value
        setattr(cls, name, found := type(cls).named(inner, cls._advice))
        return found

    def __call__(cls, *args: Any, **kwargs: Any) -> Placeholder:
        if cls._is_derived() or not _MAKER.search(cls._name):
            cls._refuse()
        return type(cls).named(f"{cls._name}()", cls._advice)

    def __eq__(cls, other: object) -> bool:
        # It may stand for a constant, and a quiet False could then take the wrong branch.
        if isinstance(other, str | bytes | int | float):
            cls._refuse()
        return cls is other

    __hash__ = type.__hash__

    def __subclasscheck__(cls, subclass: type) -> bool:
        # Modules assert this of the classes that they wrap, none of which can be used anyway.
        if isinstance(subclass, Placeholder) and not cls._is_derived():
            return True
        return super().__subclasscheck__(subclass)

    def __repr__(cls) -> str:
        return f"<placeholder for {cls.__name__}>"
