"""Decoding and encoding WAV files."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.tensor import Tensor


class DecodeWav(NamedTuple):
    """Samples of shape [samples, channels], and how many there are in a second."""

    audio: Tensor
    sample_rate: Tensor


def decode_wav(
    contents: Any, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> DecodeWav:
    """The float32 samples of a WAV file, in the shape [samples, channels], and its sample rate.

    The file may hold integers of 8, 16, 24 or 32 bits, floats, A-law or mu-law. Floats stay as they
    are, and the others are scaled to the range from -1 to 1.

    Args:
        contents: The bytes of one file.
        desired_channels: How many channels to give, or -1 for all. The first ones are kept, without
            mixing. If the file has too few, its last one is repeated.
        desired_samples: How many samples to give, or -1 for all. A short file is filled with zeros.

    Raises:
        errors.InvalidArgumentError: If the file is cut short, compressed, or no WAV file.
    """
    file = convert(contents, dtypes.string)
    static.with_rank(file.shape, 0, "decode_wav takes one file")
    samples, channels = operator.index(desired_samples), operator.index(desired_channels)
    if min(samples, channels) < -1:
        raise ShapeError("desired_channels and desired_samples must be -1 or more.")
    shape = [None if size == -1 else size for size in (samples, channels)]
    operation = Operation("decode_wav", {"samples": samples, "channels": channels})
    return DecodeWav(*apply_all(operation, [file], [(dtypes.float32, shape), (dtypes.int32, [])]))


def encode_wav(audio: Any, sample_rate: Any, name: str | None = None) -> Tensor:
    """The bytes of a WAV file with 16-bit samples.

    Args:
        audio: float32 samples of shape [samples, channels]. They are limited to between -1 and 1.
        sample_rate: The number of samples in a second.

    Raises:
        ValueError: If `audio` is not a matrix.

    Example:
        >>> file = tf.audio.encode_wav([[0.5], [-0.25]], 16000)
        >>> tf.audio.decode_wav(file).audio.numpy().tolist()
        [[0.5], [-0.25]]
    """
    samples = convert(audio, dtypes.float32)
    static.with_rank(samples.shape, 2, "audio must be [samples, channels]")
    rate = static.integers(convert(sample_rate, dtypes.int32), "sample_rate", 0)
    return apply("encode_wav", [samples, rate], dtypes.string, [])
