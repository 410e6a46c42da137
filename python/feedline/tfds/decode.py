"""What `decoders=` takes, to change how features are decoded."""

from feedline._base import namespace as _namespace
from feedline._tfds.decoders import (
    Decoder as Decoder,
    PartialDecoding as PartialDecoding,
    SkipDecoding as SkipDecoding,
    make_decoder as make_decoder,
)

_namespace.guard(__name__)
