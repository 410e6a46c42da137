"""Data sets."""

import typing as _typing

from feedline import _namespace
from feedline._data.base import AUTOTUNE as AUTOTUNE, DatasetSpec as DatasetSpec
from feedline._data.dataset import Dataset as Dataset
from feedline._data.files import TFRecordDataset as TFRecordDataset
from feedline._data.iterator import Iterator as Iterator, NumpyIterator as NumpyIterator
from feedline._data.plain_files import (
    FixedLengthRecordDataset as FixedLengthRecordDataset,
    TextLineDataset as TextLineDataset,
)
from feedline._options import Options as Options, ThreadingOptions as ThreadingOptions
from feedline._plan import node as _node

INFINITE_CARDINALITY = _node.INFINITE
UNKNOWN_CARDINALITY = _node.UNKNOWN

if _typing.TYPE_CHECKING:
    from feedline.data import experimental as experimental
else:
    __getattr__, __dir__ = _namespace.lazy(__name__)
