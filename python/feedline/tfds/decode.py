"""What `decoders=` takes, to change how features are decoded."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._tfds.decoders import (
    PartialDecoding as PartialDecoding,
    SkipDecoding as SkipDecoding,
    make_decoder as make_decoder,
)

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
