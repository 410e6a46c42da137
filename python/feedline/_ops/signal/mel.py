"""The mel scale, on which equal steps of pitch sound equally large."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import shapes
from feedline._ops.broadcasting import FLOAT, require
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum, minimum
from feedline._ops.float_functions import log, rsqrt
from feedline._ops.patterns import linspace
from feedline._ops.signal.frames import count_argument
from feedline._ops.signal.transforms import dct
from feedline._values.convert import convert, static_value
from feedline._values.tensor import TENSORS, Tensor


def linear_to_mel_weight_matrix(
    num_mel_bins: Any = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: Any = 125.0,
    upper_edge_hertz: Any = 3800.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The matrix that a spectrogram is multiplied by to give a mel spectrogram.

    Each column is a triangle that peaks at 1. The triangles are spaced evenly on HTK's mel scale.

    Args:
        num_mel_bins: The number of columns.
        num_spectrogram_bins: The number of rows, which is `fft_length // 2 + 1`.
        sample_rate: The number of samples in a second.
        lower_edge_hertz: Where the first triangle starts.
        upper_edge_hertz: Where the last triangle ends.
        dtype: A float dtype.

    Raises:
        ValueError: Unless the edges rise, and lie between 0 and half of the sample rate.
    """
    dtype = dtypes.as_dtype(dtype)
    require("linear_to_mel_weight_matrix", dtype, FLOAT)
    bands = count_argument(num_mel_bins, "num_mel_bins")[0]
    low, high = convert(lower_edge_hertz, dtype), convert(upper_edge_hertz, dtype)
    nyquist = cast(sample_rate, dtype) / 2
    # A file's own rate may be too low for the last bands, which are then empty.
    _check_edges(low, high, high if isinstance(sample_rate, TENSORS) else nyquist)

    pitches = _to_mel(linspace(convert(0, dtype), nyquist, num_spectrogram_bins))[:, None]
    corners = linspace(_to_mel(low), _to_mel(high), bands + 2)
    starts, peaks, ends = corners[:-2], corners[1:-1], corners[2:]
    rising, falling = (pitches - starts) / (peaks - starts), (ends - pitches) / (ends - peaks)
    return convert(maximum(minimum(rising, falling), 0))


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Tensor:
    """The mel-frequency cepstral coefficients, scaled as HTK scales them. Most users keep 13.

    Args:
        log_mel_spectrograms: float32 or float64 values, with the mel bands in the last axis.
    """
    cepstrum = dct(log_mel_spectrograms)
    return cepstrum * rsqrt(cast(2 * shapes.shape(cepstrum)[-1], cepstrum.dtype))


def _to_mel(hertz: Tensor) -> Tensor:
    return convert(1127 * log(1 + hertz / 700))


def _check_edges(low: Tensor, high: Tensor, limit: Tensor) -> None:
    first, last, most = (static_value(each) for each in (low, high, limit))
    if first is None or last is None or most is None or 0 <= first < last <= most:
        return
    raise ShapeError(
        f"The edges must rise from 0 or more to at most half of the sample rate, but they are "
        f"{first} and {last} Hz."
    )
