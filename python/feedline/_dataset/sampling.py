"""Data sets that take each element from one of several others."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._dataset.base import DatasetBase, dataset_of, flag_setting
from feedline._dataset.combining import Combining, common_spec, nodes_of
from feedline._dataset.numbers import Numbers
from feedline._ops.casts import cast
from feedline._ops.shapes import ensure_shape
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Tensor

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset

_CHOICES_AT_ONCE = 512


class Sampling(DatasetBase):
    @staticmethod
    def choose_from_datasets(
        datasets: Any, choice_dataset: Any, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each integer in `choice_dataset`, the next element of the data set at that index.

        When a data set that has run out is chosen, this ends. If `stop_on_empty_dataset` is false,
        that choice is passed over instead, until all have run out.
        """
        sources = nodes_of(list(datasets), "choose_from_datasets")
        (choices,) = nodes_of([choice_dataset], "choose_from_datasets")
        spec = choices.spec
        if not (
            type(spec) is TensorSpec and spec.dtype.is_integer and spec.shape.is_compatible_with(())
        ):
            raise DTypeError(f"choice_dataset must give integer scalars, not {spec}.")
        endless = [each.cardinality == INFINITE for each in sources]
        is_endless = all(endless) if stop_on_empty_dataset else any(endless)
        length = INFINITE if is_endless and choices.cardinality == INFINITE else UNKNOWN
        attrs = {"stop_on_empty": flag_setting(stop_on_empty_dataset)}
        barren = all(each.barren for each in sources)
        inputs = [choices, *sources]
        return dataset_of(
            Node("choose", inputs, attrs, common_spec(sources), length, barren=barren)
        )

    @staticmethod
    def sample_from_datasets(
        datasets: Any,
        weights: Any = None,
        seed: Any = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: Any = None,
    ) -> Dataset:
        """Takes each element from one of `datasets` at random. Seeded choices are TensorFlow's.

        `weights` has a number for each data set, in proportion to which it is chosen, or is a data
        set with such a vector for each choice. By default all weigh the same.

        When one runs out the others go on, so the mixture changes. With `stop_on_empty_dataset`,
        this ends instead when that one is next chosen.
        """
        sources = [dataset_of(each) for each in nodes_of(list(datasets), "sample_from_datasets")]
        seeds = partial(Numbers.random, seed, rerandomize_each_iteration)
        if isinstance(weights, DatasetBase):
            vectors = dataset_of(weights._node).map(partial(_spread_weights, len(sources)))
            choices = Combining.zip(vectors, seeds().batch(2)).map(_choose)
            return Sampling.choose_from_datasets(sources, choices.unbatch(), stop_on_empty_dataset)
        vector = _weights(len(sources), np.ones(len(sources)) if weights is None else weights)
        if isinstance(vector, Eager):
            known = vector.numpy()
            if not (np.isfinite(known) & (known >= 0)).all():
                raise ShapeError(f"weights must be finite and not negative: {known.tolist()}.")
            # What is never chosen would never be seen to run out.
            chosen = [each for each, weight in zip(sources, known, strict=True) if weight > 0]
            if len(chosen) < 2:
                return chosen[0] if chosen else sources[0].take(0)
            sources, vector = chosen, convert(known[known > 0])
        choices = seeds().batch(2 * _CHOICES_AT_ONCE).map(partial(_choose, vector))
        return Sampling.choose_from_datasets(sources, choices.unbatch(), stop_on_empty_dataset)


def _weights(count: int, weights: Any) -> Tensor:
    vector = convert(weights, hint=dtypes.float64)
    is_real = vector.dtype.is_floating or vector.dtype.is_integer
    if not is_real or not vector.shape.is_compatible_with([count]):
        raise DTypeError(
            f"weights must be {count} numbers, one for each data set, "
            f"not {vector.dtype.name} {vector.shape}."
        )
    return ensure_shape(cast(vector, dtypes.float64), [count])


def _spread_weights(count: int, *weights: Any) -> Tensor:
    return _weights(count, weights[0] if len(weights) == 1 else list(weights))


def _choose(weights: Tensor, seeds: Tensor) -> Tensor:
    return apply("weighted_choices", [seeds, weights], dtypes.int64, [None])
