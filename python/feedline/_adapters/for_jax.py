"""A dataset as an iterable of JAX arrays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from feedline._adapters.jax_numbers import narrowed
from feedline._adapters.leaves import Leaf, dense_leaves, dense_start
from feedline._adapters.staging import StagedIterator
from feedline._base import nest
from feedline._dataset.dataset import Dataset
from feedline._plan.fields import by_leaf


class JaxDataset:
    """An iterable of JAX arrays, as `Dataset.to_jax` returns it.

    Each loop over it is the next epoch. Its iterators have `state_dict` and `load_state_dict`.
    """

    def __init__(self, dataset: Dataset, sharding: Any, prefetch: int) -> None:
        specs = dataset.element_spec
        dense_leaves(specs, "to_jax")
        self._places = by_leaf(specs, sharding, "sharding", spread=True)
        for place in nest.flatten(self._places):
            if not (place is None or isinstance(place, (jax.sharding.Sharding, jax.Device))):
                raise TypeError(f"sharding must be a Sharding or a device, not {place!r}.")
        self._dataset = dataset
        self._prefetch = prefetch

    def __iter__(self) -> StagedIterator:
        # JAX copies in the background.
        start = dense_start(self._dataset.element_spec, partial(_put, self._places))
        return StagedIterator(self._dataset, None, start, self._prefetch)

    def __len__(self) -> int:
        return len(self._dataset)

    def __bool__(self) -> bool:
        return True


def _put(places: Sequence[Any], component: Any, leaf: Leaf) -> Any:
    if leaf.is_text:
        return component
    array, place = narrowed(np.asarray(component), leaf), places[leaf.number]
    if not isinstance(place, jax.sharding.Sharding):
        return jax.device_put(array, place)
    try:
        return jax.make_array_from_process_local_data(place, array)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise ValueError(
            f"{leaf.name} has the shape {array.shape}, which the sharding cannot divide. If this "
            f"is a short last batch, batch with drop_remainder=True. JAX says: {error}"
        ) from None
