"""A data set as an iterable of JAX arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from feedline._adapters.jax_numbers import narrowed
from feedline._adapters.leaves import Leaf, leaves_of, packer, require_dense
from feedline._adapters.staging import StagedIterator
from feedline._base import nest
from feedline._dataset.dataset import Dataset
from feedline._plan.stages.arguments import by_leaf


class JaxDataset:
    """What `Dataset.to_jax` returns. Its iterators have `state_dict` and `load_state_dict`."""

    def __init__(self, dataset: Dataset, sharding: Any, prefetch: int) -> None:
        specs = dataset.element_spec
        self._leaves = leaves_of(specs)
        require_dense(self._leaves, "to_jax")
        self._places = by_leaf(specs, sharding, "sharding", spread=True)
        for place in nest.flatten(self._places):
            if not (place is None or isinstance(place, (jax.sharding.Sharding, jax.Device))):
                raise TypeError(f"sharding must be a Sharding or a device, not {place!r}.")
        self._dataset = dataset
        self._prefetch = prefetch
        self._pack = packer(specs)

    def __iter__(self) -> StagedIterator:
        return StagedIterator(self._dataset, None, self._start, self._prefetch)

    def __len__(self) -> int:
        return len(self._dataset)

    def __bool__(self) -> bool:
        return True

    def _start(self, components: Sequence[Any]) -> Callable[[], Any]:
        # JAX copies in the background.
        values = [
            _put(leaf, components[leaf.columns.start], place) if leaf.dtypes else None
            for leaf, place in zip(self._leaves, self._places, strict=True)
        ]
        return lambda: self._pack(values)


def _put(leaf: Leaf, component: Any, place: Any) -> Any:
    if leaf.is_text:
        return component
    array = narrowed(np.asarray(component), leaf)
    if not isinstance(place, jax.sharding.Sharding):
        return jax.device_put(array, place)
    try:
        return jax.make_array_from_process_local_data(place, array)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise ValueError(
            f"{leaf.name} has the shape {array.shape}, which the sharding cannot divide. If this "
            f"is a short last batch, batch with drop_remainder=True. JAX says: {error}"
        ) from None
