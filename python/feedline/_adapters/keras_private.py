"""All that `to_keras` uses of Keras's private parts. check_keras.py fails when they change.

Keras's public `PyDataset` is read by index and must know its length, and a generator cannot begin
a second epoch. So a dataset is given to Keras as one of its own `DataAdapter`s.
"""

from __future__ import annotations

import sys
from typing import Any

from keras.src.trainers.data_adapters import data_adapter_utils
from keras.src.trainers.data_adapters.data_adapter import DataAdapter
from keras.src.trainers.epoch_iterator import EpochIterator


class Adapter(DataAdapter):  # type: ignore[misc]
    """A subclass gives `_length` and `_epoch`."""

    batch_size = has_partial_batch = partial_batch_size = None

    @property
    def num_batches(self) -> int | None:
        """The length, if it is known and finite."""
        # Keras drops these arguments silently for an adapter, and then asks for its length.
        caller = sys._getframe(1).f_locals
        for name in ("y", "sample_weight", "class_weight"):
            if "steps_per_execution" in caller and caller.get(name) is not None:
                raise ValueError(
                    f"Keras ignores {name} for a dataset from to_keras. Use a map that returns "
                    "(inputs, targets, sample_weights) instead."
                )
        length: int = self._length()
        return length if length >= 0 else None

    def on_epoch_end(self) -> None:
        """Makes Keras forget the length that it has counted, or it would cut longer epochs."""
        epochs = sys._getframe(1).f_locals.get("self")
        if isinstance(epochs, EpochIterator):
            epochs._num_batches = self.num_batches

    def get_numpy_iterator(self) -> Any:
        """One epoch, as numpy arrays."""
        return self._epoch(for_jax=False)

    def get_jax_iterator(self, super_batch: int | None = None) -> Any:
        """One epoch, with `super_batch` batches stacked for each call of the step."""
        batches = self._epoch(for_jax=True)
        if super_batch:
            return data_adapter_utils.super_batch_iterator(batches, super_batch)
        return batches

    def get_torch_dataloader(self) -> Any:
        """One epoch, as tensors."""
        return data_adapter_utils.get_torch_dataloader(self.get_numpy_iterator())
