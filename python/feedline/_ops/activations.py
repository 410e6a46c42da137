"""The neural-network functions that input pipelines use too."""

from __future__ import annotations

from typing import Any

from feedline._ops.elementwise import maximum
from feedline._ops.float_functions import exp, log
from feedline._ops.reductions import reduce_max, reduce_sum
from feedline._values.convert import convert


def relu(features: Any, name: str | None = None) -> Any:
    """`features`, with 0 in place of each negative item."""
    return maximum(features, 0)


def softmax(logits: Any, axis: Any = None, name: str | None = None) -> Any:
    """`exp(logits)`, scaled to sum to 1 along `axis`, which is the last by default."""
    axis = -1 if axis is None else axis
    weights = exp(_at_most_zero(logits, axis))
    return weights / reduce_sum(weights, axis, keepdims=True)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None) -> Any:
    """The logarithm of `softmax`, which stays precise for unlikely classes."""
    axis = -1 if axis is None else axis
    shifted = _at_most_zero(logits, axis)
    return shifted - log(reduce_sum(exp(shifted), axis, keepdims=True))


def _at_most_zero(logits: Any, axis: Any) -> Any:
    logits = convert(logits)
    return logits - reduce_max(logits, axis, keepdims=True)
