"""`as_numpy`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from feedline._base import nest
from feedline._dataset.base import DatasetBase
from feedline._values.ragged import RaggedTensor
from feedline._values.spec import TensorSpec


def as_numpy(dataset: Any) -> Any:
    """A nest of data sets and tensors, with an iterable for each data set and numpy for the rest.

    The iterables can be iterated again and have `len`. Their elements are converted likewise, so a
    nested data set is such an iterable too. Ragged tensors stay as they are.
    """
    return nest.map_structure(_converted, dataset)


def _converted(value: Any) -> Any:
    if isinstance(value, DatasetBase):
        return _Iterable(value)
    if value is None or isinstance(value, RaggedTensor):
        return value
    if not hasattr(value, "numpy"):
        raise TypeError(f"as_numpy takes data sets and tensors, not {type(value).__name__}.")
    return value.numpy()


class _Iterable:
    def __init__(self, dataset: DatasetBase) -> None:
        self._dataset = dataset

    @property
    def element_spec(self) -> Any:
        return self._dataset.element_spec

    def __len__(self) -> int:
        return len(self._dataset)

    def __iter__(self) -> Iterator[Any]:
        if all(type(spec) is TensorSpec for spec in nest.flatten(self.element_spec)):
            return self._dataset.as_numpy_iterator()
        iterator = iter(self._dataset)
        # As a part of `next`, so that Ctrl-C loses no element.
        build = iterator._build
        iterator._build = lambda components: as_numpy(build(components))
        return iterator
