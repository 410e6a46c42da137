"""How a `Dataset` reaches the adapters for PyTorch, JAX and Keras, which are a later layer."""

from __future__ import annotations

import importlib.util
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from feedline._base import namespace

if TYPE_CHECKING:
    from torch.utils.data import IterableDataset

    from feedline._dataset.iterator import Iterator

    class TorchDataset(IterableDataset[Any]):
        def __iter__(self) -> Iterator: ...
        def __len__(self) -> int: ...
        def set_epoch(self, epoch: int) -> None: ...

    class JaxDataset(Protocol):
        def __iter__(self) -> Iterator: ...
        def __len__(self) -> int: ...

    class KerasDataset(Protocol):
        @property
        def num_batches(self) -> int | None: ...


def adapter(package: str) -> Callable[..., Any]:
    """The class that hands a dataset to `package`."""
    if sys.modules.get(package) is None and importlib.util.find_spec(package) is None:
        message = f"to_{package} needs {package}: pip install {package}"
        raise ModuleNotFoundError(message, name=package)
    return namespace.load_adapter(package)


def prefetch_depth(prefetch: int) -> int:
    if operator.index(prefetch) < 0:
        raise ValueError(f"prefetch must be at least 0, not {prefetch}.")
    return operator.index(prefetch)
