"""Random tensors. In a pipeline, each is a stateless one whose seed comes from its element."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._ops import stateless_random
from feedline._ops.broadcasting import FLOAT, require
from feedline._ops.casts import cast
from feedline._ops.creation import zeros_like
from feedline._ops.elementwise import maximum
from feedline._program.seeds import operation_seed
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def element_seed(seed: Any) -> Tensor:
    """A stateless seed for the current element, and for one random operation as it is written."""
    attrs = {"seed": operation_seed(seed), "seeded": seed is not None}
    return apply("random_seed", [], dtypes.int64, [2], can_fail=False, **attrs)


def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """Values spread evenly from `minval` up to, but not including, `maxval`.

    For floats, `maxval` is 1 by default and the bounds broadcast. Integers need scalar bounds.
    In a pipeline, a `seed` gives the same values in every iteration and in every dataset, call
    by call. Without one they are new in each epoch, and `set_seed` makes them repeatable.
    """
    return stateless_random.stateless_uniform(shape, element_seed(seed), minval, maxval, dtype)


def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values. `mean` and `stddev` broadcast."""
    return stateless_random.stateless_normal(shape, element_seed(seed), mean, stddev, dtype)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """`normal`, where a value two `stddev` or more from the mean is drawn again."""
    pair = element_seed(seed)
    return stateless_random.stateless_truncated_normal(shape, pair, mean, stddev, dtype)


def shuffle(value: Any, seed: Any = None, name: str | None = None) -> Tensor:
    """`value` with its first axis in a random order."""
    return stateless_random.stateless_shuffle(value, element_seed(seed))


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: Any = None, name: str | None = None
) -> Tensor:
    """Class numbers of shape [batch, num_samples], for `logits` of shape [batch, classes].

    A class is drawn in proportion to `exp` of its logit. `dtype` is int64 by default.
    """
    return stateless_random.stateless_categorical(logits, num_samples, element_seed(seed), dtype)


def gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """Gamma-distributed values with the mean `alpha / beta`. `beta` is 1 by default.

    The result has the axes of `shape`, and then those that `alpha` and `beta` broadcast to.
    """
    dtype = dtypes.as_dtype(dtype)
    require("random.gamma", dtype, FLOAT)
    sizes, known = stateless_random.shape_argument(shape)
    alpha, beta = convert(alpha, dtype), convert(1 if beta is None else beta, dtype)
    alphas = alpha + zeros_like(beta)
    inputs = [element_seed(seed), sizes, alphas]
    draws = apply("random_gamma", inputs, dtypes.float64, known.concatenate(alphas.shape))
    # Never zero, since a ratio of two of these makes a beta distribution.
    tiny = np.finfo(np.float32 if dtype is dtypes.bfloat16 else dtype._numpy).tiny
    result: Tensor = maximum(cast(draws, dtype) / beta, tiny)
    return result
