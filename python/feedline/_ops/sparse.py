"""Functions on sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import joining, shapes, static
from feedline._ops.assertions import assert_equal
from feedline._ops.broadcasting import INTEGER, require
from feedline._ops.casts import cast
from feedline._ops.creation import fill, ones_like
from feedline._ops.gathering import boolean_mask, gather, gather_nd, scatter_nd
from feedline._ops.logic import where
from feedline._ops.rearranging import pad
from feedline._ops.sorting import argsort
from feedline._program.program import Operation
from feedline._values.convert import convert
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
    if not default.shape.is_compatible_with(()):
        raise ShapeError(f"default_value must be a scalar, not of shape {default.shape}.")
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
