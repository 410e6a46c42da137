"""`as_numpy`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from feedline._base import nest
from feedline._dataset.dataset import Dataset
from feedline._values.ragged import RaggedTensor
from feedline._values.spec import TensorSpec


def as_numpy(dataset: Any) -> Any:
    """Converts tensors to numpy values, and datasets to iterables of numpy values.

    The iterables can be iterated again and have `len`. A dataset within an element becomes such an
    iterable too. Ragged tensors stay as they are.

    Args:
        dataset: A dataset or a tensor, or a list, tuple or dict of them.

    Raises:
        TypeError: It holds something else.

    Example:
        >>> [int(number) for number in fl.tfds.as_numpy(fl.data.Dataset.range(3))]
        [0, 1, 2]
    """
    return nest.map_structure(_converted, dataset)


def _converted(value: Any) -> Any:
    if isinstance(value, Dataset):
        return _Iterable(value)
    if value is None or isinstance(value, RaggedTensor):
        return value
    if not hasattr(value, "numpy"):
        raise TypeError(f"as_numpy takes datasets and tensors, not {type(value).__name__}.")
    return np.asarray(value) if isinstance(value, np.ndarray) and value.ndim else value.numpy()


class _Iterable:
    def __init__(self, dataset: Dataset) -> None:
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
