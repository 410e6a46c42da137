"""Python's operators on tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")

# The functions that this layer calls. They are built on it, so `_ops/operators.py` adds them.
FUNCTIONS: dict[str, Callable[..., Any]] = {}


def _unary(name: str) -> Callable[[_T], _T]:
    return lambda self: FUNCTIONS[name](self)


def _binary(name: str) -> Callable[[_T, Any], _T]:
    return lambda self, other: FUNCTIONS[name](self, other)


def _reflected(name: str) -> Callable[[_T, Any], _T]:
    return lambda self, other: FUNCTIONS[name](other, self)


class Arithmetic:
    """The element-wise operators. There are no in-place forms, so `+=` binds a new tensor."""

    # It makes numpy leave `array + tensor` to the tensor.
    __array_priority__ = 100

    __add__, __radd__ = _binary("+"), _reflected("+")
    __sub__, __rsub__ = _binary("-"), _reflected("-")
    __mul__, __rmul__ = _binary("*"), _reflected("*")
    __truediv__, __rtruediv__ = _binary("/"), _reflected("/")
    __floordiv__, __rfloordiv__ = _binary("//"), _reflected("//")
    __mod__, __rmod__ = _binary("%"), _reflected("%")
    __pow__, __rpow__ = _binary("**"), _reflected("**")
    __and__, __rand__ = _binary("&"), _reflected("&")
    __or__, __ror__ = _binary("|"), _reflected("|")
    __xor__, __rxor__ = _binary("^"), _reflected("^")
    __neg__, __abs__, __invert__ = _unary("negative"), _unary("abs"), _unary("~")
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")

    def __eq__(self, other: object) -> Any:
        return FUNCTIONS["=="](self, other, equal_is=True)

    def __ne__(self, other: object) -> Any:
        return FUNCTIONS["=="](self, other, equal_is=False)

    def __hash__(self) -> int:
        raise TypeError("A tensor is unhashable. Compare with ==, or use a lookup table.")

    def __reduce__(self) -> tuple[Any, ...]:
        return FUNCTIONS["unpickle"], (type(self),), vars(self)


class Operators(Arithmetic):
    """The base that gives `Tensor` its operators."""

    __matmul__, __rmatmul__ = _binary("@"), _reflected("@")
    __getitem__ = _binary("getitem")
