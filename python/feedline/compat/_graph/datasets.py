"""Datasets that also have the methods of TensorFlow 1, as do all that are derived from them."""

from __future__ import annotations

import inspect
import os
from typing import Any

from feedline._base import dtypes
from feedline._dataset import dataset, files
from feedline._ops.shapes import ensure_shape
from feedline._plan.stage import UNKNOWN
from feedline._program.program import find
from feedline._storage import files as _files
from feedline._trace.control.python_functions import numpy_function
from feedline._values.tensor import Symbolic
from feedline.compat._graph import iterators
from feedline.compat._graph.building import as_version_1, in_graph

_GIVE_TENSORS = ("cardinality", "get_single_element", "reduce")


class Dataset(iterators.Described, dataset.Dataset):
    """A `feedline.data.Dataset` that may be built on a graph's tensors, and makes iterators."""

    @staticmethod
    @in_graph
    def list_files(
        file_pattern: Any,
        shuffle: bool | None = None,
        seed: Any = None,
        name: str | None = None,
        *,
        storage_options: Any = None,
    ) -> Any:
        """The names that match, shuffled by default. A graph's pattern is matched when it runs."""
        if next(find(file_pattern, Symbolic), None) is None:
            return dataset.Dataset.list_files(
                file_pattern, shuffle, seed, storage_options=storage_options
            )

        def matches(patterns: Any) -> list[Any]:
            return [[os.fsencode(path) for path in _files.match_files(patterns, storage_options)]]

        names = ensure_shape(numpy_function(matches, [file_pattern], dtypes.string), [None])
        listed = dataset.Dataset.from_tensor_slices(names)
        return listed.shuffle(UNKNOWN, seed) if shuffle is None or shuffle else listed

    def make_one_shot_iterator(self) -> iterators.Iterator:
        """An iterator that makes one epoch in each session, and needs no initializer."""
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        """An iterator that starts an epoch whenever its `initializer` is run."""
        return iterators.make_initializable_iterator(self, shared_name)


@as_version_1.register
def _(result: dataset.Dataset) -> Dataset:
    return result if isinstance(result, Dataset) else Dataset(result._node)


def _inherit_in_graph() -> None:
    for name, method in inspect.getmembers(dataset.Dataset, inspect.isfunction):
        if name in _GIVE_TENSORS or method.__annotations__.get("return") == "Dataset":
            wrapped: Any = in_graph(method)
            is_static = isinstance(inspect.getattr_static(dataset.Dataset, name), staticmethod)
            if not name.startswith("_") and name not in vars(Dataset):
                setattr(Dataset, name, staticmethod(wrapped) if is_static else wrapped)


_inherit_in_graph()


class TFRecordDataset(files.TFRecordDataset, Dataset):
    """`feedline.data.TFRecordDataset`, with the methods of this namespace's `Dataset`."""


class TextLineDataset(files.TextLineDataset, Dataset):
    """`feedline.data.TextLineDataset`, with the methods of this namespace's `Dataset`."""


class FixedLengthRecordDataset(files.FixedLengthRecordDataset, Dataset):
    """`feedline.data.FixedLengthRecordDataset`, with the methods of this namespace's `Dataset`."""
