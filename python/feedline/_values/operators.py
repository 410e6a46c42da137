"""Python's operators on tensors."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any


@cache
def _find(path: str) -> Any:
    # The functions are built on the classes that have these operators, so they load on first use.
    module, name = path.split(".")
    return getattr(import_module(f"feedline._ops.{module}"), name)


def _of_one(path: str) -> Callable[[Any], Any]:
    return lambda self: _find(path)(self)


def _of_two(path: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: _find(path)(self, other)


def _both_ways(path: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _of_two(path), lambda self, other: _find(path)(other, self)


class Arithmetic:
    """The element-wise operators. There are no in-place forms, so `+=` binds a new tensor."""

    # It makes numpy leave `array + tensor` to the tensor.
    __array_priority__ = 100

    __add__, __radd__ = _both_ways("elementwise.add")
    __sub__, __rsub__ = _both_ways("elementwise.subtract")
    __mul__, __rmul__ = _both_ways("elementwise.multiply")
    __truediv__, __rtruediv__ = _both_ways("elementwise.divide")
    __floordiv__, __rfloordiv__ = _both_ways("elementwise.floordiv")
    __mod__, __rmod__ = _both_ways("elementwise.floormod")
    __pow__, __rpow__ = _both_ways("elementwise.pow")
    __neg__ = _of_one("elementwise.negative")
    __abs__ = _of_one("elementwise.abs")

    __and__, __rand__ = _both_ways("bits.and_operator")
    __or__, __ror__ = _both_ways("bits.or_operator")
    __xor__, __rxor__ = _both_ways("bits.xor_operator")
    __invert__ = _of_one("bits.invert_operator")

    __lt__ = _of_two("logic.less")
    __le__ = _of_two("logic.less_equal")
    __gt__ = _of_two("logic.greater")
    __ge__ = _of_two("logic.greater_equal")

    def __eq__(self, other: object) -> Any:
        return _find("logic.equality_operator")(self, other, equal_is=True)

    def __ne__(self, other: object) -> Any:
        return _find("logic.equality_operator")(self, other, equal_is=False)

    def __hash__(self) -> int:
        raise TypeError("A tensor is unhashable. Compare with ==, or use a lookup table.")


class Operators(Arithmetic):
    """The base that gives `Tensor` its operators."""

    __matmul__, __rmatmul__ = _both_ways("linear.matmul")

    def __getitem__(self, key: Any) -> Any:
        return _find("indexing.getitem")(self, key)
