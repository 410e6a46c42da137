"""Transforms of a signal's frames, and their inverses."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import sequences, shapes, static
from feedline._ops.bits import left_shift
from feedline._ops.casts import cast
from feedline._ops.elementwise import divide_no_nan, square
from feedline._ops.gathering import gather
from feedline._ops.joining import concat, split
from feedline._ops.reductions import reduce_sum
from feedline._ops.segments import unsorted_segment_sum
from feedline._ops.signal.frames import count_argument, fitted, frame, overlap_and_add, with_axes
from feedline._ops.signal.transforms import dct, irfft, real_signal, rfft
from feedline._ops.signal.windows import hann_window, vorbis_window
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

WindowFunction = Callable[..., Tensor]


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: WindowFunction | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The complex spectrum of each frame, in the shape [..., frames, fft_length // 2 + 1].

    Args:
        signals: float32 or float64 samples, in the last axis.
        frame_length: The number of samples in a frame.
        frame_step: How far each frame starts after the one before.
        fft_length: Each frame is filled up with zeros to this length. By default it is the next
            power of two.
        window_fn: Takes a length and a `dtype`, and gives what each frame is multiplied by.
        pad_end: Also transforms the frames that reach beyond the signal's end.

    Example:
        >>> tf.signal.stft(tf.zeros([16000]), 400, 160).shape.as_list()
        [98, 257]
    """
    frames = frame(real_signal(signals, 1), frame_length, frame_step, pad_end)
    if window_fn is not None:
        frames *= window_fn(frame_length, dtype=frames.dtype)
    return rfft(frames, [_fft_length(fft_length, frame_length)])


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: WindowFunction | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """A signal from the spectra of its frames. It undoes `stft` with `inverse_stft_window_fn`.

    Args:
        stfts: Complex values of shape [..., frames, fft_length // 2 + 1].
        frame_length: The number of samples in a frame.
        frame_step: How far each frame starts after the one before.
        fft_length: As it was for `stft`.
        window_fn: Takes a length and a `dtype`, and gives what each frame is multiplied by.
    """
    frames = irfft(with_axes(stfts, 2), [_fft_length(fft_length, frame_length)])
    frames = fitted(frames, frame_length)
    if window_fn is not None:
        frames *= window_fn(frame_length, dtype=frames.dtype)
    return overlap_and_add(frames, frame_step)


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: WindowFunction = hann_window, name: str | None = None
) -> WindowFunction:
    """The `window_fn` with which `inverse_stft` gives back all but the ends of a signal.

    Args:
        frame_step: As it was for `stft`.
        forward_window_fn: The `window_fn` that `stft` had.
    """

    def inverse_window(frame_length: Any, dtype: Any) -> Tensor:
        window = forward_window_fn(frame_length, dtype=dtype)
        # Samples that lie a whole number of steps apart are added to each other.
        phases = sequences.range(frame_length) % frame_step
        gains = unsorted_segment_sum(square(window), phases, frame_step)
        return divide_no_nan(window, gather(gains, phases))

    return inverse_window


def mdct(
    signals: Any,
    frame_length: Any,
    window_fn: WindowFunction | None = vorbis_window,
    pad_end: bool = False,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The modified discrete cosine transform, in the shape [..., frames, frame_length // 2].

    Args:
        signals: float32 or float64 samples, in the last axis.
        frame_length: The number of samples in a frame. Frames overlap by half.
        window_fn: Takes a length and a `dtype`, and gives what each frame is multiplied by.
        pad_end: Also transforms the frames that reach beyond the signal's end.
        norm: None or "ortho", as for `dct`.

    Raises:
        ValueError: If `frame_length` is no multiple of 4.
    """
    length, known = count_argument(frame_length, "frame_length")
    if known is not None and known % 4:
        raise ShapeError(f"frame_length must be a multiple of 4, unlike {known}.")
    frames = frame(real_signal(signals, 1), length, length // 2, pad_end)
    a, b, c, d = split(_windowed_for_mdct(frames, length, window_fn), 4, -1)
    return dct(concat([-c[..., ::-1] - d, a - b[..., ::-1]], -1), 4, norm=norm)


def inverse_mdct(
    mdcts: Any,
    window_fn: WindowFunction | None = vorbis_window,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Undoes `mdct`, except for half a frame at each end of the signal.

    Args:
        mdcts: float32 or float64 values of shape [..., frames, frame_length // 2].
        window_fn: As it was for `mdct`.
        norm: As it was for `mdct`.
    """
    folded = dct(with_axes(mdcts, 2), 4, norm=norm)
    step = shapes.shape(folded)[-1]
    if norm is None:
        folded /= cast(2 * step, folded.dtype)
    first, second = split(folded, 2, -1)
    frames = concat([second, -folded[..., ::-1], -first], -1)
    return overlap_and_add(_windowed_for_mdct(frames, 2 * step, window_fn), step)


def _windowed_for_mdct(frames: Tensor, length: Tensor, window_fn: WindowFunction | None) -> Tensor:
    if window_fn is None:
        return frames * math.sqrt(0.5)
    return frames * window_fn(length, dtype=frames.dtype)


def _fft_length(given: Any, frame_length: Any) -> Tensor:
    if given is not None:
        return static.integers(given, "fft_length", 0)
    length = cast(frame_length, dtypes.int32)
    too_small = left_shift(1, sequences.range(31)) < length
    return convert(left_shift(1, reduce_sum(cast(too_small, dtypes.int32))))
