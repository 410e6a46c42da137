"""Complex numbers, and their parts."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._ops.broadcasting import (
    FLOAT,
    NUMBER,
    binary,
    broadcast_shape,
    may_not_broadcast,
    on_values,
    require,
    unary,
)
from feedline._ops.creation import zeros_like
from feedline._ops.logic import where
from feedline._values.convert import convert, convert_alike, dtype_among
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor

# The dtype of complex numbers, by that of their parts.
COMPLEX_DTYPES = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}


def complex(real: T | TensorLike, imag: T | TensorLike, name: str | None = None) -> T:
    """The complex numbers `real + imag * 1j`.

    Args:
        real: A dense or ragged tensor of float32 or float64.
        imag: Values of the same dtype, which broadcast with `real`.

    Raises:
        TypeError: If the dtypes differ, or are others.
    """

    def dense(real: Any, imag: Any) -> Tensor:
        parts = convert_alike(real, imag)
        dtype = COMPLEX_DTYPES[dtype_among(parts[0].dtype, *COMPLEX_DTYPES)]
        shape = broadcast_shape(parts[0].shape, parts[1].shape)
        return apply("complex", parts, dtype, shape, can_fail=may_not_broadcast(parts))

    return on_values(dense, real, imag)


def real(input: T | TensorLike, name: str | None = None) -> T:
    """The real part of each number. A real number stays as it is.

    Args:
        input: A dense or ragged tensor of numbers.
    """
    return on_values(lambda x: part("real", x) if _is_complex(x) else convert(x), input)


def imag(input: T | TensorLike, name: str | None = None) -> T:
    """The imaginary part of each number, which is 0 for a real one.

    Args:
        input: A dense or ragged tensor of numbers.
    """
    return on_values(lambda x: part("imag", x) if _is_complex(x) else zeros_like(x), input)


def angle(input: T | TensorLike, name: str | None = None) -> T:
    """The phase of each number, from -pi to pi.

    Args:
        input: A dense or ragged tensor of floats or complex numbers.
    """

    def dense(x: Any) -> Tensor:
        x = convert(x)
        if x.dtype.is_complex:
            return convert(binary("atan2", imag(x), real(x), FLOAT))
        return where(x < 0, convert(np.pi, x.dtype), 0)

    return on_values(dense, input)


def conj(x: T | TensorLike, name: str | None = None) -> T:
    """Each number with the opposite imaginary part. A real number stays as it is.

    Args:
        x: A dense or ragged tensor of numbers.
    """

    def dense(x: Any) -> Tensor:
        x = convert(x)
        return convert(complex(real(x), unary("negative", imag(x))) if _is_complex(x) else x)

    return on_values(dense, x)


def part(which: str, x: Any) -> Tensor:
    """The "real" or "imag" part of complex numbers, or their "magnitude"."""
    x = convert(x)
    return apply(which, [x], x.dtype.real_dtype, x.shape, can_fail=False)


def _is_complex(x: Any) -> bool:
    dtype = convert(x).dtype
    require("This function", dtype, NUMBER)
    return dtype.is_complex
