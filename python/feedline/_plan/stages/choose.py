"""Stages that take each element from one of several inputs."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.casts import cast
from feedline._ops.shapes import ensure_shape
from feedline._plan.counters import EpochCounter
from feedline._plan.fields import FlagSetting, flag_setting, hint, local, setting
from feedline._plan.stage import INFINITE, UNKNOWN, Handover, Need, Stage, seed_settings
from feedline._plan.stages.batch import batch
from feedline._plan.stages.concatenate import Mixture
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.mixing import equally_ragged
from feedline._plan.stages.nested import DatasetBase
from feedline._plan.stages.numbers import Random, random_numbers
from feedline._plan.stages.selection import take
from feedline._plan.stages.unbatch import unbatch
from feedline._plan.stages.zip import zipped
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Tensor

_CHOICES_AT_ONCE = 512


class Era(NamedTuple):
    """A mixture as it was for a while. Its sources are known by their `Choose.branches`."""

    branches: Sequence[int]
    weights: Sequence[float] | None


class Choose(Mixture):
    """Its first input says which of the others gives each element.

    Attributes:
        weights: If there are some, its first input gives fractions of their sum, and not numbers.
            A source whose weight is 0 is not read, but a restored state may need it.
        branches: For each source, the number that its elements' keys come from.
        source_counters: Those of each source: see `choose_saved_counters`.
        earlier: What the mixture was before the restores that have changed it.
        endless: It never ends.
        skip_order: As in `Zip`.
    """

    stop_on_empty: FlagSetting
    weights: Sequence[float] | None = setting(default=None)
    branches: Sequence[int] = local()
    source_counters: Sequence[Sequence[EpochCounter]] = local(default=())
    earlier: Sequence[Era] = local(default=())
    endless: bool = hint(default=False)
    skip_order: list[int] | None = hint(default=None)

    name = "choose"

    @property
    def sources(self) -> Sequence[Stage]:
        return self.inputs[1:]

    @property
    def chosen(self) -> Sequence[Stage]:
        """The sources that it reads."""
        weights = self.weights or [1] * len(self.sources)
        return [each for each, weight in zip(self.sources, weights, strict=True) if weight > 0]

    @property
    def eras(self) -> list[Era]:
        return [*self.earlier, Era(self.branches, self.weights)]

    def length(self) -> int:
        if self.weights and len(self.chosen) == 1:
            return self.chosen[0].cardinality
        choices, *sources = (
            each.cardinality == INFINITE for each in (self.inputs[0], *self.chosen)
        )
        never_ends = all(sources) if self.stop_on_empty is not False else any(sources)
        return INFINITE if choices and never_ends else UNKNOWN

    @property
    def never_ends(self) -> bool:
        choices, *sources = (each.never_ends for each in (self.inputs[0], *self.chosen))
        return choices and (any(sources) if self.stop_on_empty is False else all(sources))

    @property
    def runs_in_lanes(self) -> bool:
        """Each lane can draw choices of its own, but a given list of them is for all."""
        is_drawn = all(each.runs_in_lanes for each in self.inputs[0].walk())
        return is_drawn and (self.stop_on_empty is False or self.never_ends)

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        return [None, *[need] * len(self.sources)]

    def epochs_begun(self, *, whole: bool) -> Counter[EpochCounter]:
        begun = (each.epochs_begun(whole=whole) for each in (self.inputs[0], *self.chosen))
        return sum(begun, Counter())

    def lower(self, handover: Handover) -> dict[str, Any]:
        index = {branch: at for at, branch in enumerate(self.branches)}
        eras = [
            {"sources": [index.get(branch, -1) for branch in branches], "weights": weights}
            for branches, weights in self.eras
        ]
        counters = handover.convert({"source_counters": self.source_counters})
        return super().lower(handover) | counters | {"eras": eras, "branches": self.branches}


def mixture_of(plan: Stage) -> Choose | None:
    """The mixture that all the plan's elements come from, if there is one."""
    while not isinstance(plan, Choose) and len(plan.inputs) == 1:
        plan = plan.inputs[0]
    return plan if isinstance(plan, Choose) else None


def era_of(plan: Stage) -> int:
    """How often restores have changed the plan's mixture."""
    mixture = mixture_of(plan)
    return len(mixture.earlier) if mixture else 0


def choose(sources: list[Stage], choices: Stage, stop_on_empty_dataset: bool) -> Stage:
    spec = choices.spec
    if not (
        type(spec) is TensorSpec and spec.dtype.is_integer and spec.shape.is_compatible_with(())
    ):
        raise DTypeError(f"choice_dataset must give integer scalars, not {spec}.")
    sources = equally_ragged(sources)
    branches = list(range(1, 1 + len(sources)))
    stops = flag_setting(stop_on_empty_dataset)
    return Choose((choices, *sources), stop_on_empty=stops, branches=branches)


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
    if not isinstance(vector, Eager):
        choices = mapped(batch(seeds(), 2 * _CHOICES_AT_ONCE), partial(_choose, vector))
        return choose(sources, unbatch(choices), stop_on_empty_dataset)
    known = vector.numpy()
    if not (np.isfinite(known) & (known >= 0)).all():
        raise ShapeError(f"weights must be finite and not negative: {known.tolist()}.")
    if not known.any():
        return take(sources[0], 0)
    return _weighted(sources, known.tolist(), seeds, flag_setting(stop_on_empty_dataset))


def _weighted(
    sources: list[Stage], weights: list[float], seeds: Callable[[], Stage], stop_on_empty: Any
) -> Stage:
    """Sources without a weight change no key or seed, and nor does mixing a lone source."""
    sources = equally_ragged(sources)
    order = sorted(range(len(sources)), key=lambda at: weights[at] == 0)
    chosen = [sources[at] for at in order if weights[at] > 0]
    is_lone = len(chosen) == 1
    words = Random(**seed_settings((0, 0), False)) if is_lone else seeds()
    fractions = unbatch(mapped(batch(words, 2 * _CHOICES_AT_ONCE), _fractions))
    return Choose(
        (fractions, *sources),
        stop_on_empty=stop_on_empty,
        weights=weights,
        branches=[order.index(at) + (not is_lone) for at in range(len(sources))],
        depth=chosen[0].depth if is_lone else 1 + max(each.depth for each in (fractions, *chosen)),
    )


def _fractions(seeds: Tensor) -> Tensor:
    return apply("seeded_fractions", [seeds], dtypes.float64, [None])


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
