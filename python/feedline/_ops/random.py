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

    In a pipeline, a `seed` gives the same values in every iteration and in every dataset, call by
    call. Without one they are new in each epoch, and `set_seed` makes them repeatable.

    Args:
        shape: The shape of the result.
        minval: The lowest value. For floats it broadcasts with the result, and for integers it is a
            scalar.
        maxval: The limit. For floats it is 1 by default. Integers need it.
        dtype: A float dtype, int32 or int64.
        seed: An integer that makes the values repeatable.

    Raises:
        TypeError: If values of `dtype` cannot be drawn.
        ValueError: If integers lack `maxval`, or have bounds that are not scalars.

    Example:
        >>> 1 <= int(tf.random.uniform([], 1, 7, tf.int32)) <= 6
        True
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
    """Normally distributed values.

    Args:
        shape: The shape of the result.
        mean: The mean, which broadcasts with the result.
        stddev: The standard deviation, which broadcasts with the result.
        dtype: A float dtype.
        seed: An integer that makes the values repeatable, as in `uniform`.

    Raises:
        TypeError: If `dtype` is not a float dtype.
    """
    return stateless_random.stateless_normal(shape, element_seed(seed), mean, stddev, dtype)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """`normal`, where a value two `stddev` or more from the mean is drawn again.

    Args:
        shape: The shape of the result.
        mean: The mean, which broadcasts with the result.
        stddev: The standard deviation, which broadcasts with the result.
        dtype: A float dtype.
        seed: An integer that makes the values repeatable, as in `uniform`.

    Raises:
        TypeError: If `dtype` is not a float dtype.
    """
    pair = element_seed(seed)
    return stateless_random.stateless_truncated_normal(shape, pair, mean, stddev, dtype)


def shuffle(value: Any, seed: Any = None, name: str | None = None) -> Tensor:
    """`value` with its first axis in a random order.

    Args:
        value: A dense tensor.
        seed: An integer that makes the values repeatable, as in `uniform`.
    """
    return stateless_random.stateless_shuffle(value, element_seed(seed))


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: Any = None, name: str | None = None
) -> Tensor:
    """Draws class numbers, in the shape [batch, num_samples].

    Args:
        logits: Floats of shape [batch, classes]. A class is drawn in proportion to `exp` of its
            logit.
        num_samples: How many to draw for each row.
        dtype: int64, the default, or int32.
        seed: An integer that makes the values repeatable, as in `uniform`.

    Raises:
        ValueError: If `logits` is not a matrix.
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
    """Gamma-distributed values, whose mean is `alpha / beta`.

    Args:
        shape: The leading axes of the result. Those that `alpha` and `beta` broadcast to follow.
        alpha: The shape parameter.
        beta: The rate. By default it is 1.
        dtype: A float dtype.
        seed: An integer that makes the values repeatable, as in `uniform`.

    Raises:
        TypeError: If `dtype` is not a float dtype.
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
    return convert(maximum(cast(draws, dtype) / beta, tiny))
