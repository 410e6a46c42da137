"""What the array functions do with ragged tensors and, for the sizes, with sparse ones."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from feedline._base import dtypes as _dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import creation, gathering, joining, patterns, sequences, shapes, static
from feedline._ops.assertions import assert_equal
from feedline._ops.broadcasting import common_splits
from feedline._ops.casts import cast
from feedline._ops.ragged.conversions import with_ragged_rank
from feedline._ops.ragged.indexing import gather_rows
from feedline._ops.reductions import reduce_prod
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
    if index or batch_dims:
        raise ShapeError("With ragged tensors, gather takes only axis 0. Use to_tensor first.")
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
