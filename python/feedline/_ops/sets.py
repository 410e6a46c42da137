"""Set operations along the last axis of dense and sparse tensors."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import shapes, sparse, static
from feedline._ops.assertions import assert_equal
from feedline._ops.broadcasting import INTEGER, STRING, require
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.gathering import gather
from feedline._ops.joining import concat
from feedline._ops.reductions import reduce_max, reduce_prod
from feedline._ops.sequences import range as count_to
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor, divide, with_splits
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
    rows, arrangement = _sets_in(a)
    lengths = _combine_rows("union", rows, rows).row_lengths()
    return shapes.reshape(cast(lengths, dtypes.int32), arrangement)


def _sets_in(value: Any) -> tuple[RaggedTensor, Tensor]:
    """A row for each set, and the sizes of the axes before the last."""
    value = value if isinstance(value, SparseTensor) else convert(value)
    require("A set", value.dtype, INTEGER + STRING)
    if value.shape.rank is not None and value.shape.rank < 2:
        raise ShapeError(f"Sets need two axes or more, not the shape {value.shape}.")
    sizes = shapes.shape(value, dtypes.int64)
    arrangement = sizes[:-1]
    count = reduce_prod(arrangement)
    if not isinstance(value, SparseTensor):
        return divide(shapes.reshape(value, [-1]), "uniform", sizes[-1], False, count), arrangement
    indices, values, _ = sparse.reorder(value)._components()
    places = sparse.flat_places(indices[:, :-1], arrangement)
    return divide(values, "rowids", places, True, count), arrangement


def _combine_rows(operation: str, a: RaggedTensor, b: RaggedTensor) -> RaggedTensor:
    if a.dtype is not b.dtype:
        raise DTypeError(f"Sets of {a.dtype.name} and of {b.dtype.name} cannot be combined.")
    wide = dtypes.int64 if a.dtype.is_integer else a.dtype
    parts = [part for each in (a, b) for part in cast(each, wide)._components()]
    types = [(wide, [None]), (dtypes.int64, [None])]
    values, splits = apply_all(Operation("combine_sets", {"operation": operation}), parts, types)
    return with_splits(cast(values, a.dtype), splits)


def _combine(operation: str, a: Any, b: Any) -> SparseTensor:
    (first, arrangement), (second, other) = _sets_in(a), _sets_in(b)
    static.merged([arrangement.shape, other.shape], "The sets need one rank")
    assert_equal(arrangement, other, "Only the last size of the two tensors may differ.")
    rows = _combine_rows(operation, first, second)
    lengths, ids = rows.row_lengths(), rows.value_rowids()
    within = count_to(shapes.size(ids, dtypes.int64)) - gather(rows.row_starts(), ids)
    indices = concat([sparse.coordinates(ids, arrangement), within[:, None]], 1)
    sizes = concat([arrangement, [maximum(reduce_max(lengths), 0)]], 0)
    return SparseTensor(indices, rows.values, sizes)
