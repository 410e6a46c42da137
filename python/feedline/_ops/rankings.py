"""The best few of many scores."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._ops import shapes, static
from feedline._ops.casts import cast
from feedline._ops.float_functions import is_finite
from feedline._ops.logic import where
from feedline._ops.patterns import one_hot
from feedline._ops.reductions import reduce_all, reduce_any, reduce_sum
from feedline._ops.sorting import TopKV2, sorted_along
from feedline._values.convert import convert
from feedline._values.tensor import Tensor


def approx_max_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> TopKV2:
    """The `k` highest values along an axis, and their indices. The result is exact.

    Args:
        operand: Real numbers.
        k: How many to take.
        reduction_dimension: The axis.
        recall_target: A hint, which has no effect.
        reduction_input_size_override: A hint, which has no effect.
        aggregate_to_topk: A hint, which has no effect.
    """
    count = static.integers(k, "k", 0)
    return sorted_along(operand, reduction_dimension, "DESCENDING", dtypes.int32, count)


def approx_min_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> TopKV2:
    """The `k` lowest values along an axis, and their indices. The result is exact.

    Args:
        operand: Real numbers.
        k: How many to take.
        reduction_dimension: The axis.
        recall_target: A hint, which has no effect.
        reduction_input_size_override: A hint, which has no effect.
        aggregate_to_topk: A hint, which has no effect.
    """
    count = static.integers(k, "k", 0)
    return sorted_along(operand, reduction_dimension, "ASCENDING", dtypes.int32, count)


def in_top_k(targets: Any, predictions: Any, k: Any, name: str | None = None) -> Tensor:
    """For each row, whether fewer than `k` classes score higher than its target.

    Args:
        targets: A class number for each row. One that is out of range gives false.
        predictions: Scores of shape [rows, classes]. A row that is not all finite gives false.
        k: How many of the best classes count.
    """
    scores, classes = convert(predictions, dtypes.float32), static.vector(targets, "targets")
    rows = static.with_rank(scores.shape, 2, "predictions must be [rows, classes]")[:1]
    static.merged([rows, classes.shape], "Each row needs one target")
    is_target = one_hot(classes, shapes.shape(scores)[1], True, False)
    own = reduce_sum(where(is_target, scores, 0), 1, keepdims=True)
    better: Tensor = reduce_sum(cast(scores > own, dtypes.int64), 1)
    is_valid = reduce_any(is_target, 1) & reduce_all(is_finite(scores), 1)
    return convert((better < cast(k, dtypes.int64)) & is_valid)
