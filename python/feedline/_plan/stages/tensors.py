"""Sources of values in memory."""

from __future__ import annotations

from functools import reduce
from typing import Any

from feedline._base import nest
from feedline._plan.node import UNKNOWN, Node, new_counter
from feedline._plan.positions import IN_MEMORY
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.nested import DatasetBase
from feedline._plan.stages.unbatch import leading_size, unbatch
from feedline._storage.files import refuse_suspects
from feedline._values import structure
from feedline._values.spec import TensorSpec
from feedline._values.tensor import TENSORS


def from_tensor_slices(tensors: Any) -> Node:
    if isinstance(tensors, list) and tensors and isinstance(tensors[0], DatasetBase):
        return reduce(concatenate, map(from_tensors, tensors))
    refuse_suspects(tensors)  # a reader would get these names one at a time
    element = structure.as_element(tensors)
    leaves = nest.flatten(element)
    size = leading_size(structure.specs_of(element))
    length = UNKNOWN if size is None else size
    if not all(isinstance(leaf, TENSORS) for leaf in leaves):
        whole = from_tensors(element)
        return unbatch(whole).replace(cardinality=length, note=IN_MEMORY)
    spec = nest.map_structure(lambda leaf: TensorSpec(leaf.shape[1:], leaf.dtype), element)
    attrs = {"tensors": leaves, "counter": new_counter()}
    return Node("slices", [], attrs, spec, length)


def from_tensors(tensors: Any) -> Node:
    element = structure.as_element(tensors)
    if any(isinstance(leaf, DatasetBase) for leaf in nest.flatten(element)):
        # In a function, the inner plans stay open to the planner and to pickle.
        return mapped(from_tensors(()), lambda: element)
    spec = structure.specs_of(element)
    attrs = {"tensors": structure.to_components(spec, element), "counter": new_counter()}
    return Node("from_tensors", [], attrs, spec, 1)
