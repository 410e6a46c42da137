"""Stages that take each element from one of several inputs."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.casts import cast
from feedline._ops.shapes import ensure_shape
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._plan.stages.arguments import flag_setting
from feedline._plan.stages.batch import batch
from feedline._plan.stages.concatenate import common_spec
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.nested import DatasetBase
from feedline._plan.stages.numbers import random_numbers
from feedline._plan.stages.selection import take
from feedline._plan.stages.unbatch import unbatch
from feedline._plan.stages.zip import zipped
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Tensor

_CHOICES_AT_ONCE = 512


def choose(sources: list[Node], choices: Node, stop_on_empty_dataset: bool) -> Node:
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
    return Node("choose", inputs, attrs, common_spec(sources), length, barren=barren)


def sample(
    sources: list[Node],
    weights: Any,
    seed: Any,
    stop_on_empty_dataset: bool,
    rerandomize_each_iteration: Any,
) -> Node:
    seeds = partial(random_numbers, seed, rerandomize_each_iteration)
    if isinstance(weights, DatasetBase):
        vectors = mapped(weights._node, partial(_spread_weights, len(sources)))
        choices = mapped(zipped((vectors, batch(seeds(), 2))), _choose)
        return choose(sources, unbatch(choices), stop_on_empty_dataset)
    vector = _weights(len(sources), np.ones(len(sources)) if weights is None else weights)
    if isinstance(vector, Eager):
        known = vector.numpy()
        if not (np.isfinite(known) & (known >= 0)).all():
            raise ShapeError(f"weights must be finite and not negative: {known.tolist()}.")
        # What is never chosen would never be seen to run out.
        chosen = [each for each, weight in zip(sources, known, strict=True) if weight > 0]
        if len(chosen) < 2:
            return chosen[0] if chosen else take(sources[0], 0)
        sources, vector = chosen, convert(known[known > 0])
    choices = mapped(batch(seeds(), 2 * _CHOICES_AT_ONCE), partial(_choose, vector))
    return choose(sources, unbatch(choices), stop_on_empty_dataset)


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
