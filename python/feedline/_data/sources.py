"""Data sets that start a pipeline from values in memory."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from feedline import _dtypes, _files, _nest
from feedline._data.base import DatasetBase, dataset_of
from feedline._failures import DTypeError, ShapeError
from feedline._plan.node import UNKNOWN, Node, new_counter
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec
from feedline._values.tensor import TENSORS

if TYPE_CHECKING:
    from feedline._data.dataset import Dataset


class Sources(DatasetBase):
    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """An element for each index along the first axis of a nest of tensors.

        A contiguous numpy array is not copied, so do not change it while the data set is in use.
        """
        element = structure.as_element(tensors)
        leaves = _nest.flatten(element)
        if not leaves or not all(isinstance(leaf, TENSORS) for leaf in leaves):
            raise DTypeError("from_tensor_slices takes a nest of one or more dense tensors.")
        if any(leaf.shape.rank == 0 for leaf in leaves):
            raise ShapeError("from_tensor_slices cannot slice a scalar.")
        lengths = {leaf.shape[0] for leaf in leaves} - {None}
        if len(lengths) > 1:
            raise ShapeError(f"The tensors differ in their first size: {sorted(lengths)}.")
        spec = _nest.map_structure(lambda leaf: TensorSpec(leaf.shape[1:], leaf.dtype), element)
        attrs = {"tensors": leaves, "counter": new_counter()}
        return dataset_of(Node("slices", [], attrs, spec, lengths.pop() if lengths else UNKNOWN))

    @staticmethod
    def list_files(
        file_pattern: Any, shuffle: bool | None = None, seed: Any = None, name: str | None = None
    ) -> Dataset:
        """The names that match one or more glob patterns, sorted and then, by default, shuffled.

        The patterns are matched now. Raises `InvalidArgumentError` if nothing matches.
        """
        names = [os.fsencode(path) for path in _files.match_files(file_pattern)]
        files = Sources.from_tensor_slices(convert(names, _dtypes.string))
        return files.shuffle(len(names), seed) if shuffle is None or shuffle else files
