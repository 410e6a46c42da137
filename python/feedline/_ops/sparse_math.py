"""Arithmetic and totals on sparse tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import elementwise, reductions, shapes, static
from feedline._ops.assertions import assert_equal, assert_non_negative
from feedline._ops.broadcasting import FLOAT, NUMBER, REAL, require
from feedline._ops.casts import cast
from feedline._ops.creation import ones_like, zeros_like
from feedline._ops.float_functions import exp
from feedline._ops.gathering import boolean_mask, gather, gather_nd, tensor_scatter_nd_add
from feedline._ops.joining import concat, stack
from feedline._ops.logic import where
from feedline._ops.rearranging import transpose
from feedline._ops.scans import cumsum
from feedline._ops.segments import segment_totals
from feedline._ops.sequences import range as count_to
from feedline._ops.sparse import from_dense, parts_of, rank_of, reorder, retain, to_dense
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor


class _Groups:
    """The distinct rows of some indices, in row-major order, and which of them each row is."""

    def __init__(self, indices: Tensor, sizes: Tensor) -> None:
        places = count_to(shapes.shape(indices)[0])
        ordered, self._order, _ = reorder(SparseTensor(indices, places, sizes))._components()
        before = concat([ordered[:1], ordered[:-1]], 0)
        is_new = reductions.reduce_any(ordered != before, 1) | (places == 0)
        self.indices: Tensor = boolean_mask(ordered, is_new)
        self._ids = cumsum(cast(is_new, dtypes.int32)) - 1

    def totals(self, operation: str, values: Tensor) -> Tensor:
        count = shapes.shape(self.indices)[0]
        return segment_totals(operation, gather(values, self._order), self._ids, count)

    def spread(self, totals: Tensor) -> Tensor:
        """For each of the rows, in row-major order, the total of its group."""
        return gather(totals, self._ids)


def _merge(combine: Callable[[Any, Any], Any], a: Any, b: Any) -> SparseTensor:
    """`combine` at each place where either has a value, with 0 for the other."""
    (indices, values, sizes), (other_indices, others, other_sizes) = parts_of(a), parts_of(b)
    shape = static.merged([a.shape, b.shape], "The sparse tensors need one shape")
    assert_equal(sizes, other_sizes, "The sparse tensors need one shape.")
    groups = _Groups(concat([indices, other_indices], 0), sizes)
    left = groups.totals("sum", concat([values, zeros_like(others)], 0))
    right = groups.totals("sum", concat([zeros_like(values), others], 0))
    return SparseTensor._of([groups.indices, combine(left, right), sizes], shape)


def add(a: Any, b: Any, threshold: Any = 0) -> Any:
    """The sum of two tensors of one shape. It is sparse if both are, and otherwise dense.

    Args:
        a: A sparse or dense tensor.
        b: Another. At least one must be sparse.
        threshold: Where both sparse tensors have a value, a sum of less magnitude is left out.

    Raises:
        TypeError: If neither is sparse.
        errors.InvalidArgumentError: If the shapes differ.

    Example:
        >>> tf.sparse.add(tf.sparse.from_dense([0, 2]), [1, 1]).numpy().tolist()
        [1, 3]
    """
    if not isinstance(a, SparseTensor):
        a, b = b, a
    indices, values, sizes = parts_of(a)
    if not isinstance(b, SparseTensor):
        dense = convert(b, values.dtype)
        assert_equal(shapes.shape(dense, dtypes.int64), sizes, "The tensors need one shape.")
        return tensor_scatter_nd_add(dense, indices, values)
    total = _merge(operator.add, a, b)
    if threshold is None or (isinstance(threshold, (int, float)) and threshold <= 0):
        return total
    counts = _merge(operator.add, *(each.with_values(ones_like(each.values)) for each in (a, b)))
    return retain(total, (counts.values == 1) | (abs(total.values) >= threshold))


def maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The greater value at each place of two sparse tensors. A missing one counts as 0.

    Args:
        sp_a: A `SparseTensor`.
        sp_b: Another of that shape and dtype.
    """
    return _merge(elementwise.maximum, sp_a, sp_b)


def minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The lesser value at each place of two sparse tensors. A missing one counts as 0.

    Args:
        sp_a: A `SparseTensor`.
        sp_b: Another of that shape and dtype.
    """
    return _merge(elementwise.minimum, sp_a, sp_b)


def scaled(operation: Callable[[Any, Any], Any], sparse: SparseTensor, dense: Any) -> SparseTensor:
    """For `*` and `/`: `dense` is broadcast to the sparse tensor, whose places stay."""
    indices, values, sizes = parts_of(sparse)
    factors = convert(dense, values.dtype)
    if rank := static.known_rank(factors):
        if rank > rank_of(sparse):
            raise ShapeError(f"The shape {factors.shape} cannot be broadcast to {sparse.shape}.")
        own = shapes.shape(factors, dtypes.int64)
        assert_equal(where(own == 1, sizes[-rank:], own), sizes[-rank:], "Cannot broadcast.")
        factors = gather_nd(factors, elementwise.minimum(indices[:, -rank:], own - 1))
    return sparse.with_values(operation(values, factors))


def reduce_sum(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The sum of a sparse tensor's values over some axes.

    Args:
        sp_input: A `SparseTensor`.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.
        output_is_sparse: Gives a sparse tensor instead of a dense one.

    Example:
        >>> tf.sparse.reduce_sum(tf.sparse.from_dense([[1, 2], [0, 0]]), 1).numpy().tolist()
        [3, 0]
    """
    return _reduce("sum", sp_input, axis, bool(keepdims), output_is_sparse)


def reduce_max(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The highest of a sparse tensor's values over some axes, or 0 where it has none.

    Args:
        sp_input: A `SparseTensor`. Places without a value do not count.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.
        output_is_sparse: Gives a sparse tensor instead of a dense one.
    """
    return _reduce("max", sp_input, axis, bool(keepdims), output_is_sparse)


def _reduce(operation: str, sparse: Any, axis: Any, keepdims: bool, gives_sparse: bool) -> Any:
    (indices, values, sizes), rank = parts_of(sparse), rank_of(sparse)
    require(f"reduce_{operation}", values.dtype, NUMBER if operation == "sum" else REAL)
    gone = range(rank) if axis is None else {static.axis_below(at, rank) for at in np.ravel(axis)}
    stays = np.array([at not in gone for at in range(rank)], np.int64)
    if keepdims:
        indices, sizes = indices * stays, sizes * stays + (1 - stays)
    else:
        indices, sizes = (gather(each, np.flatnonzero(stays), axis=-1) for each in (indices, sizes))
    groups = _Groups(indices, sizes)
    shape = static.reduced(sparse.shape.with_rank(rank), gone, keepdims)
    result = SparseTensor._of([groups.indices, groups.totals(operation, values), sizes], shape)
    return result if gives_sparse else to_dense(result)


def softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    """`nn.softmax` along the last axis, among the values that are present.

    Args:
        sp_input: A `SparseTensor` of floats.
    """
    ordered = reorder(sp_input)
    indices, values, sizes = ordered._components()
    require("softmax", values.dtype, FLOAT)
    rows = _Groups(indices[:, :-1], sizes[:-1])
    weights = exp(values - rows.spread(rows.totals("max", values)))
    return ordered.with_values(weights / rows.spread(rows.totals("sum", weights)))


def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The dense product of a sparse and a dense matrix of real numbers, in either order.

    Args:
        sp_a: The left matrix.
        b: The right matrix.
        adjoint_a: Transposes the left one first.
        adjoint_b: Transposes the right one first.

    Raises:
        errors.InvalidArgumentError: If the inner sizes differ.
    """
    if isinstance(b, SparseTensor) and not isinstance(sp_a, SparseTensor):
        return transpose(sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a))
    indices, values, sizes = parts_of(sp_a)
    require("sparse_dense_matmul", values.dtype, REAL)
    dense = convert(b, values.dtype)
    for each in (sp_a, dense):
        static.with_rank(each.shape, 2, "sparse_dense_matmul needs matrices")
    dense = transpose(dense) if adjoint_b else dense
    outer, inner = (1, 0) if adjoint_a else (0, 1)
    assert_equal(sizes[inner], shapes.shape(dense, dtypes.int64)[0], "The inner sizes differ.")
    products = gather(dense, indices[:, inner]) * values[:, None]
    return segment_totals("sum", products, indices[:, outer], sp_a.shape[outer] or sizes[outer])


def bincount(
    values: Any,
    weights: Any = None,
    axis: int | None = 0,
    minlength: int | None = None,
    maxlength: int | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """Counts how often each integer occurs, in a sparse tensor that is indexed by the integers.

    Args:
        values: A dense, sparse or ragged tensor of integers that are not negative.
        weights: What each integer adds to its count instead of 1, laid out as `values` is.
        axis: With -1, each row of a matrix is counted apart.
        minlength: The least size of the result's last axis.
        maxlength: Its size, if given. Integers from there on are left out.
        binary_output: Gives 1 for each integer that occurs, however often.

    Raises:
        ValueError: If `axis` is not None, 0 or -1, or `weights` comes with `binary_output`.
        errors.InvalidArgumentError: If an integer is negative.

    Example:
        >>> counts = tf.sparse.bincount([7, 2, 7])
        >>> counts.indices.numpy().tolist(), counts.values.numpy().tolist()
        ([[2], [7]], [1, 2])
    """
    static.require_choice("bincount's axis", axis, (None, 0, -1))
    if weights is not None and binary_output:
        raise ShapeError("bincount takes weights or binary_output, but not both.")
    places, ids, sizes = _every_entry(values)
    assert_non_negative(static.integers(ids, "values"), "bincount cannot count negative numbers.")
    ids, amounts = cast(ids, dtypes.int64), ones_like(ids)
    if weights is not None:
        own_places, amounts, _ = _every_entry(weights)
        assert_equal(shapes.shape(places), shapes.shape(own_places), "weights must match values.")
        assert_equal(places, own_places, "weights must match values.")
    bins = elementwise.maximum(reductions.reduce_max(ids) + 1, minlength or 0)
    bins = bins if maxlength is None else convert(maxlength, dtypes.int64)
    by_row = axis == -1 and sizes.shape[0] != 1
    if by_row and sizes.shape[0] != 2:
        raise ShapeError("With axis=-1, bincount takes a vector or a matrix.")
    indices, sizes = (
        (stack([places[:, 0], ids], 1), stack([sizes[0], bins]))
        if by_row
        else (ids[:, None], bins[None])
    )
    groups = _Groups(indices, sizes)
    totals = groups.totals("sum", amounts)
    counts = SparseTensor(groups.indices, ones_like(totals) if binary_output else totals, sizes)
    return counts if maxlength is None else retain(counts, groups.indices[:, -1] < bins)


def _every_entry(value: Any) -> list[Tensor]:
    """The parts of a sparse tensor that has all of the items, zeros too."""
    if isinstance(value, (RaggedTensor, SparseTensor)):
        return parts_of(value if isinstance(value, SparseTensor) else value.to_sparse())
    places, _, sizes = parts_of(from_dense(ones_like(value, dtypes.bool_)))
    return [places, shapes.reshape(value, [-1]), sizes]
