"""What the array functions do with ragged tensors and, for the sizes, with sparse ones."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from feedline._base import dtypes as _dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import (
    creation,
    gathering,
    joining,
    patterns,
    rearranging,
    sequences,
    shapes,
    static,
)
from feedline._ops.assertions import assert_equal, assert_non_negative
from feedline._ops.broadcasting import common_splits
from feedline._ops.casts import cast
from feedline._ops.ragged.conversions import with_ragged_rank
from feedline._ops.ragged.indexing import gather_rows
from feedline._ops.reductions import reduce_all, reduce_prod
from feedline._ops.static import known_rank
from feedline._values.convert import convert, convert_alike, index_dtype
from feedline._values.ragged import RaggedTensor, dense_or_ragged, divide, with_splits
from feedline._values.sparse import SparseTensor

_ALL = slice(None)


def _ragged(value: Any) -> RaggedTensor:
    if not isinstance(value, RaggedTensor):
        raise DTypeError(f"Expected a dense or ragged tensor here, not {value!r}.")
    return value._with_components(value._components())


def shape(input: Any, out_type: Any) -> Any:
    dtype = index_dtype(out_type)
    if isinstance(input, SparseTensor):
        return cast(input.dense_shape, dtype)
    return _ragged(input).bounding_shape(out_type=dtype)


def size(input: Any, out_type: Any) -> Any:
    if isinstance(input, SparseTensor):
        return reduce_prod(shape(input, out_type))
    return shapes.size(_ragged(input).flat_values, out_type)


def zeros_like(input: Any, dtype: Any, layout: Any) -> Any:
    values = _ragged(input).flat_values
    return input.with_flat_values(creation.zeros_like(values, dtype, layout=layout))


def ones_like(input: Any, dtype: Any, layout: Any) -> Any:
    values = _ragged(input).flat_values
    return input.with_flat_values(creation.ones_like(values, dtype, layout=layout))


def one_hot(indices: Any, depth: Any, on: Any, off: Any, axis: Any, dtype: Any) -> Any:
    ragged = _ragged(indices)
    inner = static.axis_below(-1 if axis is None else axis, known_rank(ragged) + 1)
    if inner <= ragged.ragged_rank:
        raise ShapeError(f"The new axis must come after the ragged ones of {ragged.shape}.")
    inner -= ragged.ragged_rank
    return ragged.with_flat_values(
        patterns.one_hot(ragged.flat_values, depth, on, off, inner, dtype)
    )


def expand_dims(input: Any, axis: Any) -> Any:
    ragged = _ragged(input)
    return ragged[(*[_ALL] * static.axis_below(axis, known_rank(ragged) + 1), None)]


def _axes(ragged: RaggedTensor, axis: Any) -> set[int]:
    named = None if axis is None else static.known_items(static.integers(axis, "axis", 1))
    if named is None or None in named:
        raise ShapeError("For a ragged tensor, axis must be given as constants.")
    return {ragged._axis(each) for each in named}


def squeeze(input: Any, axis: Any) -> Any:
    result: Any = _ragged(input)
    for index in sorted(_axes(result, axis), reverse=True):
        if not isinstance(result, RaggedTensor):
            result = shapes.squeeze(result, index)
        elif index > result.ragged_rank:
            inner = shapes.squeeze(result.flat_values, index - result.ragged_rank)
            result = result.with_flat_values(inner)
        else:
            sizes = result.nested_row_lengths()[index - 1] if index else result.nrows()
            assert_equal(sizes, convert(1, sizes.dtype), f"Axis {index} cannot be squeezed.")
            result = result.merge_dims(max(index - 1, 0), max(index, 1))
    return result


def reverse(tensor: Any, axis: Any) -> Any:
    ragged = _ragged(tensor)
    axes = _axes(ragged, axis)
    return ragged[
        tuple(slice(None, None, -1) if at in axes else _ALL for at in range(known_rank(ragged)))
    ]


def gather(params: Any, indices: Any, validate_indices: Any, axis: Any, batch_dims: int) -> Any:
    params = dense_or_ragged(params)
    index = 0 if axis is None else static.axis_below(axis, known_rank(params))
    if batch_dims < 0:
        batch_dims += known_rank(dense_or_ragged(indices))
    if index or batch_dims:
        axis = batch_dims if axis is None else index
        return _gather_within_rows(params, dense_or_ragged(indices), axis, batch_dims)
    if isinstance(indices, RaggedTensor):
        picked = gathering.gather(params, indices.flat_values)
        if isinstance(picked, RaggedTensor):
            indices = indices.with_row_splits_dtype(picked._splits_dtype)
        return indices.with_flat_values(picked)
    places = static.integers(indices, "indices")
    if known_rank(places) > 1:
        rows = with_ragged_rank(places, known_rank(places) - 1, params._splits_dtype)
        return gather(params, rows, None, 0, 0)
    rows = gathering.gather(sequences.range(params.nrows()), places)  # refuses negative ones
    return gather_rows(params, rows) if known_rank(places) else params[rows]


def _gather_within_rows(params: Any, indices: Any, axis: int, batch_dims: int) -> Any:
    if not 0 <= batch_dims <= min(axis, known_rank(indices)) or axis >= known_rank(params):
        raise ShapeError(f"batch_dims={batch_dims} does not fit the axis {axis} or the shapes.")
    ragged = [each for each in (params, indices) if isinstance(each, RaggedTensor)]
    rows = with_ragged_rank(params, 1, ragged[0]._splits_dtype)
    if axis > 1:
        if batch_dims:
            # Each entry of a row takes its own indices, or else those of the whole row.
            if batch_dims > 1:
                indices = with_ragged_rank(indices, 1, rows._splits_dtype)
                splits = common_splits(convert(rows.row_splits), convert(indices.row_splits))
                rows, indices = with_splits(rows.values, splits), indices.values
            else:
                indices = gathering.gather(indices, rows.value_rowids())
        inner = max(batch_dims - 1, 1) if batch_dims else 0
        picked = gathering.gather(rows.values, indices, axis=axis - 1, batch_dims=inner)
        return rows.with_values(picked)
    indices = cast(indices, rows._splits_dtype)
    if not batch_dims:
        indices = indices[None]
    each_row = (_ALL, *[None] * (known_rank(indices) - 1))
    is_inside = (indices >= 0) & (indices < rows.row_lengths()[each_row])
    assert_equal(reduce_all(is_inside), True, "An index lies outside its row.")
    return gathering.gather(rows.values, indices + rows.row_starts()[each_row])


def tile(input: Any, multiples: Any) -> Any:
    ragged = _ragged(input)
    times = shapes.ensure_shape(static.vector(multiples, "multiples"), [known_rank(ragged)])
    assert_non_negative(times, "multiples cannot be negative.")
    return _tile_within_rows(ragged[None], cast(times, ragged._splits_dtype)).values


def _tile_within_rows(rows: Any, times: Any) -> Any:
    if not isinstance(rows, RaggedTensor):
        return rearranging.tile(rows, joining.concat([[1], times], 0))
    copies = gather_rows(rows, rearranging.repeat(sequences.range(rows.nrows()), times[0]))
    values = _tile_within_rows(copies.values, times[1:])
    return with_splits(values, rows.row_splits * times[0])


def concat(values: Any, axis: Any) -> Any:
    parts = _alike(values)
    return _join(parts, static.axis_below(axis, known_rank(parts[0])), stacks=False)


def stack(values: Any, axis: Any) -> Any:
    parts = _alike(values)
    return _join(parts, static.axis_below(axis, known_rank(parts[0]) + 1), stacks=True)


def _alike(values: Any) -> list[Any]:
    """Dense and ragged tensors of one dtype and one rank."""
    parts = list(values) if isinstance(values, (list, tuple)) else [values]
    if not parts:
        raise ShapeError("There must be at least one tensor to join.")
    flat = convert_alike(
        *(convert(each.flat_values) if isinstance(each, RaggedTensor) else each for each in parts)
    )
    parts = [
        _ragged(each) if isinstance(each, RaggedTensor) else own
        for each, own in zip(parts, flat, strict=True)
    ]
    if len(set(map(known_rank, parts))) > 1:
        raise ShapeError(f"Cannot join tensors of the shapes {[each.shape for each in parts]}.")
    return parts


def _join(parts: Sequence[Any], axis: int, *, stacks: bool) -> Any:
    ragged = [each for each in parts if isinstance(each, RaggedTensor)]
    rank = known_rank(parts[0])
    if not ragged and axis >= rank - 1 and (axis or not stacks or not rank):
        return joining.stack(parts, axis) if stacks else joining.concat(parts, axis)
    dtypes = {each._splits_dtype for each in ragged}
    dtype = dtypes.pop() if len(dtypes) == 1 else _dtypes.int64
    if rank == 1:
        lengths = joining.stack([shapes.size(each) for each in parts])
        return divide(joining.concat(parts, 0), "lengths", lengths, False)
    levels = max((each.ragged_rank for each in ragged), default=1)
    parts = [with_ragged_rank(each, levels, dtype) for each in parts]
    if axis > 1:
        splits = parts[0].row_splits
        for other in parts[1:]:
            splits = common_splits(splits, other.row_splits)
        return with_splits(_join([each.values for each in parts], axis - 1, stacks=stacks), splits)
    counts = [each.nrows() for each in parts]
    rows = _end_to_end(parts)
    if axis == 0:
        return divide(rows, "lengths", counts, False) if stacks else rows
    for count in counts[1:]:
        assert_equal(counts[0], count, "Tensors joined along axis 1 need equally many rows.")
    starts = sequences.range(len(parts), dtype=dtype) * counts[0]
    in_turns = gather_rows(rows, shapes.reshape(sequences.range(counts[0])[:, None] + starts, [-1]))
    in_turns.set_shape([static.total(each.shape[0] for each in parts), *in_turns.shape[1:]])
    if stacks:
        return divide(in_turns, "uniform", len(parts), False, counts[0])
    return with_splits(in_turns.values, in_turns.row_splits[:: len(parts)])


def _end_to_end(parts: Sequence[RaggedTensor]) -> Any:
    values = joining.concat([each.flat_values for each in parts], 0)
    levels = zip(*map(operator.methodcaller("nested_row_lengths"), parts), strict=True)
    lengths = [joining.concat(level, 0) for level in levels]
    return RaggedTensor.from_nested_row_lengths(values, lengths, validate=False)
