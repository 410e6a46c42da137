"""Stateless random tensors from distributions that have parameters, and shuffled indices."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._ops import static
from feedline._ops.assertions import require_known
from feedline._ops.broadcasting import FLOAT, REAL, broadcast_together, require
from feedline._ops.casts import cast, saturate_cast
from feedline._ops.elementwise import clip_by_value, maximum
from feedline._ops.float_functions import erfc
from feedline._ops.logic import where
from feedline._ops.reductions import reduce_all
from feedline._ops.special import ndtri
from feedline._ops.stateless_random import seed_argument, shape_argument, stateless_uniform
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def stateless_gamma(
    shape: Any,
    seed: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Gamma-distributed values, whose mean is `alpha / beta`. For a seed, they are TensorFlow's.

    Args:
        shape: The shape of the result. It must end with that of `alpha` and `beta`.
        seed: Two int32 or int64 values, which alone decide the result.
        alpha: The shape parameter.
        beta: The rate. By default it is 1.
        dtype: A float dtype.
    """
    dtype = dtypes.as_dtype(dtype)
    require("random.gamma", dtype, FLOAT)
    rate = convert(1 if beta is None else beta, dtype)
    draws = _sampled(
        "gamma", shape, seed, dtype, broadcast_together(convert(alpha, dtype), rate)[0]
    )
    return above_zero(draws / rate)


def above_zero(draws: Tensor) -> Tensor:
    """A gamma value is never zero, since a ratio of two makes a beta distribution."""
    tiny = np.finfo(np.float32 if draws.dtype is dtypes.bfloat16 else draws.dtype._numpy).tiny
    return convert(maximum(draws, tiny))


def stateless_poisson(
    shape: Any, seed: Any, lam: Any, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """Poisson-distributed counts. For a seed, they are TensorFlow's.

    Args:
        shape: The shape of the result. It must end with that of `lam`.
        seed: Two int32 or int64 values, which alone decide the result.
        lam: The mean.
        dtype: An integer or float dtype.
    """
    return _sampled("poisson", shape, seed, dtypes.as_dtype(dtype), convert(lam))


def stateless_binomial(
    shape: Any,
    seed: Any,
    counts: Any,
    probs: Any,
    output_dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many of some trials succeed. For a seed, the numbers are TensorFlow's.

    Args:
        shape: The shape of the result. It must end with that of `counts` and `probs`.
        seed: Two int32 or int64 values, which alone decide the result.
        counts: The number of trials.
        probs: The probability that one succeeds.
        output_dtype: An integer or float dtype.
    """
    parameters = broadcast_together(convert(counts), convert(probs))
    return _sampled("binomial", shape, seed, dtypes.as_dtype(output_dtype), *parameters)


def stateless_parameterized_truncated_normal(
    shape: Any,
    seed: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values within bounds. They are not TensorFlow's, and need SciPy.

    Args:
        shape: The shape of the result, to which the parameters broadcast.
        seed: Two int32 or int64 values, which alone decide the result.
        means: The means before truncation.
        stddevs: The standard deviations before truncation.
        minvals: The lowest values.
        maxvals: The highest values.

    Raises:
        errors.InvalidArgumentError: If a deviation is not positive, or the bounds do not rise.
    """
    given = convert_alike(means, stddevs, minvals, maxvals)
    require("random.stateless_parameterized_truncated_normal", given[0].dtype, FLOAT)
    mean, spread, low, high = (cast(each, dtypes.float64) for each in given)
    require_known(
        reduce_all((spread > 0) & (low < high)), ["Need stddevs > 0 and minvals < maxvals."]
    )
    # Probabilities are precise only near 0, so an upper tail is drawn as a lower one.
    spread = where(low > mean, -spread, spread)
    first, last = (erfc((mean - bound) / spread / 2**0.5) / 2 for bound in (low, high))
    values = mean + spread * ndtri(stateless_uniform(shape, seed, first, last, dtypes.float64))
    return convert(cast(clip_by_value(values, low, high), given[0].dtype))


def index_shuffle(index: Any, seed: Any, max_index: Any) -> Tensor:
    """Where a random order of the numbers from 0 to `max_index` puts an index, without storing it.

    Args:
        index: Integers from 0 to `max_index`.
        seed: Two integers, which alone decide the order.
        max_index: The highest index.

    Raises:
        errors.InvalidArgumentError: If an index is out of range.
    """
    places = static.integers(index, "index")
    pair = static.vector(seed, "seed")
    both = broadcast_together(
        places, static.integers(convert(max_index, hint=places.dtype), "max_index")
    )
    inputs = [cast(each, dtypes.int64) for each in (pair, *both)]
    return cast(apply("index_shuffle", inputs, dtypes.int64, both[0].shape), places.dtype)


def _sampled(distribution: str, shape: Any, seed: Any, dtype: DType, *parameters: Tensor) -> Tensor:
    for tensor in parameters:
        require(f"random.{distribution}", tensor.dtype, REAL)
    sizes, known = shape_argument(shape)
    inputs = [seed_argument(seed), sizes, *parameters]
    return saturate_cast(apply(f"stateless_{distribution}", inputs, dtypes.float64, known), dtype)
