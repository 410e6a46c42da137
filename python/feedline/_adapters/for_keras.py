"""A data set as input to Keras 3.

Keras's public `PyDataset` is read by index and must know its length, so this is a `DataAdapter`,
which Keras also accepts as it is.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
from keras.src.trainers.data_adapters import data_adapter_utils
from keras.src.trainers.data_adapters.data_adapter import DataAdapter
from keras.src.trainers.epoch_iterator import EpochIterator

from feedline._adapters.leaves import leaves_of, packer, require_dense
from feedline._adapters.staging import StagedIterator, Start
from feedline._dataset.dataset import Dataset
from feedline._dataset.sharing.dealers import to_be_divided
from feedline._dataset.sharing.shares import Share, divisions
from feedline._values.spec import TensorSpec


class KerasDataset(DataAdapter):  # type: ignore[misc]
    """What `Dataset.to_keras` returns."""

    batch_size = has_partial_batch = partial_batch_size = None

    def __init__(self, dataset: Dataset) -> None:
        if keras.backend.backend() not in ("jax", "torch"):
            raise ValueError(
                f"to_keras needs Keras's JAX or PyTorch back end, not {keras.backend.backend()!r}. "
                "Set KERAS_BACKEND to jax or torch before importing Keras."
            )
        self._dataset = dataset
        self._divided: dict[Share, Dataset] = {}
        self._leaves = leaves_of(dataset.element_spec)
        require_dense(self._leaves, "to_keras")
        for leaf in self._leaves:
            if leaf.is_text:
                raise leaf.refusal("to_keras", "Turn it into numbers in a map, or drop it.")
            if isinstance(leaf.spec, TensorSpec) and leaf.spec.shape.rank == 0:
                raise leaf.refusal("to_keras", "Keras takes batches: call batch first.")

    @property
    def num_batches(self) -> int | None:
        """The length, if it is known and finite."""
        _refuse_dropped_arguments(sys._getframe(1).f_locals)
        length = int(self._dataset.cardinality().numpy())
        return length if length >= 0 else None

    def on_epoch_end(self) -> None:
        """Makes Keras forget the length that it has counted, or it would cut longer epochs."""
        epochs = sys._getframe(1).f_locals.get("self")
        if isinstance(epochs, EpochIterator):
            epochs._num_batches = self.num_batches

    def get_numpy_iterator(self) -> Iterator[Any]:
        """One pass, as numpy arrays."""
        return self._batches(self._as_arrays(lambda array, leaf: array))

    def get_jax_iterator(self, super_batch: int | None = None) -> Iterator[Any]:
        """One pass, with `super_batch` batches stacked for each call of the step."""
        from feedline._adapters.jax_numbers import narrowed

        batches = self._batches(self._as_arrays(narrowed))
        if super_batch:
            batches = data_adapter_utils.super_batch_iterator(batches, super_batch)
        return batches

    def get_torch_dataloader(self) -> Any:
        """One pass, as tensors."""
        return data_adapter_utils.get_torch_dataloader(self.get_numpy_iterator())

    def _as_arrays(self, convert: Callable[..., Any]) -> Start:
        pack = packer(self._dataset.element_spec)

        def start(components: Sequence[Any]) -> Callable[[], Any]:
            values = [
                convert(components[leaf.columns.start], leaf) if leaf.dtypes else None
                for leaf in self._leaves
            ]
            return lambda: pack(values)

        return start

    def _batches(self, start: Start) -> Iterator[Any]:
        # As a generator it begins no pass for an iterator that Keras makes and never reads. It is
        # one ahead since Keras stops at the last batch, and a cache is kept only after the end.
        share = self._share_to_take()
        if share is None:
            yield from StagedIterator(self._dataset, None, start, 1)
            return
        if share not in self._divided:
            self._divided[share] = Dataset(to_be_divided(self._dataset._node, "Keras", share))
        yield from StagedIterator(
            self._divided[share], None, lambda batch: start(_rows_of(batch, share)), 1
        )

    def _share_to_take(self) -> Share | None:
        """This process's part of each batch, if Keras expects the data set to be divided for it."""
        distribution = keras.distribution.distribution()
        if distribution is None or not distribution.auto_shard_dataset:
            return None
        share = Share(distribution.data_shard_id, distribution.num_data_shards)
        taken = divisions(self._dataset._node)
        for node, other in taken.items():
            if node.kind == "distribute" and other.total > 1 and other != share:
                raise ValueError(
                    f"Keras gives this process share {share.number} of {share.total} of the data, "
                    f"but distribute takes share {other.number} of {other.total}. Call "
                    f"distribute({share.number}, {share.total}), or leave it out."
                )
        return None if share.total == 1 or share in taken.values() else share


def _rows_of(batch: Sequence[Any], share: Share) -> list[Any]:
    for array in batch:
        if len(array) % share.total:
            raise ValueError(
                f"Keras cannot divide a batch of {len(array)} among {share.total} processes. If "
                "this is a short last batch, batch with drop_remainder=True, or call distribute() "
                "before batch."
            )
    return [np.split(array, share.total)[share.number] for array in batch]


def _refuse_dropped_arguments(caller: dict[str, Any]) -> None:
    """Keras drops these silently when it is given an adapter, and then asks for its length."""
    if "steps_per_execution" not in caller:
        return
    for name in ("y", "sample_weight", "class_weight"):
        if caller.get(name) is not None:
            raise ValueError(
                f"Keras ignores {name} for a data set from to_keras. Use a map that returns "
                "(inputs, targets, sample_weights) instead."
            )
