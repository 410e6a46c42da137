"""Hands a data set to a training framework."""

from __future__ import annotations

import importlib.util
import operator
import sys
from typing import TYPE_CHECKING, Any

from feedline._dataset.base import DatasetBase

if TYPE_CHECKING:
    from feedline._adapters.for_jax import JaxDataset
    from feedline._adapters.for_keras import KerasDataset
    from feedline._adapters.for_torch import TorchDataset


class Frameworks(DatasetBase):
    def to_torch(
        self, *, device: Any = None, pin_memory: bool = False, prefetch: int = 2
    ) -> TorchDataset:
        """A PyTorch `IterableDataset` of tensors that share the batches' memory.

        Loop over it, or give it to `DataLoader(..., batch_size=None)` or torchdata's
        `StatefulDataLoader`. Each loop is the next epoch, as `iterator(epoch=n)` gives it, with
        the same batches in the same order for any number of workers.

        Sparse values become sparse COO tensors, and ragged ones jagged nested tensors. Strings
        stay as `as_numpy_iterator` gives them.

        Args:
            device: Where to put the tensors. For CUDA they are pinned and copied on a side stream.
            pin_memory: Pins tensors that stay on the host. Without CUDA it does nothing.
            prefetch: How many elements are pinned or copied ahead of the one in use.

        A `DataLoader`'s workers can do neither: there, use its own `pin_memory`.
        """
        _require("torch", "to_torch")
        from feedline._adapters.for_torch import TorchDataset

        return TorchDataset(self, device, pin_memory, _depth(prefetch))

    def to_jax(self, sharding: Any = None, *, prefetch: int = 2) -> JaxDataset:
        """An iterable of JAX arrays, put on their devices `prefetch` elements ahead.

        `sharding` is a `jax.sharding.Sharding` or a device, or a nest of them like an element; the
        default is JAX's default device. If it spans several processes, each one's batch is its
        part of the global array. Each loop is a new pass, as with the data set itself.

        Unless `jax_enable_x64` is set, 64-bit values become 32-bit, and an integer that does not
        fit raises `OverflowError`. Strings stay on the host. Sparse and ragged values are refused.
        """
        _require("jax", "to_jax")
        from feedline._adapters.for_jax import JaxDataset

        return JaxDataset(self, sharding, _depth(prefetch))

    def to_keras(self) -> KerasDataset:
        """What Keras 3's `fit`, `evaluate` and `predict` take as `x` or as `validation_data`.

        The elements must be batches of dense numbers: `inputs`, `(inputs, targets)` or
        `(inputs, targets, sample_weights)`. Each epoch is a new pass. The back end must be JAX or
        PyTorch.
        """
        _require("keras", "to_keras")
        from feedline._adapters.for_keras import KerasDataset

        return KerasDataset(self)


def _require(package: str, method: str) -> None:
    if sys.modules.get(package) is None and importlib.util.find_spec(package) is None:
        raise ModuleNotFoundError(f"{method} needs {package}: pip install {package}", name=package)


def _depth(prefetch: int) -> int:
    if operator.index(prefetch) < 0:
        raise ValueError(f"prefetch must be at least 0, not {prefetch}.")
    return operator.index(prefetch)
