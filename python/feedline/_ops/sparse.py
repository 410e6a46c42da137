"""Functions on sparse tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import joining, sequences, shapes, static
from feedline._ops.assertions import assert_equal, assert_less_equal, assert_non_negative
from feedline._ops.broadcasting import INTEGER, require
from feedline._ops.casts import cast
from feedline._ops.creation import fill, ones_like, zeros_like
from feedline._ops.elementwise import maximum, minimum
from feedline._ops.gathering import boolean_mask, gather, gather_nd, scatter_nd
from feedline._ops.logic import where
from feedline._ops.rearranging import pad
from feedline._ops.reductions import reduce_all, reduce_max, reduce_prod, reduce_sum
from feedline._ops.scans import cumprod
from feedline._ops.sorting import argsort
from feedline._program.program import Operation
from feedline._values.convert import convert, static_sizes
from feedline._values.dispatch import apply, apply_all
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor, zero_of


def parts_of(sp_input: Any) -> list[Tensor]:
    if not isinstance(sp_input, SparseTensor):
        raise DTypeError(f"Expected a SparseTensor, not {sp_input!r}.")
    return sp_input._components()


def to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    """The dense form of a sparse tensor.

    Args:
        sp_input: A `SparseTensor`.
        default_value: The scalar for places without a value. By default it is 0 or `b""`.
        validate_indices: Checks that the indices are in row-major order, without repeats.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        errors.InvalidArgumentError: If that check fails, or an index lies outside the shape.

    Example:
        >>> tf.sparse.to_dense(tf.SparseTensor([[0], [2]], [5, 6], [4])).numpy().tolist()
        [5, 0, 6, 0]
    """
    parts = parts_of(sp_input)
    dtype = sp_input.dtype
    default = zero_of(dtype) if default_value is None else convert(default_value, dtype)
    static.with_rank(default.shape, 0, "default_value must be a scalar")
    if sp_input._is_full and sp_input.shape[0] is None:
        return parts[1]
    validate = bool(validate_indices)
    return apply("sparse_to_dense", [*parts, default], dtype, sp_input.shape, validate=validate)


def reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The same tensor with its entries in row-major order.

    Args:
        sp_input: A `SparseTensor`.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
    """
    *entries, dense_shape = parts_of(sp_input)
    types = [(part.dtype, part.shape) for part in entries]
    ordered = apply_all(Operation("sparse_reorder"), entries, types)
    return SparseTensor._of([*ordered, dense_shape], sp_input.shape)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """A sparse tensor of the items that are not 0, False or `b""`.

    Args:
        tensor: A dense tensor.

    Example:
        >>> tf.sparse.from_dense([0, 5, 0, 6]).indices.numpy().tolist()
        [[1], [3]]
    """
    dense = convert(tensor)
    indices = where(dense != zero_of(dense.dtype))
    parts = [indices, gather_nd(dense, indices), shapes.shape(dense, dtypes.int64)]
    return SparseTensor._of(parts, dense.shape)


def to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """For each row of ids, a row of flags that is true at those ids.

    Args:
        sp_input: A `SparseTensor` whose values are the ids.
        vocab_size: The number of flags in each row.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        errors.InvalidArgumentError: If an id is out of range.
    """
    indices, ids, dense_shape = parts_of(sp_input)
    require("to_indicator", ids.dtype, INTEGER)
    size = cast(static.integers(vocab_size, "vocab_size", 0), dtypes.int64)
    places = joining.concat([indices[:, :-1], cast(ids, dtypes.int64)[:, None]], 1)
    parts = [places, ones_like(ids, dtypes.bool_), joining.concat([dense_shape[:-1], [size]], 0)]
    shape = sp_input.shape[:-1].concatenate(static.known_shape(size))
    return to_dense(SparseTensor._of(parts, shape), validate_indices=False)


def retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """Keeps some entries of a sparse tensor.

    Args:
        sp_input: A `SparseTensor`.
        to_retain: A bool for each entry.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
    """
    *entries, dense_shape = parts_of(sp_input)
    mask = shapes.ensure_shape(convert(to_retain, dtypes.bool_), [None])
    kept = [boolean_mask(part, mask) for part in entries]
    return SparseTensor._of([*kept, dense_shape], sp_input.shape)


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """Applies a function to the values of sparse tensors that have the same indices.

    Args:
        op: The function.
        *args: Its arguments. Each sparse one is replaced by its values.
        **kwargs: Its keyword arguments, which are treated likewise.

    Raises:
        TypeError: If no argument is sparse.
        errors.InvalidArgumentError: If the indices differ.
    """
    sparse = [each for each in nest.flatten((args, kwargs)) if isinstance(each, SparseTensor)]
    if not sparse:
        raise DTypeError("map_values needs a SparseTensor among the arguments.")
    for other in sparse[1:]:
        assert_equal(shapes.size(sparse[0].indices), shapes.size(other.indices), "Indices differ.")
        assert_equal(sparse[0].indices, other.indices, "The sparse tensors' indices differ.")
    args, kwargs = nest.map_structure(
        lambda each: convert(each.values) if isinstance(each, SparseTensor) else each,
        (args, kwargs),
    )
    return sparse[0].with_values(op(*args, **kwargs))


def fill_empty_rows(
    sp_input: Any, default_value: Any, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """Gives each empty row one entry. Returns the result, and for each row whether it was empty.

    Args:
        sp_input: A `SparseTensor` with two axes.
        default_value: The value that goes into the first column of an empty row.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        ValueError: If it does not have two axes.
    """
    indices, values, dense_shape = parts_of(sp_input)
    static.with_rank(sp_input.shape, 2, "fill_empty_rows needs a matrix")
    rows = indices[:, 0]
    is_empty = scatter_nd(rows[:, None], ones_like(rows), dense_shape[:1]) == 0
    added = pad(where(is_empty), [[0, 0], [0, 1]])
    defaults = fill(shapes.shape(added)[:1], convert(default_value, values.dtype))
    indices, values = joining.concat([indices, added], 0), joining.concat([values, defaults], 0)
    order = argsort(indices[:, 0])
    parts = [gather(indices, order), gather(values, order), dense_shape]
    return SparseTensor._of(parts, sp_input.shape), is_empty


def _int64_vector(value: Any, what: str, length: int | None = None) -> Any:
    return cast(shapes.ensure_shape(static.vector(value, what), [length]), dtypes.int64)


def rank_of(sp_input: Any) -> int:
    rank = parts_of(sp_input)[2].shape[0]
    if rank is None:
        raise ShapeError("The sparse tensor's rank must be known.")
    return int(rank)


def _strides(sizes: Tensor) -> Tensor:
    return cumprod(sizes, exclusive=True, reverse=True)


def flat_places(indices: Tensor, sizes: Tensor) -> Tensor:
    """Where each row of `indices` lies in the row-major order of that shape."""
    return reduce_sum(indices * _strides(sizes), 1)


def coordinates(places: Tensor, sizes: Tensor) -> Tensor:
    """The inverse of `flat_places`."""
    return places[:, None] // _strides(sizes) % sizes


def reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    """The same entries in another shape, in the same row-major order.

    Args:
        sp_input: A `SparseTensor`.
        shape: The new sizes. One may be -1, and is then worked out.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        errors.InvalidArgumentError: If the new shape has another number of places.
    """
    indices, values, old = parts_of(sp_input)
    wanted, count = _int64_vector(shape, "A shape"), reduce_prod(old)
    is_open = wanted == -1
    given = where(is_open, 1, wanted)
    assert_non_negative(given, "A size is negative.")
    assert_less_equal(reduce_sum(cast(is_open, dtypes.int32)), 1, "Only one size may be -1.")
    new = where(is_open, count // maximum(reduce_prod(given), 1), wanted)
    assert_equal(reduce_prod(new), count, "The new shape must have as many places as the old.")
    moved = coordinates(flat_places(indices, old), new)
    return SparseTensor._of([moved, values, new], static_sizes(shape))


def expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    """Inserts an axis of size 1.

    Args:
        sp_input: A `SparseTensor`.
        axis: Where the new axis is in the result. By default it is the last.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        ValueError: If `axis` is out of range.
    """
    indices, values, sizes = parts_of(sp_input)
    at = static.axis_below(-1 if axis is None else axis, rank_of(sp_input) + 1)
    zeros = zeros_like(values, dtypes.int64)[:, None]
    indices = joining.concat([indices[:, :at], zeros, indices[:, at:]], 1)
    sizes = joining.concat([sizes[:at], [1], sizes[at:]], 0)
    return SparseTensor._of([indices, values, sizes], static.inserted(sp_input.shape, at, 1))


def reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """The same entries in a larger shape, or in the smallest that holds them.

    Args:
        sp_input: A `SparseTensor`.
        new_shape: The new sizes. By default they are the smallest that hold the entries.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        errors.InvalidArgumentError: If `new_shape` is smaller than the old shape.
    """
    indices, values, old = parts_of(sp_input)
    if new_shape is None:
        return SparseTensor(indices, values, maximum(reduce_max(indices, 0), -1) + 1)
    new = _int64_vector(new_shape, "new_shape", old.shape[0])
    assert_less_equal(old, new, "new_shape cannot be smaller than the old one.")
    return SparseTensor._of([indices, values, new], static_sizes(new_shape))


def transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    """Reorders the axes of a sparse tensor.

    Args:
        sp_input: A `SparseTensor`.
        perm: For each new axis, the old axis that it comes from. By default their order is
            reversed.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        ValueError: If `perm` does not name each axis once.
    """
    indices, values, sizes = parts_of(sp_input)
    axes = list(range(rank_of(sp_input)))
    order = axes[::-1] if perm is None else static.vector(perm, "perm").numpy().tolist()
    if sorted(order) != axes:
        raise ShapeError(f"perm must name each of the axes {axes} once, unlike {order}.")
    parts = [gather(indices, order, axis=1), values, gather(sizes, order)]
    return reorder(SparseTensor._of(parts, TensorShape([sp_input.shape[at] for at in order])))


def slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    """The entries within a box. The box ends where the tensor does, at the latest.

    Args:
        sp_input: A `SparseTensor`.
        start: The first index on each axis.
        size: The size of the box on each axis.

    Raises:
        TypeError: If `sp_input` is not a `SparseTensor`.
        errors.InvalidArgumentError: If a start or a size is negative.
    """
    indices, values, sizes = parts_of(sp_input)
    first = _int64_vector(start, "start", sizes.shape[0])
    wanted = _int64_vector(size, "size", sizes.shape[0])
    assert_non_negative(minimum(first, wanted), "start and size cannot be negative.")
    moved = SparseTensor(indices - first, values, minimum(wanted, maximum(sizes - first, 0)))
    return retain(moved, reduce_all((moved.indices >= 0) & (moved.indices < wanted), 1))


def concat(
    axis: Any, sp_inputs: Any, expand_nonconcat_dims: bool = False, name: str | None = None
) -> SparseTensor:
    """Joins sparse tensors along an axis.

    Args:
        axis: The axis to join along.
        sp_inputs: A list of `SparseTensor`s of one rank and dtype.
        expand_nonconcat_dims: Lets the other sizes differ, and takes the largest of each.

    Raises:
        ValueError: If the ranks differ, or `axis` is out of range.
        errors.InvalidArgumentError: If the other sizes differ, and may not.
    """
    inputs = sp_inputs if isinstance(sp_inputs, (list, tuple)) else [sp_inputs]
    ranks = set(map(rank_of, inputs))
    if len(ranks) != 1:
        raise ShapeError("There must be sparse tensors to join, all of one rank.")
    rank = ranks.pop()
    at = static.axis_below(axis, rank)
    along = convert([int(each == at) for each in range(rank)], dtypes.int64)
    indices, values, sizes = zip(*map(parts_of, inputs), strict=True)
    others = joining.stack(sizes) * (1 - along)
    if not expand_nonconcat_dims:
        assert_equal(others, others[0], "Sizes off the axis differ. Use expand_nonconcat_dims.")
    moved, end = [], 0 * along
    for own, size in zip(indices, sizes, strict=True):
        moved.append(own + end)
        end += size * along
    parts = [joining.concat(moved, 0), joining.concat(values, 0), reduce_max(others, 0) + end]
    known = [{each.shape[index] for each in inputs} for index in range(rank)]
    shape = TensorShape([None if len(each) > 1 else each.pop() for each in known])
    shape = static.resized(shape, at, static.total(each.shape[at] for each in inputs))
    return reorder(SparseTensor._of(parts, shape))


def split(
    sp_input: Any = None, num_split: Any = None, axis: Any = None, name: str | None = None
) -> list[SparseTensor]:
    """Cuts a sparse tensor along an axis. If the parts cannot be equal, the first are longer.

    Args:
        sp_input: A `SparseTensor`.
        num_split: The number of parts.
        axis: The axis to cut.

    Raises:
        ValueError: If `num_split` is not positive, or `axis` is out of range.
        errors.InvalidArgumentError: If the axis is shorter than `num_split`.
    """
    sizes, rank = parts_of(sp_input)[2], rank_of(sp_input)
    at, count = static.axis_below(axis, rank), operator.index(num_split)
    if count < 1:
        raise ShapeError(f"num_split must be at least 1, not {count}.")
    assert_less_equal(convert(count, sizes.dtype), sizes[at], "num_split exceeds the axis.")
    along = convert([int(each == at) for each in range(rank)], dtypes.int64)
    short, longer = sizes[at] // count, sizes[at] % count
    starts = [part * short + minimum(longer, part) for part in range(count + 1)]
    return [
        slice(sp_input, start * along, where(along == 1, end - start, sizes))
        for start, end in pairwise(starts)
    ]


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> SparseTensor:
    """A sparse matrix with ones on its diagonal.

    Args:
        num_rows: The number of rows.
        num_columns: The number of columns. By default the matrix is square.
        dtype: The dtype of the ones.
    """
    given = [num_rows, num_rows if num_columns is None else num_columns]
    sizes = [cast(static.integers(each, "A size", 0), dtypes.int64) for each in given]
    diagonal = sequences.range(minimum(sizes[0], sizes[1]))
    indices = joining.stack([diagonal, diagonal], 1)
    return SparseTensor(indices, ones_like(diagonal, dtype), joining.stack(sizes))
