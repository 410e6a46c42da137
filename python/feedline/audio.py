"""Decoding and encoding WAV files."""

from feedline._base import namespace as _namespace
from feedline._ops.signal.wav import decode_wav as decode_wav, encode_wav as encode_wav

_namespace.guard(__name__)
