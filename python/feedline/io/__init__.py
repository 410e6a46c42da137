"""Feature specs, parsers, decoders, writers and files."""

import typing as _typing

from feedline import _namespace
from feedline._io.features import (
    FixedLenFeature as FixedLenFeature,
    FixedLenSequenceFeature as FixedLenSequenceFeature,
    RaggedFeature as RaggedFeature,
    SparseFeature as SparseFeature,
    VarLenFeature as VarLenFeature,
)
from feedline._io.parsing import (
    parse_example as parse_example,
    parse_sequence_example as parse_sequence_example,
    parse_single_example as parse_single_example,
    parse_single_sequence_example as parse_single_sequence_example,
)
from feedline._io.writer import TFRecordOptions as TFRecordOptions, TFRecordWriter as TFRecordWriter
from feedline._ops.raw_bytes import decode_raw as decode_raw

if _typing.TYPE_CHECKING:
    from feedline.io import gfile as gfile
else:
    __getattr__, __dir__ = _namespace.lazy(__name__)
