"""Set operations along the last axis of dense and sparse tensors."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import INTEGER, STRING, require
from feedline._ops.casts import cast
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor


def intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The values that are in both sets, sorted. Each row along the last axis is a set.

    Args:
        a: A dense or sparse tensor of integers or strings, with two axes or more.
        b: Another of that dtype. Only its last size may differ.
        validate_indices: Has no effect: the indices of a sparse tensor may be in any order.

    Raises:
        TypeError: If the dtypes differ, or are of another kind.
        errors.InvalidArgumentError: If the other sizes differ.

    Example:
        >>> tf.sets.intersection([[3, 1, 2]], [[2, 3]]).values.numpy().tolist()
        [2, 3]
    """
    return _combine("intersection", a, b)


def union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The values that are in either set, sorted.

    Args:
        a: As for `intersection`.
        b: As for `intersection`.
        validate_indices: Has no effect.
    """
    return _combine("union", a, b)


def difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """The values of each set of `a` that are not in that of `b`, sorted.

    Args:
        a: As for `intersection`.
        b: As for `intersection`.
        aminusb: False gives those of `b` that are not in `a`.
        validate_indices: Has no effect.
    """
    return _combine("difference", a, b) if aminusb else _combine("difference", b, a)


def size(a: Any, validate_indices: bool = True) -> Tensor:
    """The number of distinct values in each set, as int32.

    Args:
        a: As for `intersection`.
        validate_indices: Has no effect.
    """
    return _run("union", a, a)[-1]


def _sets_in(value: Any) -> tuple[Tensor | SparseTensor, list[Tensor]]:
    """The checked tensor, and the parts of it that the kernel takes."""
    sets = value if isinstance(value, SparseTensor) else convert(value)
    require("A set", sets.dtype, INTEGER + STRING)
    if sets.shape.rank is not None and sets.shape.rank < 2:
        raise ShapeError(f"Sets need two axes or more, not the shape {sets.shape}.")
    wide = dtypes.int64 if sets.dtype.is_integer else sets.dtype
    if isinstance(sets, SparseTensor):
        return sets, [sets.indices, cast(sets.values, wide), sets.dense_shape]
    return sets, [cast(sets, wide)]


def _run(operation: str, a: Any, b: Any) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The result's indices, values and dense shape, and the size of each of its sets."""
    (first, parts), (second, others) = _sets_in(a), _sets_in(b)
    if first.dtype is not second.dtype:
        names = f"{first.dtype.name} and of {second.dtype.name}"
        raise DTypeError(f"Sets of {names} cannot be combined.")
    ranks = [static.unknown_sizes(each.shape.rank) for each in (first, second)]
    rank = static.merged(ranks, "The sets need one rank").rank
    types = [
        (dtypes.int64, [None, rank]),
        (dtypes.int64 if first.dtype.is_integer else first.dtype, [None]),
        (dtypes.int64, [rank]),
        (dtypes.int32, first.shape[:-1]),
    ]
    kernel = Operation("combine_sets", {"operation": operation, "first_parts": len(parts)})
    indices, values, sizes, lengths = apply_all(kernel, [*parts, *others], types)
    return indices, cast(values, first.dtype), sizes, lengths


def _combine(operation: str, a: Any, b: Any) -> SparseTensor:
    return SparseTensor(*_run(operation, a, b)[:-1])
