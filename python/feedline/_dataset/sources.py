"""Data sets that start a pipeline from values in memory."""

from __future__ import annotations

import os
from functools import reduce
from typing import TYPE_CHECKING, Any

from feedline._base import dtypes, nest, urls
from feedline._base.urls import StorageOptions
from feedline._dataset.base import DatasetBase, dataset_of
from feedline._dataset.combining import Combining
from feedline._dataset.unbatching import leading_size, unbatch_node
from feedline._plan.node import UNKNOWN, Node, new_counter
from feedline._plan.positions import IN_MEMORY
from feedline._storage import files as _files
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec
from feedline._values.tensor import TENSORS

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset


class Sources(DatasetBase):
    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """An element for each index along the first axis of a nest of tensors.

        They may be sparse or ragged. A list of data sets gives each of them as an element.
        Arrays are copied, so they may be changed afterwards.
        """
        if isinstance(tensors, list) and tensors and isinstance(tensors[0], DatasetBase):
            return reduce(Combining.concatenate, map(Sources.from_tensors, tensors))
        element = structure.as_element(tensors)
        leaves = nest.flatten(element)
        size = leading_size(structure.specs_of(element))
        length = UNKNOWN if size is None else size
        if not all(isinstance(leaf, TENSORS) for leaf in leaves):
            whole = Sources.from_tensors(element)._node
            return dataset_of(unbatch_node(whole).replace(cardinality=length, note=IN_MEMORY))
        spec = nest.map_structure(lambda leaf: TensorSpec(leaf.shape[1:], leaf.dtype), element)
        attrs = {"tensors": leaves, "counter": new_counter()}
        return dataset_of(Node("slices", [], attrs, spec, length))

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """One element: a copy of `tensors`."""
        element = structure.as_element(tensors)
        if any(isinstance(leaf, DatasetBase) for leaf in nest.flatten(element)):
            # In a function, the inner plans stay open to the planner and to pickle.
            return Sources.from_tensors(()).map(lambda: element)
        spec = structure.specs_of(element)
        attrs = {"tensors": structure.to_components(spec, element), "counter": new_counter()}
        return dataset_of(Node("from_tensors", [], attrs, spec, 1))

    @staticmethod
    def list_files(
        file_pattern: Any,
        shuffle: bool | None = None,
        seed: Any = None,
        name: str | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> Dataset:
        """The names that match one or more glob patterns, sorted and then, by default, shuffled.

        The patterns are matched now, and `**` matches across folders. A file that several match is
        listed once. Caches, unfinished files, markers such as `_SUCCESS`, and the sidecars of
        record files are left out. A reader without `storage_options` uses the ones given here.

        Raises `InvalidArgumentError` if nothing matches, `NotFoundError` if a shard is missing
        from a series, and `FailedPreconditionError` for two generations of shards.
        """
        names = _files.match_files(file_pattern, storage_options)
        files = Sources.from_tensor_slices(convert(list(map(os.fsencode, names)), dtypes.string))
        vars(files._node)["listing"] = urls.Listing(names)
        return files.shuffle(len(names), seed) if shuffle is None or shuffle else files
