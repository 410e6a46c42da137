"""Random tensors that depend only on a seed of two integers."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.broadcasting import FLOAT, require
from feedline._ops.casts import cast
from feedline._values.convert import convert, index_dtype, static_value
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

# Philox's number in TensorFlow's `Algorithm`, and that of the automatic choice.
_PHILOX = (None, "auto_select", "philox", 1, 3)


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Values spread evenly from `minval` up to, but not including, `maxval`.

    A seed gives the values that it gives in TensorFlow.

    Args:
        shape: The shape of the result.
        seed: Two int32 or int64 values, which alone decide the result.
        minval: The lowest value. For floats it broadcasts with the result, and for integers it is a
            scalar.
        maxval: The limit. For floats it is 1 by default. For integers, None for both bounds means
            the dtype's whole range.
        dtype: A float dtype, or an integer one of 32 or 64 bits.
        alg: "philox" or "auto_select", which mean the same.

    Raises:
        TypeError: If `seed` does not hold int32 or int64 values.
        ValueError: If `seed` is not a pair.

    Example:
        >>> tf.random.stateless_uniform([3], [1, 2], 0, 10, tf.int32).numpy().tolist()
        [0, 9, 4]
    """
    dtype, seed = dtypes.as_dtype(dtype), seed_argument(seed, alg)
    if not dtype.is_integer:
        low = convert(minval, dtype)
        span = convert(1 if maxval is None else maxval, dtype) - low
        return _scaled(_floats("uniform", shape, seed, dtype), span, low)
    if (minval is None) != (maxval is None):
        raise ShapeError("Random integers need both minval and maxval.")
    bounds = [] if minval is None else [convert(bound, dtype) for bound in (minval, maxval)]
    if dtype.size < 4 or (bounds and dtype.is_unsigned):
        raise DTypeError(f"Cannot draw {dtype.name} values. Draw int32 or int64 ones, and cast.")
    if any(bound.shape.rank not in (None, 0) for bound in bounds):
        raise ShapeError("For random integers, minval and maxval must be scalars.")
    sizes, known = shape_argument(shape)
    return apply("random_integers", [seed, sizes, *bounds], dtype, known, dtype=dtype)


def stateless_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Normally distributed values. For a seed, they are TensorFlow's, apart from rounding.

    Args:
        shape: The shape of the result.
        seed: Two int32 or int64 values, which alone decide the result.
        mean: The mean, which broadcasts with the result.
        stddev: The standard deviation, which broadcasts with the result.
        dtype: A float dtype.
        alg: "philox" or "auto_select", which mean the same.

    Raises:
        TypeError: If `seed` does not hold int32 or int64 values.
        ValueError: If `seed` is not a pair.
    """
    return _scaled(_floats("normal", shape, seed_argument(seed, alg), dtype), stddev, mean)


def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`stateless_normal`, where a value two `stddev` or more from the mean is drawn again.

    Args:
        shape: The shape of the result.
        seed: Two int32 or int64 values, which alone decide the result.
        mean: The mean, which broadcasts with the result.
        stddev: The standard deviation, which broadcasts with the result.
        dtype: A float dtype.
        alg: "philox" or "auto_select", which mean the same.

    Raises:
        TypeError: If `seed` does not hold int32 or int64 values.
        ValueError: If `seed` is not a pair.
    """
    return _scaled(
        _floats("truncated_normal", shape, seed_argument(seed, alg), dtype), stddev, mean
    )


def stateless_shuffle(
    value: Any, seed: Any, alg: Any = "auto_select", name: str | None = None
) -> Tensor:
    """`value` with its first axis in the random order that `seed` gives.

    Args:
        value: A dense tensor.
        seed: Two int32 or int64 values, which alone decide the result.
        alg: "philox" or "auto_select", which mean the same.

    Raises:
        TypeError: If `seed` does not hold int32 or int64 values.
        ValueError: If `seed` is not a pair.
    """
    value = convert(value)
    return apply("random_shuffle", [seed_argument(seed, alg), value], value.dtype, value.shape)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """Draws class numbers, in the shape [batch, num_samples].

    Args:
        logits: Floats of shape [batch, classes]. A class is drawn in proportion to `exp` of its
            logit. Each row needs a finite one.
        num_samples: How many to draw for each row.
        seed: Two int32 or int64 values, which alone decide the result.
        dtype: int32 or int64.

    Raises:
        TypeError: If `seed` does not hold int32 or int64 values.
        ValueError: If `seed` is not a pair.
    """
    logits, count = convert(logits), static.integers(num_samples, "num_samples", 0)
    dtype = index_dtype(dtypes.int64 if dtype is None else dtype)
    require("categorical", logits.dtype, FLOAT)
    static.with_rank(logits.shape, 2, "logits must be [batch, classes]")
    shape = [logits.shape[0], static.known_shape(count)[0]]
    classes = apply("random_categorical", [seed_argument(seed), logits, count], dtypes.int64, shape)
    return cast(classes, dtype)


def split(seed: Any, num: Any = 2, alg: Any = "auto_select") -> Tensor:
    """New seeds that are independent of each other, one in each row.

    Args:
        seed: Two int32 or int64 values, which alone decide the result.
        num: How many to make.
        alg: "philox" or "auto_select", which mean the same.

    Raises:
        TypeError: If `seed` does not hold int32 or int64 values.
        ValueError: If `seed` is not a pair.
    """
    seed = seed_argument(seed, alg)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype)


def fold_in(seed: Any, data: Any, alg: Any = "auto_select") -> Tensor:
    """A new seed that depends on a seed and a number.

    Args:
        seed: Two int32 or int64 values, which alone decide the result.
        data: An int32 or int64 scalar.
        alg: "philox" or "auto_select", which mean the same.

    Raises:
        TypeError: If `seed` does not hold int32 or int64 values.
        ValueError: If `seed` is not a pair.
    """
    data = convert(data)
    return convert([stateless_uniform([], seed, None, None, data.dtype, alg=alg), data])


def shape_argument(shape: Any) -> tuple[Tensor, TensorShape]:
    """The sizes as a tensor, and what is known of them."""
    sizes = static.integers(shape, "A shape", 1)
    if sizes.shape.rank == 0:
        raise ShapeError("A shape must be a vector, such as [n], and not a scalar.")
    return sizes, static.known_shape(sizes)


def seed_argument(seed: Any, alg: Any = None) -> Tensor:
    if getattr(alg, "value", alg) not in _PHILOX:
        raise ShapeError(f"The only algorithm is Philox: pass 'philox', not {alg!r}.")
    pair = convert(seed)
    if pair.dtype is dtypes.uint64 and pair.shape == [3]:  # see `philox_state`
        return pair
    index_dtype(pair.dtype)
    if not pair.shape.is_compatible_with([2]):
        raise ShapeError(f"A stateless seed must have the shape [2], not {pair.shape}.")
    return pair


def _floats(distribution: str, shape: Any, seed: Tensor, dtype: Any) -> Tensor:
    wanted: DType = dtypes.as_dtype(dtype)
    require(f"random.{distribution}", wanted, FLOAT)
    sizes, known = shape_argument(shape)
    return apply(
        "random_floats",
        [seed, sizes],
        wanted,
        known,
        can_fail=not (known.is_fully_defined() and seed.shape.is_fully_defined()),
        distribution=distribution,
        dtype=wanted,
    )


def _scaled(values: Tensor, factor: Any, offset: Any) -> Tensor:
    if not _is_scalar(factor, 1):
        values = values * factor
    return values if _is_scalar(offset, 0) else values + offset


def _is_scalar(value: Any, number: int) -> bool:
    known = static_value(value)
    return known is not None and known.ndim == 0 and bool(known == number)
