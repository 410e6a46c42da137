"""Datasets, and the iterators of TensorFlow 1."""

from feedline.compat import _layering
from feedline.compat._graph.datasets import (
    Dataset,
    FixedLengthRecordDataset,
    TextLineDataset,
    TFRecordDataset,
)
from feedline.compat._graph.iterators import (
    Iterator,
    get_output_classes,
    get_output_shapes,
    get_output_types,
    make_initializable_iterator,
    make_one_shot_iterator,
)

__getattr__, __dir__ = _layering.over(__name__)
