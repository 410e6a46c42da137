"""A dataset as input to Keras 3."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np

from feedline._adapters.keras_private import Adapter
from feedline._adapters.leaves import dense_leaves, dense_start
from feedline._adapters.staging import StagedIterator
from feedline._dataset.dataset import Dataset
from feedline._dataset.sharing.loaders import to_be_divided
from feedline._dataset.sharing.shares import divisions
from feedline._plan.stage import Share
from feedline._plan.stages.distribute import Distribute
from feedline._values.spec import TensorSpec


class KerasDataset(Adapter):
    """What `Dataset.to_keras` returns."""

    def __init__(self, dataset: Dataset) -> None:
        if keras.backend.backend() not in ("jax", "torch"):
            raise ValueError(
                f"to_keras needs Keras's JAX or PyTorch back end, not {keras.backend.backend()!r}. "
                "Set KERAS_BACKEND to jax or torch before importing Keras."
            )
        self._dataset = dataset
        self._divided: dict[Share, Dataset] = {}
        for leaf in dense_leaves(dataset.element_spec, "to_keras"):
            if leaf.is_text:
                raise leaf.refusal("to_keras", "Turn it into numbers in a map, or drop it.")
            if isinstance(leaf.spec, TensorSpec) and leaf.spec.shape.rank == 0:
                raise leaf.refusal("to_keras", "Keras takes batches: call batch first.")

    def _length(self) -> int:
        return int(self._dataset.cardinality().numpy())

    def _epoch(self, *, for_jax: bool) -> Iterator[Any]:
        # As a generator it begins no epoch for an iterator that Keras makes and never reads. It is
        # one ahead since Keras stops at the last batch, and a cache is kept only after the end.
        if for_jax:
            from feedline._adapters.jax_numbers import narrowed  # JAX is optional
        start = dense_start(self._dataset.element_spec, narrowed if for_jax else lambda x, _: x)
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
        """This process's part of each batch, if Keras expects the dataset to be divided for it."""
        distribution = keras.distribution.distribution()
        if distribution is None or not distribution.auto_shard_dataset:
            return None
        share = Share(distribution.data_shard_id, distribution.num_data_shards)
        taken = divisions(self._dataset._node)
        for node, other in taken.items():
            if isinstance(node, Distribute) and other.total > 1 and other != share:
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
