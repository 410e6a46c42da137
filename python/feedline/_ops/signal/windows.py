"""Windows, which fade a frame in and out."""

from __future__ import annotations

import math
from typing import Any

from feedline._base import dtypes
from feedline._ops import sequences
from feedline._ops.broadcasting import FLOAT, require
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum, square
from feedline._ops.float_functions import cos, sin, sqrt
from feedline._ops.joining import concat
from feedline._ops.logic import equal, where
from feedline._ops.scans import cumsum
from feedline._ops.signal.frames import count_argument
from feedline._ops.special import LibraryFunction
from feedline._values.convert import convert
from feedline._values.tensor import Tensor


def hann_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """One period of a cosine that rises from 0 to 1 and falls again.

    Args:
        window_length: The number of samples.
        periodic: Leaves out the closing sample, as spectrograms need. An odd length ignores this.
        dtype: A float dtype.

    Example:
        >>> tf.signal.hann_window(4).numpy().tolist()
        [0.0, 0.5, 1.0, 0.5]
    """
    return _raised_cosine(0.5, window_length, periodic, dtype)


def hamming_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """One period of a cosine that rises from 0.08 to 1 and falls again.

    Args:
        window_length: The number of samples.
        periodic: Leaves out the closing sample, as spectrograms need. An odd length ignores this.
        dtype: A float dtype.
    """
    return _raised_cosine(0.54, window_length, periodic, dtype)


def vorbis_window(
    window_length: Any, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The window of the Vorbis codec, with which `inverse_mdct` undoes `mdct`.

    Args:
        window_length: The number of samples.
        dtype: A float dtype.
    """
    places, length = _places(window_length)
    return _as_floats(sin(math.pi / 2 * square(sin(math.pi * (places + 0.5) / length))), dtype)


def kaiser_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The Kaiser window.

    Args:
        window_length: The number of samples.
        beta: The larger this is, the narrower is the window's peak.
        dtype: A float dtype.
    """
    places, length = _places(window_length)
    from_middle = (2 * places - (length - 1)) / maximum(length - 1, 1)
    peak = cast(convert(beta, hint=dtypes.float64), dtypes.float64)
    bessel = LibraryFunction("i0", "numpy").of
    return _as_floats(bessel(peak * sqrt(1 - square(from_middle))) / bessel(peak), dtype)


def kaiser_bessel_derived_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A window made from the Kaiser window, with which `inverse_mdct` undoes `mdct`.

    Args:
        window_length: The number of samples, which is rounded down to an even one.
        beta: As for `kaiser_window`.
        dtype: A float dtype.
    """
    totals = cumsum(kaiser_window(window_length // 2 + 1, beta, dtypes.float64))
    rising: Tensor = sqrt(totals[:-1] / totals[-1])
    return _as_floats(concat([rising, rising[::-1]], 0), dtype)


def _raised_cosine(mean: float, window_length: Any, periodic: Any, dtype: Any) -> Tensor:
    places, length = _places(window_length)
    period = where(convert(periodic, dtypes.bool_) & equal(length % 2, 0), length, length - 1)
    window = mean - (1 - mean) * cos(2 * math.pi * places / period)
    return _as_floats(where(equal(length, 1), 1, window), dtype)


def _places(window_length: Any) -> tuple[Tensor, Tensor]:
    """The positions of the samples, and their number, in float64."""
    length = count_argument(window_length, "window_length", 0)[0]
    return cast(sequences.range(length), dtypes.float64), cast(length, dtypes.float64)


def _as_floats(window: Tensor, dtype: Any) -> Tensor:
    require("A window", dtypes.as_dtype(dtype), FLOAT)
    return cast(window, dtype)
