"""Changing the proportions of classes by dropping elements."""

from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import random, static
from feedline._ops.casts import cast
from feedline._ops.elementwise import divide_no_nan
from feedline._ops.gathering import gather
from feedline._ops.patterns import one_hot
from feedline._ops.reductions import reduce_max
from feedline._plan.stage import Stage
from feedline._plan.stages.mapping import filtered, mapped
from feedline._plan.stages.scan import scan
from feedline._plan.stages.zip import zipped
from feedline._trace.functions import arguments_of
from feedline._values.convert import convert
from feedline._values.tensor import Eager, Tensor

# An estimate starts as if each class had been seen this often.
_PRIOR_COUNT = 10.0


def rejection_resample(
    source: Stage, class_func: Callable[..., Any], target_dist: Any, initial_dist: Any, seed: Any
) -> Stage:
    target = _distribution(target_dist, "target_dist")

    def classified(element: Any) -> Any:
        return static.integers(class_func(*arguments_of(element)), "A class", 0), element

    def chance(shares: Any, label: Tensor) -> Tensor:
        wanted = divide_no_nan(target, shares)
        return gather(wanted / reduce_max(wanted), label)

    def counted(counts: Tensor, pair: Any) -> Any:
        counts += one_hot(pair[0], target.shape[0], dtype=counts.dtype)
        return counts, (chance(counts, pair[0]), pair)

    pairs = mapped(zipped((source,)), classified)
    if initial_dist is None:
        rated = scan(pairs, np.full(len(target), _PRIOR_COUNT), counted, fold=False)
    else:
        initial = _distribution(initial_dist, "initial_dist")
        static.merged([target.shape, initial.shape], "The distributions need one length")
        rated = mapped(pairs, lambda *pair: (chance(initial, pair[0]), pair))
    kept = filtered(rated, lambda rate, _: random.uniform([], dtype=rate.dtype, seed=seed) < rate)
    return mapped(kept, lambda _, pair: pair)


def _distribution(value: Any, name: str) -> Tensor:
    shares = cast(convert(value), dtypes.float64)
    static.with_rank(shares.shape, 1, f"{name} must be a vector")
    if isinstance(shares, Eager):
        known = shares.numpy()
        if not (np.isfinite(known).all() and (known >= 0).all() and known.any()):
            raise ShapeError(f"{name} must hold probabilities, unlike {known.tolist()}.")
    return shares
