"""Stages that take each element from one of several inputs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.casts import cast
from feedline._ops.shapes import ensure_shape
from feedline._plan.fields import FlagSetting, flag_setting, hint
from feedline._plan.stage import INFINITE, UNKNOWN, Need, Stage
from feedline._plan.stages.batch import batch
from feedline._plan.stages.concatenate import Mixture
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.mixing import equally_ragged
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


class Choose(Mixture):
    """Its first input says which of the others gives each element.

    Attributes:
        endless: With `skip_order`, as in `Zip`.
    """

    stop_on_empty: FlagSetting
    endless: bool = hint(default=False)
    skip_order: list[int] | None = hint(default=None)

    name = "choose"

    @property
    def sources(self) -> Sequence[Stage]:
        return self.inputs[1:]

    def length(self) -> int:
        choices, *sources = (each.cardinality == INFINITE for each in self.inputs)
        never_ends = all(sources) if self.stop_on_empty is not False else any(sources)
        return INFINITE if choices and never_ends else UNKNOWN

    @property
    def never_ends(self) -> bool:
        choices, *sources = (each.never_ends for each in self.inputs)
        return choices and (any(sources) if self.stop_on_empty is False else all(sources))

    @property
    def runs_in_lanes(self) -> bool:
        """Each lane can draw choices of its own, but a given list of them is for all."""
        is_drawn = all(each.runs_in_lanes for each in self.inputs[0].walk())
        return is_drawn and (self.stop_on_empty is False or self.never_ends)

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        return [None, *[need] * len(self.sources)]

    @property
    def forwards_skips(self) -> bool:
        return bool(self.skip_order)


def choose(sources: list[Stage], choices: Stage, stop_on_empty_dataset: bool) -> Stage:
    spec = choices.spec
    if not (
        type(spec) is TensorSpec and spec.dtype.is_integer and spec.shape.is_compatible_with(())
    ):
        raise DTypeError(f"choice_dataset must give integer scalars, not {spec}.")
    sources = equally_ragged(sources)
    return Choose((choices, *sources), stop_on_empty=flag_setting(stop_on_empty_dataset))


def sample(
    sources: list[Stage],
    weights: Any,
    seed: Any,
    stop_on_empty_dataset: bool,
    rerandomize_each_iteration: Any,
) -> Stage:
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
            f"weights must be {count} numbers, one for each dataset, "
            f"not {vector.dtype.name} {vector.shape}."
        )
    return ensure_shape(cast(vector, dtypes.float64), [count])


def _spread_weights(count: int, *weights: Any) -> Tensor:
    return _weights(count, weights[0] if len(weights) == 1 else list(weights))


def _choose(weights: Tensor, seeds: Tensor) -> Tensor:
    return apply("weighted_choices", [seeds, weights], dtypes.int64, [None])
