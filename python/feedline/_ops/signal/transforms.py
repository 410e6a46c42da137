"""Fourier and cosine transforms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import shapes, static
from feedline._ops.complex_numbers import COMPLEX_DTYPES
from feedline._ops.elementwise import maximum
from feedline._ops.joining import unstack
from feedline._ops.rearranging import roll
from feedline._ops.signal.frames import count_argument, fitted, with_axes
from feedline._values.convert import convert, dtype_among
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

_AXES = {1: "axis", 2: "two axes", 3: "three axes"}

_COMPLEX_DOCSTRING = """The {}discrete Fourier transform of the last {}.

Args:
    input: complex64 or complex128 values.

Raises:
    TypeError: If they have another dtype.
"""

_REAL_DOCSTRING = """The discrete Fourier transform of real values, over the last {}.

The spectrum is symmetric, so its last axis holds only the first `length // 2 + 1` frequencies.

Args:
    input_tensor: float32 or float64 values.
    fft_length: A length for each transformed axis, which is cut to it or filled up with zeros.

Raises:
    TypeError: If the values have another dtype.
"""

_INVERSE_REAL_DOCSTRING = """The real values whose spectrum is in the last {}.

Args:
    input_tensor: complex64 or complex128 values, as `{}` gives them.
    fft_length: The result's length along each transformed axis. By default the last one is even.

Raises:
    TypeError: If the values have another dtype.
"""


def _named(function: Callable[..., Tensor], name: str, docstring: str) -> Callable[..., Tensor]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = docstring
    return function


def _complex_transform(name: str, rank: int, inverse: bool) -> Callable[..., Tensor]:
    def transform(input: Any, name: str | None = None) -> Tensor:
        signal = _complex_signal(input, rank)
        return apply("fft", [signal], signal.dtype, signal.shape, rank=rank, inverse=inverse)

    return _named(transform, name, _COMPLEX_DOCSTRING.format("inverse " * inverse, _AXES[rank]))


def _real_transform(name: str, rank: int) -> Callable[..., Tensor]:
    def transform(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
        signal = real_signal(input_tensor, rank)
        if fft_length is not None:
            signal = _fitted_axes(signal, _lengths(fft_length, rank))
        length = signal.shape[-1]
        shape = _with_last_size(signal.shape, length and length // 2 + 1)
        return apply("rfft", [signal], COMPLEX_DTYPES[signal.dtype], shape, rank=rank)

    return _named(transform, name, _REAL_DOCSTRING.format(_AXES[rank]))


def _inverse_real_transform(name: str, rank: int) -> Callable[..., Tensor]:
    def transform(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
        spectrum = _complex_signal(input_tensor, rank)
        if fft_length is None:
            length: Tensor = maximum(2 * (shapes.shape(spectrum)[-1] - 1), 0)
        else:
            *others, length = _lengths(fft_length, rank)
            spectrum = _fitted_axes(spectrum, [*others, length // 2 + 1])
        shape = _with_last_size(spectrum.shape, count_argument(length, "fft_length", 0)[1])
        return apply("irfft", [spectrum, length], spectrum.dtype.real_dtype, shape, rank=rank)

    return _named(transform, name, _INVERSE_REAL_DOCSTRING.format(_AXES[rank], name[1:]))


fft = _complex_transform("fft", 1, False)
fft2d = _complex_transform("fft2d", 2, False)
fft3d = _complex_transform("fft3d", 3, False)
ifft = _complex_transform("ifft", 1, True)
ifft2d = _complex_transform("ifft2d", 2, True)
ifft3d = _complex_transform("ifft3d", 3, True)
rfft = _real_transform("rfft", 1)
rfft2d = _real_transform("rfft2d", 2)
rfft3d = _real_transform("rfft3d", 3)
irfft = _inverse_real_transform("irfft", 1)
irfft2d = _inverse_real_transform("irfft2d", 2)
irfft3d = _inverse_real_transform("irfft3d", 3)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """Moves frequency 0 to the middle of a spectrum.

    Args:
        x: A dense tensor.
        axes: The axis or axes to shift. By default, all.
    """
    return _shifted(convert(x), axes, 1)


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """Undoes `fftshift`.

    Args:
        x: A dense tensor.
        axes: The axis or axes to shift. By default, all.
    """
    return _shifted(convert(x), axes, -1)


def dct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The discrete cosine transform of the last axis, as SciPy defines it.

    Args:
        input: float32 or float64 values.
        type: 1, 2, 3 or 4.
        n: A length to which the axis is first cut, or filled up with zeros.
        axis: Must be -1.
        norm: "ortho" makes the transform orthonormal, except for type 1.

    Raises:
        ValueError: If an argument is none of those.
    """
    static.require_choice("type", type, (1, 2, 3, 4))
    static.require_choice("norm", norm, (None, "ortho"))
    if axis != -1 or (type == 1 and norm):
        raise ShapeError("A DCT needs axis=-1, and one of type 1 cannot be orthonormal.")
    signal = real_signal(input, 1)
    if n is not None:
        signal = fitted(signal, count_argument(n, "n")[0])
    return apply("dct", [signal], signal.dtype, signal.shape, type=type, orthonormal=bool(norm))


def idct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Undoes `dct`. Without `norm`, the result is too large by about twice the axis's length.

    Args:
        input: float32 or float64 values.
        type: The type of the transform to undo: 1, 2, 3 or 4.
        n: A length to which the axis is first cut, or filled up with zeros.
        axis: Must be -1.
        norm: None or "ortho", as it was for `dct`.

    Raises:
        ValueError: If an argument is none of those.
    """
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm)


def real_signal(value: Any, rank: int) -> Tensor:
    """An argument that must hold float32 or float64 values, in at least `rank` axes."""
    signal = with_axes(convert(value, hint=dtypes.float32), rank)
    dtype_among(signal.dtype, *COMPLEX_DTYPES)
    return signal


def _complex_signal(value: Any, rank: int) -> Tensor:
    signal = with_axes(convert(value, hint=dtypes.complex64), rank)
    dtype_among(signal.dtype, *COMPLEX_DTYPES.values())
    return signal


def _lengths(fft_length: Any, rank: int) -> list[Tensor]:
    return unstack(static.vector(fft_length, "fft_length"), rank)


def _fitted_axes(tensor: Tensor, lengths: list[Tensor]) -> Tensor:
    for axis, length in enumerate(lengths, -len(lengths)):
        tensor = fitted(tensor, length, axis)
    return tensor


def _with_last_size(shape: TensorShape, size: int | None) -> TensorShape:
    return shape[:-1].concatenate([size])


def _shifted(tensor: Tensor, axes: Any, direction: int) -> Tensor:
    if axes is None:
        axes = range(static.known_rank(tensor))
    for axis in [axes] if isinstance(axes, int) else axes:
        tensor = roll(tensor, direction * (shapes.shape(tensor)[axis] // 2), axis)
    return tensor
