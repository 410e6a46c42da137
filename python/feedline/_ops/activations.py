"""The neural-network functions that input pipelines use too."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._ops.casts import cast
from feedline._ops.elementwise import clip_by_value, maximum
from feedline._ops.float_functions import exp, log
from feedline._ops.logic import where
from feedline._ops.reductions import reduce_max, reduce_sum
from feedline._values.convert import convert
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import dense_or_ragged
from feedline._values.tensor import Tensor


def relu(features: T | TensorLike, name: str | None = None) -> T:
    """`features`, with 0 in place of each negative item.

    Args:
        features: A dense or ragged tensor of real numbers.

    Raises:
        TypeError: If `features` does not hold real numbers.
    """
    return maximum(features, 0)


def softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along an axis.

    Args:
        logits: A tensor of floats.
        axis: The axis of the classes. By default it is the last.

    Raises:
        TypeError: If `logits` does not hold floats.
    """
    axis = -1 if axis is None else axis
    weights = exp(_at_most_zero(logits, axis))
    return weights / reduce_sum(weights, axis, keepdims=True)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """The logarithm of `softmax`, which stays precise for unlikely classes.

    Args:
        logits: A tensor of floats.
        axis: The axis of the classes. By default it is the last.

    Raises:
        TypeError: If `logits` does not hold floats.
    """
    axis = -1 if axis is None else axis
    shifted = _at_most_zero(logits, axis)
    return shifted - log(reduce_sum(exp(shifted), axis, keepdims=True))


def _at_most_zero(logits: Any, axis: Any) -> Tensor:
    tensor: Tensor = dense_or_ragged(logits)  # A ragged one serves alike.
    return tensor - reduce_max(tensor, axis, keepdims=True)


def relu6(features: T | TensorLike, name: str | None = None) -> T:
    """Each item, limited to between 0 and 6.

    Args:
        features: A dense or ragged tensor of real numbers.
    """
    return clip_by_value(features, 0, 6)


def leaky_relu(features: Any, alpha: float = 0.2, name: str | None = None) -> Tensor:
    """Each item, times `alpha` if it is negative.

    Args:
        features: Real numbers. Integers give float32.
        alpha: The slope below 0.
    """
    x = convert(features)
    x = cast(x, dtypes.float32) if x.dtype.is_integer else x
    return where(x > 0, x, x * alpha)
