"""Random tensors. In a pipeline, each is a stateless one whose seed comes from its element."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._ops import shapes, stateless_random
from feedline._ops.assertions import require_known
from feedline._ops.broadcasting import FLOAT, require
from feedline._ops.casts import cast
from feedline._ops.creation import zeros_like
from feedline._ops.distributions import above_zero, stateless_gamma, stateless_poisson
from feedline._ops.joining import concat
from feedline._ops.logic import where
from feedline._program.draws import VaryingSeed
from feedline._program.seeds import eager_state, operation_seed
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Tensor

# How far a stream moves on for each value, which leaves room for draws that are rejected.
BLOCKS_PER_VALUE = 256


def element_seed(seed: Any) -> Tensor:
    """A stateless seed for the current element, and for one random operation as it is written."""
    attrs, steps = seed_arguments(seed)
    return apply("random_seed", steps, dtypes.int64, [2], can_fail=False, **attrs)


def seed_arguments(seed: Any) -> tuple[dict[str, Any], list[Tensor]]:
    """The attributes and the last inputs of an operation that draws from its element's key."""
    chosen = operation_seed(seed)
    root, steps = chosen if isinstance(chosen, VaryingSeed) else (chosen, ())
    inputs = [convert(number) if offset is None else offset + number for number, offset in steps]
    return {"seed": root, "seeded": seed is not None}, inputs


def philox_state(block: int, stream: int, key: int) -> Tensor:
    """In place of a seed, this makes a stateless function go on from a block of a stream."""
    return Eager(np.array([block, stream, key], np.uint64), dtypes.uint64, is_drawn=True)


def count_of(shape: Any) -> int:
    """The number of items in a tensor of this shape, or 0 if that is not known yet."""
    return stateless_random.shape_argument(shape)[1].num_elements() or 0


def _source(seed: Any, kind: Hashable, blocks: Callable[[], int]) -> Tensor:
    """What an operation of this `kind` draws from. Ordinary calls get TensorFlow's values."""
    state = eager_state(seed, kind, blocks)
    return element_seed(seed) if state is None else philox_state(*state)


def _source_for(shape: Any, seed: Any, *kind: Hashable) -> Tensor:
    return _source(seed, kind, lambda: BLOCKS_PER_VALUE * count_of(shape))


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
    source = _source_for(shape, seed, "uniform", dtypes.as_dtype(dtype))
    return stateless_random.stateless_uniform(shape, source, minval, maxval, dtype)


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
    source = _source_for(shape, seed, "normal", dtypes.as_dtype(dtype))
    return stateless_random.stateless_normal(shape, source, mean, stddev, dtype)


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
    source = _source_for(shape, seed, "truncated_normal", dtypes.as_dtype(dtype))
    return stateless_random.stateless_truncated_normal(shape, source, mean, stddev, dtype)


def shuffle(value: Any, seed: Any = None, name: str | None = None) -> Tensor:
    """`value` with its first axis in a random order.

    Args:
        value: A dense tensor.
        seed: An integer that makes the values repeatable, as in `uniform`.
    """
    value = convert(value)
    # A block has four words, and all rows but the last take one.
    source = _source(
        seed, ("shuffle", value.dtype), lambda: ((value.shape[:1].num_elements() or 0) + 2) // 4
    )
    return stateless_random.stateless_shuffle(value, source)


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
    known = known.concatenate(alphas.shape)
    state = eager_state(seed, ("gamma", dtype), lambda: BLOCKS_PER_VALUE * count_of(known))
    if state is not None:
        return stateless_gamma(known, philox_state(*state), alphas, beta, dtype)
    draws = apply("random_gamma", [element_seed(seed), sizes, alphas], dtypes.float64, known)
    return above_zero(cast(draws, dtype) / beta)


def poisson(
    shape: Any, lam: Any, dtype: Any = dtypes.float32, seed: Any = None, name: str | None = None
) -> Tensor:
    """Poisson-distributed counts.

    Args:
        shape: The leading axes of the result. Those of `lam` follow.
        lam: The mean.
        dtype: An integer or float dtype.
        seed: An integer that makes the values repeatable, as in `uniform`.
    """
    sizes = _before(shape, convert(lam))
    source = _source_for(sizes, seed, "poisson", dtypes.as_dtype(dtype))
    return stateless_poisson(sizes, source, lam, dtype)


def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: Any = None, name: str | None = None
) -> Tensor:
    """Sets random items to zero, and scales the others up so that the mean stays the same.

    Args:
        x: A dense tensor of floats.
        rate: The probability that an item is dropped, from 0 up to but not including 1.
        noise_shape: The shape of the draws, which broadcasts to that of `x`.
        seed: An integer that makes the values repeatable, as in `random.uniform`.

    Raises:
        ValueError: If `rate` is out of range.
    """
    x = convert(x)
    require("dropout", x.dtype, FLOAT)
    rate = convert(rate, x.dtype)
    require_known((rate >= 0) & (rate < 1), ["rate must be from 0 up to 1, not", rate])
    sizes: Any = shapes.shape(x)
    if isinstance(noise_shape, (list, tuple)):
        sizes = [
            sizes[at] if n is None else n for at, n in enumerate(noise_shape, -len(noise_shape))
        ]
    elif noise_shape is not None:
        sizes = noise_shape
    return where(uniform(sizes, dtype=x.dtype, seed=seed) >= rate, x / (1 - rate), 0)


def _before(shape: Any, parameter: Tensor) -> Tensor:
    """`shape`, followed by that of a distribution's parameter."""
    sizes = stateless_random.shape_argument(shape)[0]
    return concat([cast(sizes, dtypes.int64), shapes.shape(parameter, dtypes.int64)], 0)
