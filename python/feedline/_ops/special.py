"""Special functions, which the core hands to SciPy a block at a time."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._ops.broadcasting import FLOAT, broadcast_together, on_values, require, unary
from feedline._ops.casts import cast
from feedline._ops.reductions import reduce_sum
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Array, Tensor

_DOCSTRING = """{} It needs SciPy.

Args:
    x: A dense or ragged tensor of floats.
"""


@dataclass(frozen=True)
class LibraryFunction:
    """An element-wise function of float64 arrays, by name, and which of its results to take."""

    name: str
    module: str = "scipy.special"
    result: int | None = None

    def __call__(self, arrays: Sequence[Array], key: int) -> list[Array]:
        with np.errstate(all="ignore"):
            values = self._load()(*arrays)
        return [np.asarray(values if self.result is None else values[self.result], np.float64)]

    def of(self, *operands: Any) -> Any:
        """Applies it to dense or ragged tensors of floats, which broadcast."""
        self._load()
        return on_values(self._of_dense, *operands)

    def _of_dense(self, *operands: Any) -> Tensor:
        tensors = convert_alike(*operands)
        require(self.name, tensors[0].dtype, FLOAT)
        inputs = broadcast_together(*(cast(tensor, dtypes.float64) for tensor in tensors))
        values = apply("host_function", inputs, dtypes.float64, inputs[0].shape, function=self)
        return cast(values, tensors[0].dtype)

    def _load(self) -> Any:
        try:
            return getattr(importlib.import_module(self.module), self.name)
        except ImportError as error:
            raise ImportError("Special functions need SciPy: pip install scipy") from error


def _of_one(name: str, function: LibraryFunction, summary: str) -> Callable[..., Tensor]:
    def special(x: Any, name: str | None = None) -> Any:
        return function.of(x)

    special.__name__ = special.__qualname__ = name
    special.__doc__ = _DOCSTRING.format(summary)
    return special


def _bessel(kind: str) -> Callable[..., Tensor]:
    scaled = {"i": ", times `exp(-abs(x))`", "k": ", times `exp(x)`"}.get(kind[0], "") * (
        len(kind) > 2
    )
    summary = f"The Bessel function {kind[:2].upper()}{scaled}."
    return _of_one(f"bessel_{kind}", LibraryFunction(kind), summary)


bessel_i0, bessel_i0e, bessel_i1, bessel_i1e = map(_bessel, ("i0", "i0e", "i1", "i1e"))
bessel_k0, bessel_k0e, bessel_k1, bessel_k1e = map(_bessel, ("k0", "k0e", "k1", "k1e"))
bessel_j0, bessel_j1, bessel_y0, bessel_y1 = map(_bessel, ("j0", "j1", "y0", "y1"))
dawsn = _of_one("dawsn", LibraryFunction("dawsn"), "Dawson's integral.")
digamma = _of_one("digamma", LibraryFunction("digamma"), "The derivative of `lgamma`.")
erfcinv = _of_one("erfcinv", LibraryFunction("erfcinv"), "The inverse of `erfc`.")
expint = _of_one("expint", LibraryFunction("expi"), "The exponential integral Ei.")
fresnel_cos = _of_one("fresnel_cos", LibraryFunction("fresnel", result=1), "Fresnel's C integral.")
fresnel_sin = _of_one("fresnel_sin", LibraryFunction("fresnel", result=0), "Fresnel's S integral.")
ndtri = _of_one("ndtri", LibraryFunction("ndtri"), "The standard normal distribution's quantiles.")
spence = _of_one("spence", LibraryFunction("spence"), "Spence's integral, or the dilogarithm.")


def igamma(a: T | TensorLike, x: T | TensorLike, name: str | None = None) -> T:
    """The lower incomplete gamma function, scaled to end at 1. It needs SciPy.

    Args:
        a: The shape parameter, as floats.
        x: Where the integral ends.
    """
    values: T = LibraryFunction("gammainc").of(a, x)
    return values


def igammac(a: T | TensorLike, x: T | TensorLike, name: str | None = None) -> T:
    """`1 - igamma(a, x)`, without the loss of precision. It needs SciPy.

    Args:
        a: The shape parameter, as floats.
        x: Where the integral starts.
    """
    values: T = LibraryFunction("gammaincc").of(a, x)
    return values


def betainc(a: T | TensorLike, b: T | TensorLike, x: T | TensorLike, name: str | None = None) -> T:
    """The incomplete beta function, scaled to end at 1. It needs SciPy.

    Args:
        a: The first shape parameter, as floats.
        b: The second one.
        x: Where the integral ends.
    """
    values: T = LibraryFunction("betainc").of(a, b, x)
    return values


def polygamma(a: T | TensorLike, x: T | TensorLike, name: str | None = None) -> T:
    """A derivative of `digamma`. It needs SciPy.

    Args:
        a: Which derivative, as whole floats.
        x: Where to take it.
    """
    values: T = LibraryFunction("polygamma").of(a, x)
    return values


def zeta(x: T | TensorLike, q: T | TensorLike, name: str | None = None) -> T:
    """Hurwitz's zeta function: the sum of `(q + n) ** -x` over all n from 0. It needs SciPy.

    Args:
        x: The exponent, as floats.
        q: The offset.
    """
    values: T = LibraryFunction("zeta").of(x, q)
    return values


def erfinv(x: T | TensorLike, name: str | None = None) -> T:
    """The inverse of `erf`. For float64, it needs SciPy.

    Args:
        x: A dense or ragged tensor of floats.

    Raises:
        TypeError: If `x` does not hold floats.
    """

    def dense(x: Any) -> Any:
        x = convert(x)
        return LibraryFunction("erfinv").of(x) if x.dtype is dtypes.float64 else unary("erfinv", x)

    return on_values(dense, x)


def lgamma(x: T | TensorLike, name: str | None = None) -> T:
    """The logarithm of the gamma function's absolute value.

    Args:
        x: A dense or ragged tensor of floats.
    """
    return unary("lgamma", x)


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """The logarithm of the beta function's absolute value.

    Args:
        x: Floats, with the function's arguments in the last axis.
    """
    x = convert(x)
    return convert(reduce_sum(lgamma(x), -1) - lgamma(reduce_sum(x, -1)))
