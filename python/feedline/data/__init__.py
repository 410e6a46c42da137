"""Datasets."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._base.options import Options as Options, ThreadingOptions as ThreadingOptions
from feedline._dataset.dataset import Dataset as Dataset
from feedline._dataset.files import (
    FixedLengthRecordDataset as FixedLengthRecordDataset,
    TextLineDataset as TextLineDataset,
    TFRecordDataset as TFRecordDataset,
)
from feedline._dataset.iterator import Iterator as Iterator, NumpyIterator as NumpyIterator
from feedline._dataset.iterator_spec import IteratorSpec as IteratorSpec
from feedline._dataset.resume.gathering import gather_states as gather_states
from feedline._plan import stage as _stage
from feedline._plan.fields import AUTOTUNE as AUTOTUNE
from feedline._plan.stages.nested import DatasetSpec as DatasetSpec

INFINITE_CARDINALITY = _stage.INFINITE
UNKNOWN_CARDINALITY = _stage.UNKNOWN

if _typing.TYPE_CHECKING:
    from feedline.data import experimental as experimental
else:
    __getattr__, __dir__ = _namespace.lazy(__name__)
