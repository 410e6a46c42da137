"""Sources of values in memory."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from feedline._base import nest
from feedline._base.urls import Listing
from feedline._plan.fields import hint, local
from feedline._plan.stage import UNKNOWN, Source, Stage
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.nested import DatasetBase
from feedline._plan.stages.unbatch import leading_size, unbatch
from feedline._storage.files import refuse_suspects
from feedline._values import structure
from feedline._values.spec import TensorSpec
from feedline._values.tensor import TENSORS


class Slices(Source):
    """Gives the rows of `tensors`.

    Attributes:
        blanks: The columns that nothing reads. One scalar stands for all of their rows.
        listing: Where its strings were listed, if they are the names of files.
    """

    tensors: Sequence[Any]
    blanks: Sequence[int] = hint(default=())
    listing: Listing | None = local(default=None)

    name = "slices"
    has_positions = True

    def sized_by(self) -> Any:
        return next(each for at, each in enumerate(self.tensors) if at not in self.blanks)


class FromTensors(Source):
    """Gives `tensors` as one element."""

    tensors: Sequence[Any]

    name = "from_tensors"
    has_positions = True
    gives_data = False

    def length(self) -> int:
        return 1

    def only_element(self) -> Sequence[Any]:
        return self.tensors


def from_tensor_slices(tensors: Any) -> Stage:
    if isinstance(tensors, list) and tensors and isinstance(tensors[0], DatasetBase):
        return reduce(concatenate, map(from_tensors, tensors))
    refuse_suspects(tensors)  # a reader would get these names one at a time
    element = structure.as_element(tensors)
    leaves = nest.flatten(element)
    size = leading_size(structure.specs_of(element))
    length = UNKNOWN if size is None else size
    if not all(isinstance(leaf, TENSORS) for leaf in leaves):
        whole = from_tensors(element)
        return unbatch(whole).replace(cardinality=length, in_memory=True)
    spec = nest.map_structure(lambda leaf: TensorSpec(leaf.shape[1:], leaf.dtype), element)
    return Slices(tensors=leaves, spec=spec, cardinality=length)


def from_tensors(tensors: Any) -> Stage:
    element = structure.as_element(tensors)
    if any(isinstance(leaf, DatasetBase) for leaf in nest.flatten(element)):
        # In a function, the inner plans stay open to the planner and to pickle.
        return mapped(from_tensors(()), lambda: element)
    spec = structure.specs_of(element)
    return FromTensors(tensors=structure.to_components(spec, element), spec=spec)
